package switching

import (
	"slices"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/packet"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
)

// Queue is the state of a port's egress side. It is zero for a host's port.
type Queue struct {
	Bytes, Max engine.Bytes
	// Limit is where it overflows, or zero with PFC.
	Limit engine.Bytes
	// Area is ∫ Bytes dt until now, in byte-picoseconds.
	Area float64
}

// Queue returns the state of a port's egress side.
func (s *Switches) Queue(id topology.PortID) Queue {
	p := &s.ports[id]
	q := Queue{Bytes: p.queued, Max: max(p.queueMax, p.queued)}
	q.Area = p.area + float64(float64(p.queued)*float64(s.clock.Now()-p.changed))
	if own := s.setups[id]; own != nil && !own.box.PFC {
		q.Limit = own.box.limit()
	}
	return q
}

// Longest returns the size of a port's longest data queue.
func (s *Switches) Longest(id topology.PortID) engine.Bytes {
	var longest engine.Bytes
	for class := range s.priorities.All {
		longest = max(longest, s.lanes[class][id].queue.Bytes)
	}
	return longest
}

// EachQueued calls visit for each packet waiting at a port, control first and
// each queue from its head.
func (s *Switches) EachQueued(id topology.PortID, visit func(*packet.Packet)) {
	for _, lanes := range slices.Backward(s.lanes[:]) {
		if lanes != nil {
			lanes[id].queue.Each(s.pool, visit)
		}
	}
}

// Ingress is the state of one port and priority on the way in.
type Ingress struct {
	Shared, Headroom, Peak engine.Bytes
	// XOFF and XON are zero without PFC.
	XOFF, XON engine.Bytes
	Pausing   bool
}

// Ingress returns the state of a switch port's fullest priority.
func (s *Switches) Ingress(id topology.PortID) Ingress {
	p := s.setups[id]
	var fullest Ingress
	found := false
	for class := range s.priorities.All {
		in := &s.lanes[class][id].ingress
		if found && in.shared+in.headroom <= fullest.Shared+fullest.Headroom {
			continue
		}
		found = true
		fullest = Ingress{Shared: in.shared, Headroom: in.headroom, Peak: in.peak, Pausing: in.pausing}
		if p.box.PFC && !p.credited {
			fullest.XOFF, fullest.XON = p.xoff(in), p.xon(in)
		}
	}
	return fullest
}

// Held returns the bytes in a switch that came in by one of its ports.
func (s *Switches) Held(id topology.PortID) (held engine.Bytes) {
	for rest := s.priorities; rest != 0; rest &= rest - 1 {
		in := &s.lanes[rest.Lowest()][id]
		held += in.shared + in.headroom
	}
	return held
}

// Buffer returns how much of a switch's memory is set aside as headroom, and
// how much packets fill.
func (s *Switches) Buffer(node topology.NodeID) (reserved, used engine.Bytes) {
	b := &s.boxes[int(node)-s.plan.Graph.Hosts]
	return b.reserved, b.inShared + b.inHeadroom
}

// Nearest returns the closest approach to XOFF, or the first crossing of it.
// It is false if no switch with PFC has queued anything.
func (s *Switches) Nearest() (Nearest, bool) { return s.nearest, s.nearest.share > 0 }
