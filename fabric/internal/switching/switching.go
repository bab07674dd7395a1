// Package switching models store-and-forward switches with a shared buffer:
// routing, admission, ECN marking, PFC thresholds and deadlock.
package switching

import (
	"math/bits"
	"math/rand/v2"

	"github.com/fabriclab/fabriclab/algos"
	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/link"
	"github.com/fabriclab/fabriclab/fabric/internal/packet"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/internal/routing"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
	"github.com/fabriclab/fabriclab/fabric/internal/trace"
)

// Switches holds all the switches of a fabric.
type Switches struct {
	wires  *link.Wires
	clock  *engine.Queue
	pool   *packet.Pool
	ledger *trace.Ledger
	plan   *plan.Plan

	// Router chooses the packets' paths.
	Router *routing.Router
	// Trees takes the packets of reductions. It is nil unless a job has some.
	Trees interface {
		Receive(at topology.PortID, id packet.ID, pkt *packet.Packet)
	}

	boxes []box // by NodeID − hosts
	// These go by PortID, and are apart so that a packet touches few cache
	// lines. A host's port has no setup, and only classes in use have lanes.
	setups []*setup
	ports  []port
	lanes  [packet.Classes][]lane
	// priorities is the classes that carry data.
	priorities packet.ClassSet

	marking, lottery *rand.Rand
	nearest          Nearest
	watchdog         watchdog
}

// box is one switch.
type box struct {
	plan.Switch
	node topology.NodeID
	// reserved is the headroom of all its ports. The rest of the buffer is
	// shared; inShared and inHeadroom are what packets fill of each.
	reserved, inShared, inHeadroom engine.Bytes
	// guaranteed is the Reserve of all its ports, and inReserve the part of
	// inShared that fills it.
	guaranteed, inReserve engine.Bytes
	// pausing counts the ports and priorities that pause their peers.
	pausing int
}

// setup holds the settings that like ports of one switch share.
type setup struct {
	box  *box
	node topology.NodeID
	salt uint64 // of its hash
	// credited is true if credits, and not PFC, guard the way in.
	credited bool
	plan.Port
}

// port is the way out of a switch port, in one cache line.
type port struct {
	waiting packet.ClassSet // the queues that are not empty
	marks   bool            // its setup has ECN
	// rivals counts the packets that have wanted the last place in the buffer
	// since one left.
	rivals uint32
	turns  packet.Turns

	queued, queueMax engine.Bytes
	changed          engine.Time
	area             float64 // ∫ queued dt, in byte-picoseconds
	_                [8]byte
}

// lane is both directions of one class at a port, in one cache line.
type lane struct {
	queue packet.FIFO
	ingress
	_ [8]byte
}

// New returns the switches of a plan, attached to their links. onDeadlock is
// called when pauses can never end, and again from time to time while that holds.
func New(p *plan.Plan, wires *link.Wires, onDeadlock func(cycle []topology.PortID)) *Switches {
	g := p.Graph
	s := &Switches{
		wires: wires, clock: wires.Clock, pool: wires.Pool, ledger: wires.Ledger,
		Router:     routing.New(p),
		boxes:      make([]box, len(g.Nodes)-g.Hosts),
		setups:     make([]*setup, len(g.Ports)),
		ports:      make([]port, len(g.Ports)),
		priorities: packet.ClassSet(p.DataPriorities),
		marking:    engine.NewRand(p.Seed, "marking"),
		lottery:    engine.NewRand(p.Seed, "admission"),
	}
	for class := range (s.priorities | packet.Control.Set()).All {
		s.lanes[class] = make([]lane, len(g.Ports))
	}
	s.watchdog = watchdog{kind: s.clock.Register(s.checkDeadlock), report: onDeadlock}
	for i := range s.boxes {
		b := &s.boxes[i]
		b.node = topology.NodeID(g.Hosts + i)
		for _, id := range g.Nodes[b.node].Ports {
			wires.Attach(id, s)
		}
	}
	s.Tune(p)
	return s
}

// Tune takes up changed settings. Packets already queued stay, even if they no
// longer fit.
func (s *Switches) Tune(p *plan.Plan) {
	s.plan = p
	s.watchdog.period = watchdogPeriod(p)
	classes := engine.Bytes(bits.OnesCount8(p.DataPriorities))
	for i := range s.boxes {
		b := &s.boxes[i]
		b.Switch, b.reserved, b.inReserve = p.Switches[i], 0, 0
		ids := p.Graph.Nodes[b.node].Ports
		b.guaranteed = classes * engine.Bytes(len(ids)) * b.Reserve
		last := new(setup)
		for _, id := range ids {
			if own := (setup{b, b.node, s.Router.Salt(b.node), p.Links[id.Link()].Layer.Credited(), p.Ports[id]}); own != *last {
				last = new(own)
			}
			s.setups[id] = last
			s.ports[id].marks = p.Ports[id].ECN
			s.ports[id].turns.Weigh(p.Weights)
			b.reserved += classes * p.Ports[id].Headroom
			for class := range s.priorities.All {
				b.inReserve += min(s.lanes[class][id].shared, b.Reserve)
			}
		}
		for _, id := range ids {
			for class := range s.priorities.All {
				s.review(id, class)
			}
		}
	}
}

