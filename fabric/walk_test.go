package fabric

import (
	"slices"
	"strings"
	"testing"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric/scenario"
)

// TestEverySettingActsOrSaysWhyNot sets each setting in each base scenario of
// testdata/effects.txt. It must change the report, be refused or be warned of,
// unless a line there says what it waits for that the run does not have.
func TestEverySettingActsOrSaysWhyNot(t *testing.T) {
	all := readEffects(t)
	for _, base := range all {
		if base.verb != "walk" {
			continue
		}
		s, err := scenario.ParseIn(effectFiles(), "test.toml", "", settings(t, base.given...)...)
		if err != nil {
			t.Fatal(err)
		}
		w := walk{t: t, name: base.set, base: s, hasEye: strings.Contains(strings.Join(base.given, " "), "link.phy.")}
		w.report = w.outcome(s)
		tried := map[string]bool{}
		for _, e := range all {
			if e.verb != "changes" && e.verb != "begins" || tried[e.key()] || w.passesOver(e) {
				continue
			}
			tried[e.key()] = true
			waits := slices.ContainsFunc(all, func(o effect) bool {
				return o.verb == "waits" && slices.Contains(o.given, w.name) && (slices.Contains(o.given, e.key()) || slices.Contains(o.given, e.table()))
			})
			if !waits && w.ignores(e) {
				t.Errorf("%s ignores %s", w.name, e.key())
			}
		}
	}
}

// table gives "cc.params" for "cc.params.g".
func (e effect) table() string { return e.key()[:max(strings.LastIndex(e.key(), "."), 0)] }

type walk struct {
	t      *testing.T
	name   string
	base   *scenario.Scenario
	hasEye bool
	report string
}

func (w *walk) outcome(s *scenario.Scenario) string {
	f := New(s)
	f.Advance(engine.Never, 20_000) // far more than a base takes
	return encode(w.t, f.Report())
}

// passesOver is true of another algorithm's parameter; of a cue, which is no part
// of a run; and of what gives a plain wire an eye, which takes long to tune and is always reported.
func (w *walk) passesOver(e effect) bool {
	_, algo, _ := w.base.Lookup("cc.algo")
	switch e.table() {
	case "cc.params":
		return !strings.HasPrefix(e.declared(), algo.Text()+" ")
	case "link.phy":
		return !w.hasEye
	}
	return e.table() == "cues.0" || e.table() == "jobs.0" || e.key() == "link.fault" || e.key() == "link.profile"
}

// ignores tries the line's value, both ends of the range and every choice, until one has an effect or a warning.
func (w *walk) ignores(e effect) (ignored bool) {
	decl, now, _ := w.base.Lookup(e.key())
	values := append([]string{e.set[len(e.key())+1:], decl.Min.String(), decl.Max.String()}, decl.Choices...)
	if decl.Kind == setting.KindBool {
		values = []string{"true", "false"}
	}
	for _, value := range values {
		if value == "" || value == now.String() {
			continue
		}
		s, err := w.base.With(scenario.Setting{Key: e.key(), Value: value})
		if err != nil {
			continue
		}
		same, field := w.outcome(s) == w.report, strings.TrimPrefix(e.key(), "link.phy.")
		i := slices.IndexFunc(s.Warnings(), func(warning string) bool {
			return strings.HasPrefix(strings.TrimPrefix(warning, "link.phy."), field+" has no effect")
		})
		if i >= 0 && !same && !strings.Contains(s.Warnings()[i], "no effect on") {
			w.t.Errorf("%s changes with %s=%s, though %s", w.name, e.key(), value, s.Warnings()[i])
		}
		if ignored = same && i < 0; !ignored {
			break
		}
	}
	return ignored
}
