package datalink

import (
	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/packet"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
	"github.com/fabriclab/fabriclab/fabric/internal/trace"
)

// sender is the state of a transmitter.
type sender struct {
	waiting packet.ClassSet // the channels with unframed bytes
	full    packet.ClassSet // those with enough for a whole frame
	turns   packet.Turns

	// freeAt is when the wire is next free, and booked is true if an event is
	// then on its way. lastArrival keeps frames in order when the rate changes.
	freeAt, lastArrival engine.Time
	booked              bool

	stalled      bool
	stalledSince engine.Time
	// silence counts the credit updates in a row that were damaged.
	silence     int
	silentSince engine.Time
}

// Send takes a packet for a link with credits that is neither off nor failed.
// The gate closes behind it once its channel holds enough for a frame.
func (l *Links) Send(port topology.PortID, id packet.ID, pkt *packet.Packet) {
	h := l.half(port)
	vc := l.Channel(port, pkt.Class)
	ch := &h.channels[vc]
	ch.packets.Push(l.pool, id, pkt)
	if ch.unframed += pkt.Size(); h.Profile == plan.InfiniBand {
		ch.sizes.Push(pkt.Size())
	}
	h.waiting |= vc.Set()
	h.pump()
	h.gate()
}

// gate closes the classes whose channels hold enough, and opens the rest.
func (h *half) gate() {
	var full packet.ClassSet
	for vc := range h.waiting.All {
		if h.channels[vc].unframed >= h.Payload {
			full |= vc.Set()
		}
	}
	if full == h.full {
		return
	}
	h.full = full
	var closed packet.ClassSet
	for class := range packet.Class(packet.Classes) {
		if full&h.Channel(h.port, class).Set() != 0 {
			closed |= class.Set()
		}
	}
	h.ports.Gate(h.port, closed)
}

func (l *Links) onFree(port uint32) {
	h := l.half(topology.PortID(port))
	h.booked = false
	h.resume()
}

// resume sends what it can after a change that did not come from the device.
func (h *half) resume() {
	h.pump()
	h.gate()
}

func (h *half) book(at engine.Time) {
	h.booked = true
	h.clock.At(at, h.free, uint32(h.port))
}

// pump starts the next frame if it can. Replays go first, and need no credits.
func (h *half) pump() {
	if h.booked || h.training.state != Up || h.waiting == 0 && !h.replay.pending() {
		return
	}
	if at := max(h.freeAt, h.wake()); at > h.clock.Now() {
		h.book(at)
		return
	}
	if h.replay.pending() {
		h.transmit(h.repeat())
		return
	}
	var funded packet.ClassSet
	for vc := range h.waiting.All {
		if h.affords(vc) {
			funded |= vc.Set()
		}
	}
	h.setStalled(h.waiting &^ funded)
	if funded != 0 && !h.windowFull() {
		h.transmit(h.cut(h.turns.Next(funded)), First)
	}
}

// upcoming returns the frame that a channel with unframed bytes would send next.
func (h *half) upcoming(vc packet.Class) frame {
	f := frame{seq: h.replay.next, channel: vc, size: h.channels[vc].unframed}
	switch h.Profile {
	case plan.InfiniBand:
		f.size = *h.channels[vc].sizes.At(0)
		f.cost = (f.size + plan.Block - 1) / plan.Block * plan.Block
	case plan.Flit:
		f.size, f.cost = min(f.size, h.Payload), h.Payload
	default:
		f.size = min(f.size, h.Payload)
		f.cost = f.size
	}
	return f
}

// cut makes a channel's next frame, pays for it, and keeps it for replay.
func (h *half) cut(vc packet.Class) frame {
	f, ch := h.upcoming(vc), &h.channels[vc]
	if ch.unframed -= f.size; ch.unframed == 0 {
		h.waiting &^= vc.Set()
	}
	if h.Profile == plan.InfiniBand {
		ch.sizes.Pop()
	}
	h.turns.Sent(vc, f.size)
	ch.spent = ch.spent.plus(f.credits())
	h.showCredits()
	h.keep(f)
	h.count(&h.counts.Frames, trace.Frames)
	return f
}

// transmit puts a frame on the wire, and decides its fate.
func (h *half) transmit(f frame, cause Cause) {
	now, wire := h.clock.Now(), f.size+h.Overhead
	if h.Profile == plan.Flit { // a short one is padded
		wire = h.Payload + h.Overhead
	}
	length := h.FrameRate.TimeFor(wire)
	h.freeAt = now + length
	h.moves++
	h.counts.Busy += length
	if h.ledger.On() {
		h.ledger.Observer.Observe(trace.Record{
			Signal: trace.Throughput, Port: h.port, Flow: trace.NoFlow, Value: float64(8 * f.size), From: now, To: h.freeAt,
		})
	}

	m := message{frame: f, pass: h.replay.pass, cause: cause}
	fate := Sent
	switch {
	case h.chance(h.loss):
		fate = Lost
		h.counts.Lost++
	case h.damages(wire):
		fate = Damaged
	}
	h.analyser.note(Row{At: now, Kind: fate, Cause: cause, First: f.seq, Channel: f.channel})
	// With no replay the receiver must hear of a loss, to drop the packet.
	if m.damaged, m.lost = fate != Sent, fate == Lost; !m.lost || h.Replay == plan.ReplayNone {
		h.lastArrival = max(h.lastArrival, h.freeAt+h.latency-h.plan.Lead(h.port, wire))
		h.dispatch(m, h.lastArrival-now)
	}
	h.startTimer(f.seq)
	h.stayAwake(h.freeAt)
	if h.waiting != 0 || h.replay.pending() {
		h.book(h.freeAt)
	}
}

// Usage returns how long a port's wire has been busy with frames, by now.
func (l *Links) Usage(port topology.PortID) engine.Time {
	h := l.half(port)
	return h.counts.Busy - max(h.freeAt-l.clock.Now(), 0)
}

// InFlight calls visit for each packet whose last byte is in a frame on the
// wire, with the time that the frame arrives.
func (l *Links) InFlight(visit func(pkt *packet.Packet, arrives engine.Time)) {
	type place struct {
		port topology.PortID
		seq  int64
	}
	arrivals := map[place]engine.Time{}
	l.clock.Pending(l.arrival, func(at engine.Time, index uint32) {
		if m := &l.post.messages[index]; m.kind == dataFrame && m.session == l.half(m.port).training.session {
			arrivals[place{m.port, m.seq}] = max(arrivals[place{m.port, m.seq}], at+l.plan.Lead(m.port, m.size))
		}
	})
	for h := range l.eachHalf {
		for vc := range h.channels {
			// Walk the packets and the frames that are still to come side by side.
			ch := &h.channels[vc]
			ahead, i := ch.assembled+ch.undrained(), max(int(h.receiver.expected-h.replay.base), 0)
			seq := int64(-1)
			ch.packets.Each(l.pool, func(pkt *packet.Packet) {
				for ; ahead < pkt.Size() && i < h.replay.window.Len(); i++ {
					if u := h.replay.window.At(i); int(u.channel) == vc {
						ahead, seq = ahead+u.size, u.seq
					}
				}
				ahead -= pkt.Size()
				if at, flying := arrivals[place{h.port, seq}]; flying && ahead >= 0 {
					visit(pkt, at)
				}
			})
		}
	}
}

func (l *Links) eachHalf(yield func(*half) bool) {
	for _, c := range l.cables {
		if c != nil && (!yield(&c.halves[0]) || !yield(&c.halves[1])) {
			return
		}
	}
}
