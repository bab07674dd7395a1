package link

import (
	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/packet"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
)

// warmer reads ahead the memory that a device's events will need: see
// engine.Queue.Warm. Each method returns a sum of what it read, which has no
// meaning, but keeps the compiler from leaving the reads out.
type warmer interface {
	WarmReceive(arriving []*packet.Packet) int64
	WarmReady(ports []topology.PortID) int64
}

// warmPorts is the size from which a fabric's ports outgrow the cache. Below
// it, only the packets are worth fetching ahead.
const warmPorts = 2048

// warming is the scratch space of the warmers.
type warming struct {
	packets  [engine.WarmBatch]*packet.Packet
	arriving [engine.WarmBatch]*packet.Packet
	ready    [engine.WarmBatch]topology.PortID
	sum      int64
}

// Touch reads a port, for a warmer.
func (w *Wires) Touch(id topology.PortID) int64 { return int64(w.ports[id].idleAt) }

func (w *Wires) prefetchArrivals(args []uint32) {
	for _, arg := range args {
		w.Pool.Prefetch(packet.ID(arg))
	}
}

func (w *Wires) warmArrivals(args []uint32) {
	packets, sum := w.warming.packets[:len(args)], int64(0)
	for i, arg := range args {
		packets[i] = w.Pool.Get(packet.ID(arg))
		sum += int64(packets[i].Port)
	}
	for _, pkt := range packets {
		sum += w.Touch(pkt.Port.Peer())
	}
	for i, device := range w.devices {
		own := w.warming.arriving[:0]
		for _, pkt := range packets {
			if int(w.doors[pkt.Port.Peer()].device) == i && pkt.Kind != packet.Pause && !pkt.OfTree() {
				own = append(own, pkt)
			}
		}
		sum += device.WarmReceive(own)
	}
	w.warming.sum = sum
}

func (w *Wires) warmIdle(args []uint32) {
	var sum int64
	for _, arg := range args {
		sum += w.Touch(topology.PortID(arg))
	}
	for i, device := range w.devices {
		own := w.warming.ready[:0]
		for _, arg := range args {
			if int(w.doors[arg].device) == i {
				own = append(own, topology.PortID(arg))
			}
		}
		sum += device.WarmReady(own)
	}
	w.warming.sum = sum
}
