package fabric

import (
	"crypto/sha256"
	"testing"

	"github.com/fabriclab/fabriclab/fabric/scenario"
)

// TestReportsRepeat also logs a hash of each report, so that builds for
// different processors can be compared.
func TestReportsRepeat(t *testing.T) {
	t.Parallel()
	check := func(name string, s *scenario.Scenario) {
		report := func() string {
			f := New(s)
			f.Advance(horizon, 300_000)
			return encode(t, f.Report())
		}
		first := report()
		if !testing.Short() && report() != first {
			t.Errorf("%s: two runs differ", name)
		}
		t.Logf("sha256 %x %s", sha256.Sum256([]byte(first)), name)
	}
	for _, algo := range algorithmNames() {
		check(algo, build(t, incast(6, "3MB"), "cc.algo="+algo, "switch.ecn.kmin=20KB", "link.loss_rate=0.001", "nic.recovery=selective").Scenario())
	}
	for _, name := range scenario.ExampleNames() {
		s, err := scenario.Load(name)
		if err != nil {
			t.Fatal(err)
		}
		check(name, s)
	}
}
