package fabric

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/scenario"
)

// Tape is all that a run depends on: the scenario that it opened with, and the
// edits made while it ran. It never changes, so goroutines may share it.
type Tape struct {
	scenario *scenario.Scenario
	edits    []scenario.Edit
	fallback fallback
	// proof is nil unless the tape is a recording.
	proof *proof
}

// Open reads a recording, a scenario's file or an example. The settings lie
// over the scenario at time zero, so with any a recording is not checked.
func Open(name string, set ...scenario.Setting) (Tape, error) {
	if scenario.IsRecording(name) {
		return openRecording(name, set)
	}
	s, err := scenario.Load(name, set...)
	return Tape{scenario: s}, err
}

// Scenario returns the scenario at time zero.
func (t Tape) Scenario() *scenario.Scenario { return t.scenario }

// Edits returns the live edits, in time order. Callers must not change the result.
func (t Tape) Edits() []scenario.Edit { return t.edits }

// New builds a fabric at time zero, which makes the tape's edits as it advances.
func (t Tape) New() *Fabric {
	f := New(t.scenario)
	f.replay, t.edits = t.edits, nil
	f.tape, f.programs.fallback = t, t.fallback.clone()
	return f
}

// Tape returns what would repeat this run, with any edits that it has yet to replay.
func (f *Fabric) Tape() Tape {
	t := f.tape
	t.edits = slices.Concat(t.edits, f.replay)
	return t
}

// Settle finishes the present instant if Advance left it half done, and makes
// the edits that are due. The run is then where Advance to Now would bring a replay.
func (f *Fabric) Settle() {
	f.finishInstant()
	f.applyDue()
	f.prove()
}

func (f *Fabric) finishInstant() {
	if f.Events() > 0 && f.clock.Last() == f.Now() {
		for at := f.Now(); f.Now() == at && f.stopped == Running; {
			f.Advance(at+1, math.MaxInt)
		}
	}
}

// nextEdit returns the time of the next timed or replayed edit, or engine.Never.
func (f *Fabric) nextEdit() engine.Time {
	next := engine.Never
	for _, edits := range [...][]scenario.Edit{f.edits, f.replay} {
		if len(edits) > 0 {
			next = min(next, edits[0].At)
		}
	}
	return next
}

// applyDue makes the edits stamped now: the scenario's own, then the tape's.
func (f *Fabric) applyDue() {
	for ; len(f.edits) > 0 && f.edits[0].At <= f.Now() && f.stopped == Running; f.edits = f.edits[1:] {
		f.applyTimed(f.edits[0])
	}
	for ; len(f.replay) > 0 && f.replay[0].At <= f.Now() && f.stopped == Running; f.replay = f.replay[1:] {
		f.applyTimed(f.replay[0])
		f.tape.edits = append(f.tape.edits, f.replay[0])
	}
}

// overrule takes the keys of a new edit out of those still to be replayed,
// which would undo it.
func (f *Fabric) overrule(set []scenario.Setting) {
	var rest []scenario.Edit
	for _, e := range f.replay {
		e.Set = slices.DeleteFunc(slices.Clone(e.Set), func(old scenario.Setting) bool {
			return slices.ContainsFunc(set, func(s scenario.Setting) bool { return strings.EqualFold(s.Key, old.Key) })
		})
		if len(e.Set) > 0 {
			rest = append(rest, e)
		}
	}
	f.replay = rest
}

func (b fallback) clone() fallback {
	b.previous, b.lineage = maps.Clone(b.previous), slices.Clip(b.lineage)
	return b
}
