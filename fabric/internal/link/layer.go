package link

import (
	"slices"

	"github.com/fabriclab/fabriclab/fabric/internal/datalink"
	"github.com/fabriclab/fabriclab/fabric/internal/packet"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
	"github.com/fabriclab/fabriclab/fabric/internal/trace"
)

// On a link with credits, Send only hands a packet to package datalink, at the
// rate that the link can carry. That closes a class while it has enough of it,
// so to a device a lack of credits looks like a pause.

// tuneLayers takes up the links that have errors or a link layer, if any do.
func (w *Wires) tuneLayers(p *plan.Plan) {
	if w.Layers == nil {
		if !slices.ContainsFunc(p.Links, func(l plan.Link) bool { return l.Layer != nil }) {
			return
		}
		w.Layers = datalink.New(w.Clock, w.Pool, w.Ledger, layerPorts{w})
	}
	w.Layers.Tune(p)
}

// divert takes a packet that does not simply cross the wire.
func (w *Wires) divert(id topology.PortID, pid packet.ID, pkt *packet.Packet) {
	p := &w.ports[id]
	if w.Ledger.On() {
		w.Ledger.Observer.Observe(trace.Record{Signal: trace.Handed, Port: id, Flow: trace.NoFlow, Packet: pid, From: w.Clock.Now(), To: p.idleAt})
	}
	if w.controls[id].down || w.Layers.Failed(id.Link()) {
		w.Drop(id, pid, trace.LinkDown)
		return
	}
	pkt.Port = id
	p.out.add(pkt)
	w.Ledger.DataHops += pkt.Payloads()
	w.Layers.Send(id, pid, pkt)
}

// layerPorts serves package datalink without adding to the methods of Wires.
type layerPorts struct{ *Wires }

func (w layerPorts) Deliver(at topology.PortID, id packet.ID) {
	w.ports[at].in.add(w.Pool.Get(id))
	w.Ledger.Arrival(at, id)
	w.devices[w.doors[at].device].Receive(at, id, w.Pool.Get(id))
}

func (w layerPorts) Gate(id topology.PortID, closed packet.ClassSet) {
	c := &w.controls[id]
	opened := c.closed&^closed != 0
	c.closed = closed
	if w.restate(id); opened {
		w.Wake(id)
	}
}
