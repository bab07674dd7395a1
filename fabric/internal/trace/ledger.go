package trace

import (
	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/packet"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
)

// Ledger holds the counts that every run keeps, watched or not, beside the Tap
// for those that are watched.
type Ledger struct {
	Tap
	Ports []PortCounts
	// Flows has an entry for each flow, and then for each job.
	Flows []FlowCounts
	// Sizes counts the jobs' packets that reached a host, in bins of SizeBin.
	Sizes []int64

	DataHops, Acks, NAKs int64
	Drops                [Reasons]int64
}

// PortCounts counts what happened at one port.
type PortCounts struct {
	Marks, Drops, Trims, Pauses int64
	// Damaged is the part of Drops that left the port and was lost to noise.
	Damaged             int64
	PausesIn, PausesOut PauseCounts
	NIC                 NICCounts
}

// FlowCounts counts what happened to one flow.
type FlowCounts struct {
	// Sent and Delivered count each payload byte once.
	Sent, Delivered engine.Bytes
	RTTMax          engine.Time
	// PathLosses is the part of Drops that congestion did not cause.
	Drops, PathLosses                  int64
	Marks, CNPs, Retransmits, Timeouts int64
}

// NewLedger returns an empty ledger.
func NewLedger(ports, flows int) *Ledger {
	return &Ledger{Ports: make([]PortCounts, ports), Flows: make([]FlowCounts, flows)}
}

// Drop counts the loss of a flow's packet at a port.
func (l *Ledger) Drop(port topology.PortID, flow int32, id packet.ID, why Reason) {
	l.Drops[why]++
	l.Ports[port].Drops++
	l.Flows[flow].Drops++
	if why == LinkLoss || why == BitError {
		l.Ports[port].Damaged++
	}
	if !why.Congestion() {
		l.Flows[flow].PathLosses++
	}
	if l.On() {
		l.Observer.Observe(Record{Signal: Drops, Reason: why, Port: port, Flow: flow, Packet: id, Value: 1})
	}
}

// Mark counts an ECN mark on a flow's packet.
func (l *Ledger) Mark(port topology.PortID, flow int32) {
	l.Ports[port].Marks++
	l.Flows[flow].Marks++
	l.packet(Marks, port, flow)
}

// Trim counts the trimming of a flow's packet.
func (l *Ledger) Trim(port topology.PortID, flow int32) {
	l.Ports[port].Trims++
	l.packet(Trims, port, flow)
}

// SizeBin is the width of a bin of packet sizes.
const SizeBin engine.Bytes = 128

// CountSize counts a job's packet that has reached a host.
func (l *Ledger) CountSize(size engine.Bytes) {
	for len(l.Sizes) <= int(size/SizeBin) {
		l.Sizes = append(l.Sizes, 0)
	}
	l.Sizes[size/SizeBin]++
}
