package panel

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/themes"
	"github.com/fabriclab/fabriclab/ui/internal/chart"
)

func tracesOf(f *fabric.Frame) *fabric.Traces {
	t := &fabric.Traces{From: f.From, To: f.To, Now: f.Now, Series: f.Series}
	if f.MPI != nil {
		t.Timelines = f.MPI.Timelines
	}
	return t
}

// A run that has only begun is set beside all of itself.
func TestEveryChartAgainstTimeShowsTheEarlierRun(t *testing.T) {
	for name, c := range map[string]struct {
		example string
		until   engine.Time
		role    themes.Role
		is      func(rune) bool
	}{
		"queue":    {"deadlock", 160 * engine.Microsecond, themes.Dim, chart.IsDots},
		"marks":    {"spray", 50 * engine.Microsecond, themes.Faint, oneOf("█")},
		"drops":    {"lossy", 200 * engine.Microsecond, themes.Faint, oneOf("█")},
		"ber":      {"hot-cable", 150 * engine.Microsecond, themes.Dim, chart.IsDots},
		"timeline": {"ping-pong", 8 * engine.Microsecond, functionRole("MPI_Recv"), oneOf(string(earlierSpell))},
	} {
		s := example(t, c.example)
		begun, o := frameOf(s, c.until/20, math.MaxInt), Options{Horizon: c.until}
		if without := draw(t, name, 70, 14, begun, o); len(without.cells(c.role, c.is)) > 0 || strings.Contains(without.text, "before") && name != "ber" {
			t.Errorf("%s shows an earlier run that there is not:\n%s", name, without.text)
		}
		o.Earlier = tracesOf(frameOf(s, c.until, math.MaxInt))
		if with := draw(t, name, 70, 14, begun, o); len(with.cells(c.role, c.is)) < 5 || !strings.Contains(with.text, "before") {
			t.Errorf("%s lacks the earlier run:\n%s", name, with.text)
		}
	}
}

func TestAnEarlierColumnShowsAboveOrAcrossThePresentOne(t *testing.T) {
	g := chart.NewGrid(2, 4, look(t, "dark"))
	v := &view{area: g.Area()}
	v.column(g.Area().Sub(0, 0, 1, 4), 0.25, 0.75, themes.Warn)
	v.column(g.Area().Sub(1, 0, 1, 4), 1, 0.25, themes.Warn)
	_, shadow := g.Area().At(0, 1)
	if got, want := g.Plain(), " █\n██\n█⣀\n██"; strings.TrimSpace(got) != strings.TrimSpace(want) || shadow.Fg != themes.Faint {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestTheCursorLeavesLabelsWhole(t *testing.T) {
	f := frameOf(example(t, "deadlock"), engine.Never, math.MaxInt)
	for at := engine.Time(0); at < 200*engine.Microsecond; at += 3 * engine.Microsecond {
		draw(t, "queue", 60, 14, f, Options{Past: Past{Rewound: true, Cursor: at}}).find(t, "Kmax 1.6 MB")
	}
}

func TestTheCursorReadsTheRateThatIsAllowedThere(t *testing.T) {
	s := example(t, "lecture-dcqcn")
	whole := frameOf(s, 300*engine.Microsecond, math.MaxInt)
	cut := whole.Stages[slices.IndexFunc(whole.Stages, func(s fabric.Stage) bool { return s.Flow == 0 && s.Label == "cut" })].At
	for at, want := range map[engine.Time]string{cut - engine.Nanosecond: "allowed 100 ", cut + engine.Nanosecond: "allowed 50 "} {
		f := frameOf(s, at, math.MaxInt).WithTraces(tracesOf(whole))
		draw(t, "stages", 80, 14, f, Options{Past: Past{Rewound: true, Cursor: at}}).find(t, want)
	}
}
