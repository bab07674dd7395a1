package trace

import (
	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/packet"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
)

// NICCounts counts what the transport met at one port of a host.
type NICCounts struct {
	// As a receiver.
	Marked, CNPsSent, OutOfSequence, Duplicates int64
	// As a sender.
	CNPsHandled, CNPsIgnored, NAKs, Timeouts int64
}

// PauseCounts follows the pause frames that a port sends, or those that it receives.
type PauseCounts struct {
	// Frames counts pauses and resumes alike.
	Frames int64
	paused packet.ClassSet
	// priorities is nil until the first pause, which most ports never see.
	priorities []PriorityPauses
}

// PriorityPauses counts the pauses of one priority.
type PriorityPauses struct {
	Begun, Ended int64
	Length       engine.Time
	since        engine.Time
}

// Set says which priorities are paused from now on.
func (c *PauseCounts) Set(now engine.Time, paused packet.ClassSet) {
	for class := range (paused ^ c.paused).All {
		if c.priorities == nil {
			c.priorities = make([]PriorityPauses, plan.Priorities)
		}
		if p := &c.priorities[class]; paused&class.Set() != 0 {
			p.Begun, p.since = p.Begun+1, now
		} else {
			p.Ended, p.Length = p.Ended+1, p.Length+now-p.since
		}
	}
	c.paused = paused
}

// Priority returns a priority's counts by now.
func (c *PauseCounts) Priority(now engine.Time, class packet.Class) PriorityPauses {
	if c.priorities == nil {
		return PriorityPauses{}
	}
	p := c.priorities[class]
	if c.paused&class.Set() != 0 {
		p.Length += now - p.since
	}
	return p
}
