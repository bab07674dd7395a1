package fabric

import (
	"errors"
	"slices"
	"strings"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/scenario"
)

// Apply changes settings of the running fabric, now. If a setting is not live,
// or the result would not be valid, it changes nothing and returns the cause.
//
// To be repeatable an edit must fall between two instants, so Apply first
// settles the run. In a replay it branches: the edits to come lose its keys.
func (f *Fabric) Apply(set ...scenario.Setting) error {
	if f.Settle(); f.stopped != Running {
		return errors.New("the run has ended")
	}
	if err := f.apply(set); err != nil {
		return err
	}
	f.tape.edits = append(f.tape.edits, scenario.Edit{At: f.Now(), Set: slices.Clone(set)})
	f.overrule(set)
	f.tape.proof, f.verdict = nil, Unchecked
	return nil
}

func (f *Fabric) applyTimed(e scenario.Edit) {
	// It was valid in the file, but a live edit since may be at odds with it.
	if err := f.apply(e.Set); err != nil {
		f.mark(EditMark{At: f.Now(), Label: "skipped", Text: "timed event skipped: " + err.Error()})
	}
}

func (f *Fabric) apply(set []scenario.Setting) error {
	s, err := f.scenario.Edit(set...)
	if err != nil {
		return err
	}
	was := f.plan
	f.scenario, f.plan = s, f.programs.follow(f, plan.Of(s))
	f.wires.Tune(f.plan)
	f.switches.Tune(f.plan)
	sameState := func(a, b plan.Link) bool { return a.Down == b.Down }
	switch {
	case slices.EqualFunc(was.Links, f.plan.Links, sameState):
	case f.plan.RerouteAfter == 0:
		f.switches.Router.Avoid(f.usableLinks())
	default:
		f.clock.At(f.Now()+f.plan.RerouteAfter, f.reroute, 0)
	}
	f.tuneTraffic()
	f.mark(describeEdit(f.Now(), set))
	f.settleFaults()
	return nil
}

// followLinks brings the routes up to date with the links that have failed or returned.
func (f *Fabric) followLinks() {
	if f.Now() >= f.reroutesAt {
		f.reroutesAt = 0
	}
	f.switches.Router.Avoid(f.usableLinks())
	f.tuneTraffic()
}

func (f *Fabric) tuneTraffic() {
	if f.traffic.Tune(f.plan); f.jobs != nil {
		f.jobs.Tune(f.plan)
	}
}

const maxMarks = 64

func (f *Fabric) mark(m EditMark) {
	f.marks = append(f.marks[max(len(f.marks)+1-maxMarks, 0):], m)
}

func describeEdit(at engine.Time, set []scenario.Setting) EditMark {
	var labels, texts []string
	for _, s := range set {
		label, value := s.Key[strings.LastIndexByte(s.Key, '.')+1:], s.Value
		if label == "up" && value == "false" {
			label = "down"
		}
		if value == "" {
			value = "its default"
		}
		text := s.Key + " = " + value
		if file := s.File(); file != "" {
			label, text = file, "loaded "+file
		}
		if !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
		texts = append(texts, text)
	}
	return EditMark{At: at, Label: strings.Join(labels, ","), Text: strings.Join(texts, ", ")}
}
