package switching

import (
	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/packet"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
	"github.com/fabriclab/fabriclab/fabric/internal/trace"
)

// A packet is charged to the port and priority that it came in by, from its
// arrival until it starts to leave.

// ingress counts the bytes of one port and priority.
type ingress struct {
	shared, headroom engine.Bytes
	peak             engine.Bytes
	pausing          bool
	since            engine.Time // when pausing began
}

// Nearest is the closest that any ingress count has come to its XOFF.
type Nearest struct {
	Port        topology.PortID
	Bytes, XOFF engine.Bytes
	share       float64
}

// admit queues, trims or drops a packet that cannot leave at once.
func (s *Switches) admit(way *setup, out topology.PortID, id packet.ID, pkt *packet.Packet) {
	switch {
	case pkt.Class == packet.Control:
		s.admitControl(out, id, pkt)
	case way.credited:
		s.admitCredited(out, id, pkt)
	case way.box.PFC:
		s.admitLossless(way, out, id, pkt)
	case s.room(out, pkt.Class) >= pkt.Size():
		s.ports[out].rivals = 1
		s.charge(pkt)
		s.enqueue(out, id, pkt)
	default:
		s.overflow(out, id, pkt)
	}
}

// limit returns the most that one queue may hold without PFC.
func (b *box) limit() engine.Bytes {
	if b.QueueLimit > 0 {
		return min(b.QueueLimit, b.Buffer)
	}
	return b.Buffer
}

// room returns how much more a queue may take without PFC.
func (s *Switches) room(out topology.PortID, class packet.Class) engine.Bytes {
	b := s.setups[out].box
	return min(b.Buffer-b.inShared-b.inHeadroom, b.limit()-s.lanes[class][out].queue.Bytes)
}

// admitCredited queues a packet that its sender's credits have paid for, so
// there is always room. They go back when it leaves.
func (s *Switches) admitCredited(out topology.PortID, id packet.ID, pkt *packet.Packet) {
	s.charge(pkt)
	s.enqueue(out, id, pkt)
	s.wires.Layers.Queued(pkt.Port.Peer(), pkt.Class, pkt.Size())
	if s.setups[pkt.Port] != nil {
		s.watchdog.arm(s.clock)
	}
}

// admitControl queues a control packet. These are few and small, and have
// memory of their own, so that a full buffer cannot silence the news of it.
func (s *Switches) admitControl(out topology.PortID, id packet.ID, pkt *packet.Packet) {
	if s.lanes[packet.Control][out].queue.Bytes+pkt.Size() > 2*s.setups[out].box.limit() {
		s.wires.Drop(out, id, trace.BufferFull)
		return
	}
	s.enqueue(out, id, pkt)
}

// overflow handles a packet that finds its queue full.
//
// With exact clocks, the sender that happens to arrive just after each
// departure would always take the free place, and a go-back-N sender could lose
// the same resend for ever: the phase effects of Floyd and Jacobson (1992),
// which jitter breaks up in real networks. So all that arrive between two
// departures have an equal chance of that place: the kth evicts its holder
// with probability 1/k.
func (s *Switches) overflow(out topology.PortID, id packet.ID, pkt *packet.Packet) {
	p, class := &s.ports[out], pkt.Class
	if q := &s.lanes[class][out].queue; p.rivals > 0 && !q.Empty() {
		p.rivals++
		newest := s.pool.Get(q.Newest())
		extra := pkt.Size() - newest.Size()
		if s.lottery.Uint32N(p.rivals) == 0 && extra <= s.room(out, class) && !newest.OfTree() && !s.setups[newest.Port.Peer()].credited {
			s.release(newest.Port.Peer(), class, newest.Size())
			s.charge(pkt)
			q.Evict(s.pool, id)
			if s.ledger.On() {
				s.ledger.Observer.Observe(trace.Record{Signal: trace.Evicted, Port: out, Flow: trace.NoFlow, Packet: q.Newest()})
			}
			s.grow(out, p, extra)
		}
	}
	if !s.setups[out].box.Trim || pkt.Kind != packet.Data {
		s.wires.Drop(out, id, trace.BufferFull)
		return
	}
	s.ledger.Trim(out, pkt.Flow)
	if _, ok := s.plan.JobOf(pkt.Flow); ok {
		pkt.Wire -= pkt.Payload + uint16(pkt.Padding())
	} else {
		pkt.Wire -= max(pkt.Payload, uint16(s.plan.NICs[s.plan.Flows[pkt.Flow].Src].PadTo))
	}
	pkt.Class = packet.Control
	pkt.Flags |= packet.Trimmed
	if s.setups[out.Peer()] == nil {
		pkt.Flags |= packet.LastHop
	}
	s.admitControl(out, id, pkt)
}

