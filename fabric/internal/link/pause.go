package link

import (
	"math/bits"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/packet"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
	"github.com/fabriclab/fabriclab/fabric/internal/trace"
)

// Priority flow control (IEEE 802.1Qbb). A pause frame names every class that
// is to stay stopped, waits only for the packet being sent, takes its time on
// the wire, and is never lost to noise. A pause lasts until the next frame
// ends it; a real switch gets the same effect by refreshing a timed one.

// Hold tells the link whether the buffer behind a port can take no more of a class.
func (w *Wires) Hold(id topology.PortID, class packet.Class, full bool) {
	c := &w.controls[id]
	c.asking &^= class.Set()
	if full {
		c.asking |= class.Set()
	}
	switch w.restate(id); {
	case !w.ports[id].owing:
	case w.Idle(id):
		w.sendPause(id)
	default:
		w.Wake(id)
	}
}

func (w *Wires) sendPause(id topology.PortID) {
	c := &w.controls[id]
	for range bits.OnesCount16(uint16(c.asking &^ c.told)) {
		w.Ledger.Ports[id].Pauses++
		w.Ledger.Port(trace.Pauses, id, 1)
	}
	w.Ledger.Ports[id].PausesOut.Frames++
	w.Ledger.Ports[id].PausesOut.Set(w.Clock.Now(), c.asking)
	pid, pkt := w.Pool.New()
	pkt.Payload, c.told = uint16(c.asking^c.told), c.asking
	pkt.Kind, pkt.Flow, pkt.Wire, pkt.Received = packet.Pause, trace.NoFlow, uint16(plan.PauseFrame), uint64(c.told)
	w.restate(id)
	w.Send(id, pid, pkt, true)
}

func (w *Wires) receivePause(id topology.PortID, pid packet.ID, pkt *packet.Packet) {
	p, c, classes := &w.ports[id], &w.controls[id], packet.ClassSet(pkt.Received)
	if w.doors[id].risky && w.cut(id, pkt) {
		w.Pool.Free(pid)
		return
	}
	p.in.add(pkt)
	w.Ledger.Ports[id].PausesIn.Frames++
	w.Ledger.Arrival(id, pid)
	w.Pool.Free(pid)
	resumed := c.paused&^classes != 0
	w.setPaused(id, classes)
	if resumed {
		w.devices[w.doors[id].device].Ready(id)
	}
}

func (w *Wires) setPaused(id topology.PortID, classes packet.ClassSet) {
	c := &w.controls[id]
	switch {
	case c.paused == 0 && classes != 0:
		c.pausedSince = w.Clock.Now()
		w.Ledger.Port(trace.Paused, id, 1)
	case c.paused != 0 && classes == 0:
		c.pausedFor += w.Clock.Now() - c.pausedSince
		w.Ledger.Port(trace.Paused, id, 0)
	}
	c.paused = classes
	w.restate(id)
	w.Ledger.Ports[id].PausesIn.Set(w.Clock.Now(), classes)
}

// forgetPauses starts a port afresh when its link fails or returns.
func (w *Wires) forgetPauses(id topology.PortID) {
	w.controls[id].told = 0
	w.setPaused(id, 0)
	w.Ledger.Ports[id].PausesOut.Set(w.Clock.Now(), 0)
	w.Wake(id)
}

// Paused reports whether the peer holds any of a port's classes, and how long
// in all it has done so.
func (w *Wires) Paused(id topology.PortID) (bool, engine.Time) {
	c := &w.controls[id]
	if c.paused == 0 {
		return false, c.pausedFor
	}
	return true, c.pausedFor + w.Clock.Now() - c.pausedSince
}
