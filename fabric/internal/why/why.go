// Package why explains a run from what it sees happen in it. It watches one
// subject (a flow, a rank, a port or a packet), divides the subject's time into
// parts that sum to the whole, and then follows each wait back to where it began:
// from a pause to the queue that caused it, from a stall to the replays that
// held the credits, from a replay to the eye.
package why

import (
	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/link"
	"github.com/fabriclab/fabriclab/fabric/internal/nic"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/internal/switching"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
)

// Model is the run that a Recorder watches. It changes nothing in it.
type Model struct {
	Wires    *link.Wires
	Switches *switching.Switches
	NICs     *nic.NICs
	// Plan returns the plan in force.
	Plan func() *plan.Plan
	// Deadlock returns the cycle of stopped ports that has ended the run, if one has.
	Deadlock func() []topology.PortID
}

// Part is one way in which time passes.
type Part uint8

// The parts. Every flow and rank has those up to Recovering.
const (
	Sending Part = iota
	Propagation
	SharingNIC
	Held
	Paused
	OutOfCredits
	Queued
	Recovering
	LinkDown
	Computing
	Sleeping
	HostWork
	Reducing
	Idle
	partCount
)

func (p Part) String() string {
	return [partCount]string{
		"sending", "propagation", "sharing the NIC", "held by the controller", "paused", "out of credits", "queued",
		"recovering from loss", "link down", "computing", "sleeping", "host work", "reducing in the switches", "idle",
	}[p]
}

// Parts holds the time spent in each Part.
type Parts [partCount]engine.Time

// Kind names a cause.
type Kind string

// The kinds.
const (
	incast        Kind = "incast"
	incastVictim  Kind = "incast victim"
	hashCollision Kind = "hash collision"
	sharedLink    Kind = "shared link"
	sharedNIC     Kind = "shared NIC"
	slowLink      Kind = "slow link"
	smallWindow   Kind = "small window"
	smallDepth    Kind = "small send depth"
	rateLimit     Kind = "rate limit"
	slowRecovery  Kind = "slow controller recovery"
	fewCredits    Kind = "too few credits"
	smallReplay   Kind = "small replay window"
	slowDrain     Kind = "slow receiver"
	overflow      Kind = "receive buffer overflow"
	hotCable      Kind = "hot cable"
	bitErrors     Kind = "bit errors"
	lossyLink     Kind = "lossy link"
	shortTimer    Kind = "short retry timer"
	smallHeadroom Kind = "too little headroom"
	reordering    Kind = "reordering"
	training      Kind = "link training"
	deadLink      Kind = "link down"
	waitCycle     Kind = "cycle of waits"
	deadlock      Kind = "deadlock"
	rankIsSlow    Kind = "slow rank"
	sleepingRank  Kind = "sleeping rank"
	receiveSlots  Kind = "wait for receive slots"
)

// Cause is one place where waiting began.
type Cause struct {
	Kind Kind
	// Place names a port, a host or a rank.
	Place string
	// Time is how much of the subject's time leads back to it.
	Time engine.Time
	// Chain tells how, from the effect to the root, a sentence a step.
	Chain []string
}

// Answer is what a Recorder found.
type Answer struct {
	From, To engine.Time
	// Parts sums to To − From.
	Parts Parts
	// Causes has the largest first.
	Causes []Cause
	// Notes holds other facts, and says why what might have happened did not.
	Notes []string
	// Trips holds a flow's last round trip, or each sending of a followed packet.
	Trips []Journey
}