// Receive routes an arriving packet, and sends or queues it.
func (s *Switches) Receive(in topology.PortID, id packet.ID, pkt *packet.Packet) {
	if pkt.OfTree() {
		s.Trees.Receive(in, id, pkt)
		return
	}
	way := s.setups[in]
	out := s.route(way, pkt)
	if out == topology.NoPort {
		s.wires.Drop(in, id, trace.NoRoute)
		return
	}
	if s.wires.Clear(out) || s.ports[out].waiting == 0 && s.wires.Idle(out) && s.wires.Open(out)&pkt.Class.Set() != 0 {
		s.transmit(out, id, pkt, 0, false)
		return
	}
	if s.admit(way, out, id, pkt); !s.wires.Waking(out) {
		s.Ready(out)
	}
}

// Inject queues a packet of a reduction, which the switch has made. These wait
// in memory of their own, so they are neither dropped nor charged to a way in.
func (s *Switches) Inject(out topology.PortID, id packet.ID) {
	pkt := s.pool.Get(id)
	pkt.Port = out
	s.enqueue(out, id, pkt)
	s.Ready(out)
}

// Ready sends a port's next packet, if it has one and may.
func (s *Switches) Ready(out topology.PortID) {
	p := &s.ports[out]
	open := s.wires.Open(out)
	if p.waiting&open == 0 {
		return
	}
	if !s.wires.Idle(out) {
		s.wires.Wake(out)
		return
	}
	class := p.turns.Next(p.waiting & open)
	queue := &s.lanes[class][out].queue
	id, pkt := queue.Pop(s.pool)
	if queue.Empty() {
		p.waiting &^= class.Set()
	} else {
		s.pool.Prefetch(queue.Oldest())
	}
	in, size, charged := pkt.Port.Peer(), pkt.Size(), class != packet.Control && !pkt.OfTree()
	p.turns.Sent(class, size)
	s.grow(out, p, -size)
	s.transmit(out, id, pkt, queue.Bytes, p.waiting&open != 0)
	if charged {
		p.rivals = 0
		s.release(in, class, size)
	}
}

// transmit marks and stamps a packet by what it leaves behind, and sends it.
func (s *Switches) transmit(out topology.PortID, id packet.ID, pkt *packet.Packet, behind engine.Bytes, more bool) {
	if (behind > 0 && s.ports[out].marks || pkt.Has(packet.Telemetry)) && pkt.Kind == packet.Data && pkt.Class != packet.Control {
		s.stamp(out, id, pkt, behind)
	}
	s.wires.Send(out, id, pkt, more)
}

func (s *Switches) stamp(out topology.PortID, id packet.ID, pkt *packet.Packet, behind engine.Bytes) {
	if p := &s.setups[out].Port; p.ECN && behind > p.Kmin && !pkt.Has(packet.Marked) {
		if chance := MarkChance(*p, behind); chance >= 1 || chance > 0 && s.marking.Float64() < chance {
			pkt.Flags |= packet.Marked
			s.ledger.Mark(out, pkt.Flow)
		}
	}
	if pkt.Has(packet.Telemetry) {
		s.pool.Records(id).Add(algos.Hop{
			Port: int32(out), At: s.clock.Now(), Rate: s.wires.Rate(out), Sent: s.wires.Started(out), Queue: behind,
		})
	}
}

// MarkChance returns the probability of an ECN mark at a queue length: none up
// to Kmin, rising to Pmax at Kmax, and certain beyond (DCQCN, SIGCOMM 2015, figure 5).
func MarkChance(p plan.Port, queue engine.Bytes) float64 {
	switch {
	case !p.ECN || queue <= p.Kmin:
		return 0
	case queue > p.Kmax:
		return 1
	default:
		return p.Pmax * float64(queue-p.Kmin) / float64(p.Kmax-p.Kmin)
	}
}

// enqueue puts a packet that has been admitted at the tail of its queue.
func (s *Switches) enqueue(out topology.PortID, id packet.ID, pkt *packet.Packet) {
	p := &s.ports[out]
	s.lanes[pkt.Class][out].queue.Push(s.pool, id, pkt)
	p.waiting |= pkt.Class.Set()
	s.grow(out, p, pkt.Size())
}

// grow changes a port's queue length and keeps its statistics.
func (s *Switches) grow(out topology.PortID, p *port, by engine.Bytes) {
	if now := s.clock.Now(); now > p.changed { // a length that lasts no time is only the order of a tie
		p.area += float64(float64(p.queued) * float64(now-p.changed))
		p.changed, p.queueMax = now, max(p.queueMax, p.queued)
	}
	p.queued += by
	s.ledger.Port(trace.Queue, out, float64(p.queued))
}
