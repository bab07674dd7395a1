package sweep

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/fabriclab/fabriclab/fabric/scenario"
)

func FuzzAxis(f *testing.F) {
	s, err := scenario.Parse("lossy.toml", lossy)
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{
		"seed=3..1, 7", `flows.0.from="h0,h1",`, "switch.ecn.kmin=1..1TB:5log", "x=-1e308..1e308:3", "x=1e-320..1e308:3log", "x=1..1:3log",
		"duration=1ps..2000h:4", "seed=0..9223372036854775807", "seed=1..9:0", "link.phy.loss=0dB..1dB:7",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		a, err := ParseAxis(text, s)
		if err == nil && (len(a.Values) == 0 || len(a.Values) > MaxRuns || a.At != nil && len(a.At) != len(a.Values)) {
			t.Errorf("it gives %+v", a)
		}
	})
}

func FuzzShard(f *testing.F) {
	for _, seed := range []string{"0/1", " 3 / 4", "-1/2", "9223372036854775806/9223372036854775807"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := ParseShard(text); err == nil {
			if from, to := s.Span(MaxRuns); from < 0 || from > to || to > MaxRuns {
				t.Errorf("%q spans %d to %d", text, from, to)
			}
		}
	})
}

// FuzzFolder changes the plan and the journal of a sweep that has run.
func FuzzFolder(f *testing.F) {
	dir := f.TempDir()
	paths := [...]string{filepath.Join(dir, planFile), filepath.Join(dir, journalDir, "shard-0-of-1.jsonl")}
	p := plan(f, "nic.mtu=500,1000", "seed=1,2")
	p.Metrics = []string{"drops", "drops > 0"}
	folder, err := create(dir, p, Goal{Objective: "drops", Where: p.Metrics[1:]})
	check(f, err)
	lines(f, folder, Whole())
	manifest, err := os.ReadFile(paths[0])
	check(f, err)
	journal, err := os.ReadFile(paths[1])
	check(f, err)
	f.Add(manifest, journal)
	f.Add(manifest, []byte(`{"format":1,"plan":"`+folder.planID+`","run":1}`+"\n"+`{"format":1,"plan":"`+folder.planID+`","run":3,"figures":[{}]}`+"\n"))
	f.Add([]byte(`{"format":1,"plan":{"axes":[{"key":"a","values":["1"],"kind":200}],"sample":-1},"goal":{"objective":"x","where":["y"]}}`), []byte{})
	f.Fuzz(func(t *testing.T, manifest, journal []byte) {
		check(t, os.WriteFile(paths[0], manifest, 0o600))
		check(t, os.WriteFile(paths[1], journal, 0o600))
		folder, err := Open(dir)
		if err != nil {
			return
		}
		_, _ = folder.Results(Whole()) // an error will do, but no panic
		_ = folder.WriteLine(io.Discard, 0)
	})
}
