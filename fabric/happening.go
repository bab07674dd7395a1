package fabric

import (
	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/observe"
	"github.com/fabriclab/fabriclab/fabric/internal/trace"
)

// Happening is a kind of event that a run can stop at.
type Happening string

// The happenings. A replay is anything sent again, by a link or by a NIC.
const (
	OnMark   Happening = "mark"
	OnCNP    Happening = "cnp"
	OnPause  Happening = "pause"
	OnDrop   Happening = "drop"
	OnReplay Happening = "replay"
	OnEdit   Happening = "edit"
)

// AdvanceTo is Advance, but also returns just after the next instant with a
// certain happening. It reports whether that is why.
func (f *Fabric) AdvanceTo(on Happening, until engine.Time, maxEvents int) bool {
	if edit := f.nextEdit(); on == OnEdit && edit < until {
		f.Advance(edit+1, maxEvents)
		return f.nextEdit() > edit
	}
	o := f.observe()
	o.Trap = map[Happening]observe.Signals{
		OnMark: 1 << trace.Marks, OnCNP: 1 << trace.CNPs, OnPause: 1 << trace.Pauses,
		OnDrop: 1<<trace.Drops | 1<<trace.Trims, OnReplay: 1<<trace.Replays | 1<<trace.Retransmits,
	}[on]
	f.Advance(until, maxEvents)
	found := o.Trapped
	if o.Trap, o.Trapped = 0, false; found {
		f.finishInstant()
	}
	return found
}
