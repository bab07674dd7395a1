// Package link carries packets between ports. It owns serialisation,
// propagation, loss and the pause frames of PFC, so that a switch or a NIC
// only asks whether it may send, sends, and is woken when it may again.
package link

import (
	"math/rand/v2"
	"slices"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/datalink"
	"github.com/fabriclab/fabriclab/fabric/internal/packet"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
	"github.com/fabriclab/fabriclab/fabric/internal/trace"
)

// Device is what lies behind ports: all the switches, or all the NICs.
type Device interface {
	// Receive hands over a packet whose last bit has just arrived. Its first
	// bit arrived at Wires.HeadTime.
	Receive(port topology.PortID, id packet.ID, pkt *packet.Packet)
	// Ready says that the port may be able to send again.
	Ready(port topology.PortID)
	warmer
}

// Wires holds every link of a fabric, and what all its devices share.
type Wires struct {
	Clock  *engine.Queue
	Pool   *packet.Pool
	Ledger *trace.Ledger
	// Layers is nil while every link is a plain wire.
	Layers *datalink.Links

	ports    []port
	doors    []door
	controls []control
	devices  []Device
	cables   map[cableKind]*cable
	common   []engine.Bytes
	loss     *rand.Rand
	moves    int64

	arrival, idle engine.Kind
	warming       warming
}

// port is what every packet needs of one end of a link. It fills one cache
// line, as a large fabric spends most of its time waiting for memory.
type port struct {
	idleAt engine.Time
	cable  *cable
	out    Tally // begun
	in     Tally // arrived intact
	busy   engine.Time
	// shut is the classes that are paused, or closed by the link layer.
	shut     packet.ClassSet
	waking   bool // an idle event is on its way
	owing    bool // a pause frame is to go next
	diverted bool // it has a link layer, or is down
}

// door is what decides where an event goes next. It is apart from the port, and
// small, so that all the doors stay in the nearest cache.
type door struct {
	device uint8 // in Wires.devices
	risky  bool  // the link loses packets, or has been down
}

// control is the rest of a port.
type control struct {
	// paused is what the peer has stopped. asking is what this end wants the
	// peer to stop, and told what its last pause frame said.
	paused, asking, told packet.ClassSet
	closed               packet.ClassSet // by the link layer
	down                 bool
	noisy                bool // it has bit errors and no link layer
	credited             bool // it has a link layer

	lossRate               float64
	upSince                engine.Time
	pausedSince, pausedFor engine.Time
}

// restate brings a port up to date with its control.
func (w *Wires) restate(id topology.PortID) {
	p, c := &w.ports[id], &w.controls[id]
	p.shut, p.owing = c.paused|c.closed, c.asking != c.told && !c.down
	p.diverted = c.credited || c.down
	w.doors[id].risky = w.doors[id].risky || c.down || c.lossRate > 0 || c.noisy
}

// Tally counts packets and their size on the wire.
type Tally struct {
	Packets int64
	Bytes   engine.Bytes
}

func (t *Tally) add(pkt *packet.Packet) {
	t.Packets++
	t.Bytes += pkt.Size()
}

// New returns the links of a plan. Each port then needs a device attached.
func New(p *plan.Plan, clock *engine.Queue, ledger *trace.Ledger) *Wires {
	w := &Wires{
		Clock: clock, Pool: new(packet.Pool), Ledger: ledger,
		ports:    make([]port, len(p.Graph.Ports)),
		doors:    make([]door, len(p.Graph.Ports)),
		controls: make([]control, len(p.Graph.Ports)),
		cables:   map[cableKind]*cable{},
		common:   commonSizes(p),
		loss:     engine.NewRand(p.Seed, "loss"),
	}
	w.arrival, w.idle = clock.Register(w.arrive), clock.Register(w.becomeIdle)
	if len(w.ports) >= warmPorts {
		clock.Warm(w.arrival, w.warmArrivals)
		clock.Warm(w.idle, w.warmIdle)
	} else {
		clock.Warm(w.arrival, w.prefetchArrivals)
	}
	for id := range w.ports {
		w.tunePort(topology.PortID(id), p.Links[topology.PortID(id).Link()])
	}
	w.tuneLayers(p)
	return w
}

