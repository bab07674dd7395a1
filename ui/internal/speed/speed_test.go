package speed

import (
	"path/filepath"
	"testing"

	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/fabric/scenario"
	"github.com/fabriclab/fabriclab/fabric/scenario/importer"
)

func prepared(tb testing.TB, c Case) (work, string) {
	dir := tb.TempDir()
	w, err := c.prepare(dir)
	if err != nil {
		tb.Fatal(err)
	}
	return w, filepath.Join(dir, scenarioFile)
}

func finish(tb testing.TB, path string) *fabric.Fabric {
	s, err := scenario.Load(path)
	if err != nil {
		tb.Fatal(err)
	}
	f := fabric.New(s)
	if err := f.Run(tb.Context()); err != nil {
		tb.Fatal(err)
	}
	return f
}

func TestCountsTheHopsThatHTSimMakes(t *testing.T) {
	want := map[string]work{"incast16": {16, 2_359_296}, "perm128": {128, 1_121_280}, "perm1024": {1024, 767_232}}
	for _, c := range Cases() {
		got, path := prepared(t, c)
		if got != want[c.Name] {
			t.Errorf("%s is %+v, want %+v", c.Name, got, want[c.Name])
		}
		if c.Name == "perm128" && c.Transport == importer.RoCE {
			if made := finish(t, path).Totals().DataHops; made != got.hops {
				t.Errorf("the model made %d hops, and the count is %d", made, got.hops)
			}
		}
	}
}

// BenchmarkCases loads, builds, runs and reports each case in this process, for
// profiling. The last adds the pacing and the timers that the others lack.
func BenchmarkCases(b *testing.B) {
	for _, c := range Cases() {
		b.Run(c.Name+"/"+string(c.Transport), func(b *testing.B) {
			w, path := prepared(b, c)
			var f *fabric.Fabric
			for b.Loop() {
				f = finish(b, path)
				f.Report()
			}
			b.ReportMetric(float64(w.hops)*float64(b.N)/b.Elapsed().Seconds()/1e6, "Mhops/s")
			b.ReportMetric(float64(f.Events())/float64(w.hops), "events/hop")
		})
	}
	b.Run("dcqcn", func(b *testing.B) {
		for b.Loop() {
			finish(b, "incast").Report()
		}
	})
}
