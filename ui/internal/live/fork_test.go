package live

import (
	"reflect"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/fabric/scenario"
)

// wantPair runs a fork to its end, and checks it and its parent against runs of two tapes.
func wantPair(t *testing.T, r *Runner, parent, fork fabric.Tape) {
	t.Helper()
	s, _ := toTheEnd(r)
	if want := replayed(t, parent).Report(); !reflect.DeepEqual(s.Parent.Theirs, want) {
		t.Errorf("the parent gives %+v\nwant %+v", s.Parent.Theirs.Totals, want.Totals)
	}
	if want := replayed(t, fork).Report(); !reflect.DeepEqual(s.Parent.Ours, want) {
		t.Errorf("the fork gives %+v\nwant %+v", s.Parent.Ours.Totals, want.Totals)
	}
	if s.Parent.At != 0 {
		t.Errorf("the two part at %v, want 0", s.Parent.At)
	}
}

func TestARestartedForkDiffersOnlyByWhatHasChangedSince(t *testing.T) {
	before := brief() + "[cc]\nalgo = 'dctcp'\n"
	tuned, wider := strings.Replace(before, "40KB", "5KB", 1), strings.Replace(before, "hosts = 4", "hosts = 5", 1)
	for name, c := range map[string]struct {
		after string
		act   func(*Runner, *scenario.Scenario)
	}{
		"restart":           {before, func(r *Runner, _ *scenario.Scenario) { r.Restart() }},
		"graded run":        {before, func(r *Runner, _ *scenario.Scenario) { r.RunWhole() }},
		"space at the end":  {before, func(r *Runner, _ *scenario.Scenario) { toTheEnd(r); r.TogglePause() }},
		"change, restart":   {tuned, func(r *Runner, s *scenario.Scenario) { r.Reload(s); r.Restart() }},
		"change at the end": {tuned, func(r *Runner, s *scenario.Scenario) { toTheEnd(r); r.Reload(s) }},
		"another topology":  {wider, (*Runner).Reload},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, brief(), func(t *testing.T, r *Runner) {
				r.Seek(20 * us)
				r.Reload(parse(t, before))
				r.Seek(40 * us)
				r.Fork()
				c.act(r, parse(t, c.after))
				wantPair(t, r, fabric.New(parse(t, before)).Tape(), fabric.New(parse(t, c.after)).Tape())
			})
		})
	}
}

func TestARestartedForkAndItsParentBothHaveARecordingsEditsOrNeither(t *testing.T) {
	opening, tuned := parse(t, brief()), parse(t, strings.Replace(brief(), "40KB", "5KB", 1))
	f := fabric.New(opening)
	f.Advance(20*us, 1<<30)
	if err := f.Apply(scenario.Setting{Key: "cc.algo", Value: "dctcp"}); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		r := Start(opening, Options{Speed: 100 * us, Replay: f.Tape()})
		defer r.Close()
		r.Seek(40 * us)
		r.Fork()
		r.Restart()
		wantPair(t, r, f.Tape(), f.Tape())
		r.Reload(tuned)
		wantPair(t, r, fabric.New(opening).Tape(), fabric.New(tuned).Tape())
		r.Reload(opening)
		wantPair(t, r, f.Tape(), f.Tape())
	})
}