// Attach puts a device behind a port.
func (w *Wires) Attach(id topology.PortID, d Device) {
	if !slices.Contains(w.devices, d) {
		w.devices = append(w.devices, d)
	}
	w.doors[id].device = uint8(slices.Index(w.devices, d))
}

// Tune takes up changed link settings. Packets on the wire keep their speed.
func (w *Wires) Tune(p *plan.Plan) {
	for i := range w.ports {
		id := topology.PortID(i)
		was := w.controls[id].down
		w.tunePort(id, p.Links[id.Link()])
		if w.controls[id].down != was {
			w.forgetPauses(id)
		}
	}
	w.tuneLayers(p)
}

func (w *Wires) tunePort(id topology.PortID, l plan.Link) {
	c := &w.controls[id]
	if c.down && !l.Down {
		c.upSince = w.Clock.Now()
	}
	w.ports[id].cable, c.lossRate, c.down = w.cableFor(l), l.LossRate, l.Down
	c.credited = l.Layer.Credited()
	c.noisy = l.Layer != nil && !c.credited
	w.restate(id)
}

// Idle reports whether a port can start a packet now. One that arrives just as
// the port falls idle goes straight out, unless others are already waiting.
func (w *Wires) Idle(id topology.PortID) bool {
	p := &w.ports[id]
	return !p.waking && p.idleAt <= w.Clock.Now()
}

// Waking reports whether a call to Ready is on its way.
func (w *Wires) Waking(id topology.PortID) bool { return w.ports[id].waking }

// Open returns the classes that the link lets a port send.
func (w *Wires) Open(id topology.PortID) packet.ClassSet {
	return ^w.ports[id].shut
}

// Clear reports whether a port is idle and open to every class. Then nothing
// can be waiting behind it.
func (w *Wires) Clear(id topology.PortID) bool {
	p := &w.ports[id]
	return !p.waking && p.shut == 0 && p.idleAt <= w.Clock.Now()
}

// Wake asks for a call to Ready when a port that is not idle becomes so. A
// port with nothing waiting costs no such event.
func (w *Wires) Wake(id topology.PortID) {
	if p := &w.ports[id]; !p.waking {
		p.waking = true
		w.Clock.At(max(p.idleAt, w.Clock.Now()), w.idle, uint32(id))
	}
}

// Send starts a packet on an idle port, and returns when its last bit will
// have left. The link owns the packet from here on. If more is true, Ready is
// called at that time.
func (w *Wires) Send(id topology.PortID, pid packet.ID, pkt *packet.Packet, more bool) engine.Time {
	p, now := &w.ports[id], w.Clock.Now()
	t := &p.cable.latest[pkt.Kind%packet.Kinds]
	if t.size != pkt.Wire {
		*t = w.timing(p.cable, pkt.Wire)
	}
	p.idleAt = now + t.send.Length()
	if more {
		p.waking = true
		w.Clock.After(t.send, w.idle, uint32(id))
	}
	if p.diverted {
		w.divert(id, pid, pkt)
		return p.idleAt
	}
	pkt.Port = id
	p.out.add(pkt)
	p.busy += t.send.Length()
	w.moves++
	w.Ledger.DataHops += pkt.Payloads()
	w.Clock.After(t.arrive, w.arrival, uint32(pid))
	if w.Ledger.On() {
		w.observeSend(id, pid, pkt)
	}
	return p.idleAt
}

func (w *Wires) observeSend(id topology.PortID, pid packet.ID, pkt *packet.Packet) {
	w.Ledger.Observer.Observe(trace.Record{
		Signal: trace.Throughput, Port: id, Flow: trace.NoFlow, Packet: pid,
		Value: float64(8 * pkt.Size()), From: w.Clock.Now(), To: w.ports[id].idleAt,
	})
}

// Drop counts a packet as lost at a port, and frees it.
func (w *Wires) Drop(id topology.PortID, pid packet.ID, why trace.Reason) {
	w.Ledger.Drop(id, w.Pool.Get(pid).Flow, pid, why)
	w.Pool.Free(pid)
}

