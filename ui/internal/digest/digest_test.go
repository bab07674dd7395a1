package digest

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/fabric/scenario"
	"github.com/fabriclab/fabriclab/ui/internal/figure"
)

// incast has two senders at line rate into one port, which marks every packet that waits.
func incast(t *testing.T, set ...scenario.Setting) Run {
	t.Helper()
	return run(t, `topology = { kind = "star", hosts = 3 }
cc.algo = "none"
switch.ecn = { kmin = 0, kmax = 0 }
flows = [{ from = "h1", to = "h0", size = "100KB" }, { from = "h2", to = "h0", size = "300KB" }]`, set...)
}

func run(t *testing.T, text string, set ...scenario.Setting) Run {
	t.Helper()
	s, err := scenario.Parse("", text, set...)
	if err != nil {
		t.Fatal(err)
	}
	f := fabric.New(s)
	f.Record(engine.Millisecond)
	if err := f.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	return Run{Fabric: f, Report: f.Report()}
}

func TestFiguresAndPlotsAgreeWithTheReport(t *testing.T) {
	whole, cut := incast(t), incast(t, scenario.Setting{Key: "duration", Value: "30us"})
	var table Table
	table.Add(Figures(whole.Report))
	table.Add(Figures(cut.Report))
	// The port sends 400 packets of 86.56 ns without a gap, while 100 pile up.
	for key, want := range map[string]float64{"fct_max_us": 400*86.56e-9 + 4.1e-6, "queue_max_bytes": 108_200, "finished": 2, "goodput_bps": 82.6e9} {
		if got := table.At(0, table.Column(key)); !(math.Abs(got/want-1) < 0.011) {
			t.Errorf("%s is %v, want %v", key, got, want)
		}
	}
	if table.At(1, table.Column("finished")) != 1 || !math.IsNaN(table.At(1, table.Column("fct_mean_us"))) {
		t.Error("a run with an unfinished flow has a mean time")
	}

	top := func(r Run, name string) float64 {
		plots := Plots(r)
		s := plots[slices.IndexFunc(plots, func(p figure.Plot) bool { return p.Name == name })].Series[0]
		return slices.Max(slices.Concat(s.Y, s.High))
	}
	if got, want := top(whole, "marks"), float64(whole.Report.Totals.ECNMarks); got != want {
		t.Errorf("the marks add up to %v, want %v", got, want)
	}
	if got, want := top(whole, "queue"), table.At(0, table.Column("queue_max_bytes")); got != want {
		t.Errorf("the queue peaks at %v, want %v", got, want)
	}
}

func TestEveryPanelOfAJobHasAPlot(t *testing.T) {
	r := run(t, `topology = { kind = "star", hosts = 2 }
mpi.program = "0 compute 100us\n0 send 1 5KB\n1 recv 0 5KB\n1 send 0 1KB\n0 recv 1 1KB"`)
	plots := map[string]figure.Plot{}
	for name := range strings.FieldsSeq("timeline functions rank ranks waits messages packets protocols matrix energy cpu jobs pool memory") {
		drawn := Panels(r, []string{name}, nil, nil)
		if len(drawn) != 1 {
			t.Fatalf("%s has %d plots", name, len(drawn))
		}
		plots[name] = drawn[0]
	}
	if p := plots["matrix"]; p.Y.Names[1] != "0" || p.Heat.Rows[1][1].Value != 5000 || p.Heat.Rows[0][0].Value != 1000 {
		t.Errorf("the matrix has rows %v: %v", p.Y.Names, p.Heat.Rows)
	}
	// Only rank 0 works, in the top lane, which is 0.8 high.
	work, seconds := plots["timeline"].Series[0], 0.0
	for k := range work.X {
		seconds += (work.Until[k] - work.X[k]) * (work.High[k] - work.Low[k]) / 0.8
	}
	if math.Abs(seconds/100e-6-1) > 0.001 || slices.Min(work.Low) < 0.5 {
		t.Errorf("the timeline has %v s of work, from a height of %v", seconds, slices.Min(work.Low))
	}
}

func TestAFlowsLineHasAnAliasForFontsThatLackItsName(t *testing.T) {
	s := flowPlot([]Run{incast(t, scenario.Setting{Key: "flows.1.name", Value: "流量"})}).Series[1]
	if s.Name != "流量 h2" || s.Alias != "flow 1 (h2 → h0)" {
		t.Errorf("the line is %q, or %q", s.Name, s.Alias)
	}
}
