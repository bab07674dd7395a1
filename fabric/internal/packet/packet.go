// Package packet holds the packets of a run in one pool, where they are named
// by index and chained into queues without allocating.
package packet

import (
	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
)

// Kind is a packet's purpose.
type Kind uint8

// The kinds.
const (
	Data Kind = iota
	Ack
	NAK
	CNP
	Probe
	ProbeReply
	Pause
	// Kinds is more than any kind, and a power of two.
	Kinds = 8
)

// Flags is a set of header bits.
type Flags uint8

// The flags.
const (
	// Marked is ECN's "congestion experienced"; an answer echoes it.
	Marked Flags = 1 << iota
	// AckRequest asks the receiver to answer at once.
	AckRequest
	// Telemetry asks each switch for a record.
	Telemetry
	// Trimmed is a data packet without its payload, or the NAK for one.
	Trimmed
	// LastHop says that the trimming switch was the receiver's own.
	LastHop
)

// Class is a queue at each port: a priority, or Control.
type Class uint8

const (
	// Control goes ahead of all data and is never paused.
	Control Class = plan.Priorities
	// Classes is the number of classes.
	Classes = plan.Priorities + 1
)

// ClassSet has bit n set for class n.
type ClassSet uint16

// Set returns the set that holds only c.
func (c Class) Set() ClassSet { return 1 << c }

// Address is where a packet is going: a host, or a fixed route.
type Address int32

// ToHost returns the address of a host.
func ToHost(host topology.NodeID) Address { return Address(host) }

// ByRoute returns the address of the fixed route with that number.
func ByRoute(n int) Address { return Address(-1 - n) }

// Route returns the number of a's fixed route, and false if a is a host.
func (a Address) Route() (int, bool) { return int(-1 - a), a < 0 }

// Packet is one packet. It fills one cache line.
type Packet struct {
	// PSN is the packet's sequence number or, in an answer, that of the packet
	// answered. It never wraps.
	PSN int64
	// SentAt is when the first bit left the sender; an answer echoes it.
	SentAt engine.Time
	// Received has bit i set if the receiver holds packet PSN − i. In a pause
	// frame it is the set of paused classes.
	Received uint64
	// Expected is the first packet that the receiver lacks, less PSN.
	Expected int32

	next       ID
	Pair, Flow int32
	To         Address
	// Port is the port that sent it last.
	Port topology.PortID
	// Hash stands for the addresses and ports that ECMP hashes, and Entropy
	// for the part of them that the sender may vary.
	Hash    uint32
	Entropy uint16
	// Wire is the size on the wire.
	Wire uint16
	// Payload is a data packet's payload in bytes. In an ACK it counts the
	// marked packets since the last one; for a pause frame, see Changed.
	Payload uint16
	// Hop counts the switches passed.
	Hop   uint16
	Kind  Kind
	Class Class
	Flags Flags
}

// Size returns the size on the wire.
func (p *Packet) Size() engine.Bytes { return engine.Bytes(p.Wire) }

// Payloads is 1 for a data packet that is not trimmed, and otherwise 0.
func (p *Packet) Payloads() int64 {
	if p.Kind|Kind(p.Flags&Trimmed) == Data { // which is zero; one test needs no branch
		return 1
	}
	return 0
}

// Changed returns the classes that a pause frame stops or resumes.
func (p *Packet) Changed() ClassSet { return ClassSet(p.Payload) }

// Has reports whether any of the flags is set.
func (p *Packet) Has(f Flags) bool { return p.Flags&f != 0 }