// xoff returns the ingress count above which a port pauses its peer. The dynamic
// XOFF is a share of the free buffer (Choudhury and Hahne, 1998), so it falls as
// the switch fills.
func (p *setup) xoff(in *ingress) engine.Bytes {
	b := p.box
	free := b.free()
	return min(p.wantedXOFF(free), max(in.shared, b.Reserve)+free)
}

// xon returns the count at which a port lets its peer resume.
func (p *setup) xon(in *ingress) engine.Bytes {
	b := p.box
	xon := b.XON
	if b.XOFF == 0 {
		xon = p.wantedXOFF(b.free()) - b.XONOffset
	}
	return max(min(xon, p.xoff(in)), b.Reserve)
}

// wantedXOFF is XOFF if the buffer has room for it.
func (p *setup) wantedXOFF(free engine.Bytes) engine.Bytes {
	if p.box.XOFF > 0 {
		return p.box.XOFF
	}
	return p.box.Reserve + engine.Bytes(p.Alpha*float64(free))
}

// free returns the shared buffer that is neither filled nor promised.
func (b *box) free() engine.Bytes {
	return max(b.Buffer-b.reserved-b.guaranteed-(b.inShared-b.inReserve), 0)
}

// admitLossless charges a packet to the shared buffer up to XOFF, and beyond
// that pauses the sender and uses headroom.
func (s *Switches) admitLossless(p *setup, out topology.PortID, id packet.ID, pkt *packet.Packet) {
	from, class, size := pkt.Port.Peer(), pkt.Class, pkt.Size()
	b, in := p.box, &s.lanes[class][from].ingress
	xoff, count := p.xoff(in), in.shared+size
	if s.nearest.share <= 1 && float64(count) > s.nearest.share*float64(xoff) {
		s.nearest = Nearest{from, count, xoff, float64(count) / float64(max(xoff, 1))}
	}
	if count <= xoff {
		b.share(in, size)
		s.charged(from, in)
		s.enqueue(out, id, pkt)
		return
	}
	overbooked := b.reserved+b.guaranteed > b.Buffer && b.inShared+b.inHeadroom+size > b.Buffer
	if in.headroom+size > p.Headroom || overbooked {
		s.wires.Drop(out, id, trace.HeadroomFull)
	} else {
		in.headroom += size
		b.inHeadroom += size
		s.charged(from, in)
		s.enqueue(out, id, pkt)
	}
	// Only a departure ends a pause, so an empty count must not begin one.
	if !in.pausing && in.shared+in.headroom > 0 {
		s.setPausing(from, class, true)
	}
}

// charge counts a packet against the shared buffer.
func (s *Switches) charge(pkt *packet.Packet) {
	from := pkt.Port.Peer()
	in := &s.lanes[pkt.Class][from].ingress
	s.setups[from].box.share(in, pkt.Size())
	s.charged(from, in)
}

// charged records that an ingress count has risen.
func (s *Switches) charged(from topology.PortID, in *ingress) {
	in.peak = max(in.peak, in.shared+in.headroom)
	if s.ledger.On() {
		s.observeHeld(from)
	}
}

//go:noinline
func (s *Switches) observeHeld(from topology.PortID) {
	s.ledger.Port(trace.Ingress, from, float64(s.Held(from)))
}

// share changes what an ingress holds outside its headroom.
func (b *box) share(in *ingress, by engine.Bytes) {
	if b.Reserve > 0 {
		b.inReserve += min(in.shared+by, b.Reserve) - min(in.shared, b.Reserve)
	}
	b.inShared += by
	in.shared += by
}

// release frees a packet's bytes, headroom first.
func (s *Switches) release(from topology.PortID, class packet.Class, size engine.Bytes) {
	p, in := s.setups[from], &s.lanes[class][from].ingress
	fromHeadroom := min(size, in.headroom)
	in.headroom -= fromHeadroom
	p.box.inHeadroom -= fromHeadroom
	p.box.share(in, fromHeadroom-size)
	if s.ledger.On() {
		s.observeHeld(from)
	}
	switch {
	case in.pausing:
		s.review(from, class)
	case p.credited:
		s.wires.Layers.Queued(from, class, -size)
	}
}

// review ends a pause if it can. The headroom must be empty first, to be whole
// for the next pause.
func (s *Switches) review(from topology.PortID, class packet.Class) {
	p, in := s.setups[from], &s.lanes[class][from].ingress
	if !in.pausing {
		return
	}
	if !p.box.PFC || in.headroom == 0 && in.shared <= p.xon(in) {
		s.setPausing(from, class, false)
	}
}

func (s *Switches) setPausing(from topology.PortID, class packet.Class, pausing bool) {
	in := &s.lanes[class][from].ingress
	in.pausing, in.since = pausing, s.clock.Now()
	if b := s.setups[from].box; pausing {
		b.pausing++
	} else {
		b.pausing--
	}
	s.wires.Hold(from, class, pausing)
	if pausing && s.setups[from.Peer()] != nil {
		s.watchdog.arm(s.clock)
	}
}