func (w *Wires) becomeIdle(arg uint32) {
	id := topology.PortID(arg)
	p := &w.ports[id]
	p.waking = false
	if p.owing {
		w.sendPause(id)
		return
	}
	w.devices[w.doors[id].device].Ready(id)
}

func (w *Wires) arrive(arg uint32) {
	pid := packet.ID(arg)
	pkt := w.Pool.Get(pid)
	at := pkt.Port.Peer()
	d := w.doors[at]
	w.moves++
	switch {
	case pkt.Kind == packet.Pause:
		w.receivePause(at, pid, pkt)
	case d.risky && w.loses(at, pid, pkt):
	default:
		w.ports[at].in.add(pkt)
		w.Ledger.Arrival(at, pid)
		w.devices[d.device].Receive(at, pid, pkt)
	}
}

// loses drops an arriving packet that the link has lost, and reports whether it has.
func (w *Wires) loses(at topology.PortID, pid packet.ID, pkt *packet.Packet) bool {
	switch c := &w.controls[at]; {
	case w.cut(at, pkt):
		w.Drop(pkt.Port, pid, trace.LinkDown)
	case c.lossRate > 0 && w.loss.Float64() < c.lossRate:
		w.Drop(pkt.Port, pid, trace.LinkLoss)
	case c.noisy && w.Layers.Damages(pkt.Port, pkt.Size()):
		w.Drop(pkt.Port, pid, trace.BitError)
	default:
		return false
	}
	return true
}

// cut reports whether the link was down at any time while an arriving packet was on it.
func (w *Wires) cut(at topology.PortID, pkt *packet.Packet) bool {
	c := &w.controls[at]
	return c.down || c.upSince > 0 && w.HeadTime(pkt)-w.Delay(at) < c.upSince
}

// HeadTime returns when the first bit of a packet that is now arriving did so.
func (w *Wires) HeadTime(pkt *packet.Packet) engine.Time {
	return w.Clock.Now() - w.Rate(pkt.Port).TimeFor(pkt.Size())
}

// Rate returns a port's rate.
func (w *Wires) Rate(id topology.PortID) engine.Rate { return w.ports[id].cable.rate }

// Delay returns the one-way delay of a port's link.
func (w *Wires) Delay(id topology.PortID) engine.Time { return w.ports[id].cable.delay }

// Down reports whether a port's link has failed.
func (w *Wires) Down(id topology.PortID) bool {
	return w.controls[id].down || w.Layers.Failed(id.Link())
}

// Started returns the bytes of all the packets that a port has begun to send.
func (w *Wires) Started(id topology.PortID) engine.Bytes { return w.ports[id].out.Bytes }

// Traffic returns what a port has begun to send, and what has reached it intact.
func (w *Wires) Traffic(id topology.PortID) (out, in Tally) { return w.ports[id].out, w.ports[id].in }

// Usage returns the bytes that have left a port by now, and the time that they took.
func (w *Wires) Usage(id topology.PortID) (engine.Bytes, engine.Time) {
	p := &w.ports[id]
	left := max(p.idleAt-w.Clock.Now(), 0)
	sent := max(p.out.Bytes-p.cable.rate.BytesIn(left), 0)
	if w.controls[id].credited {
		return sent, w.Layers.Usage(id)
	}
	return sent, max(p.busy-left, 0)
}

// Moves counts packets sent and packets arrived.
func (w *Wires) Moves() int64 {
	if w.Layers != nil {
		return w.moves + w.Layers.Moves()
	}
	return w.moves
}

// InFlight calls visit for each packet on a wire, with the time that its last
// bit will arrive.
func (w *Wires) InFlight(visit func(pkt *packet.Packet, arrives engine.Time)) {
	w.Clock.Pending(w.arrival, func(at engine.Time, arg uint32) { visit(w.Pool.Get(packet.ID(arg)), at) })
	if w.Layers != nil {
		w.Layers.InFlight(visit)
	}
}
