package fabric

import (
	"fmt"
	"testing"
)

// A fabric reads ahead from 2,048 ports. Hosts that send nothing take a star past
// that and change nothing else, so the flows must fare the same.
func TestReadingAheadChangesNoResult(t *testing.T) {
	t.Parallel()
	const text = `
topology = { kind = "star", delay = "20us" }
switch = { pfc = false, buffer = "1GB", ecn = { kmin = "5KB", kmax = "50KB" } }
flows = [
  { from = "h1..h8", to = "h0", size = "300KB" },
  { from = "h0", to = "h1..h8", size = "50KB", priority = 1 },
  { from = "h10..h320", to = "h9", size = "20KB" },
]`
	for _, algo := range [...]string{"dcqcn", "nscc"} {
		flows := func(hosts int) string {
			f := build(t, text, "cc.algo="+algo, fmt.Sprint("topology.hosts=", hosts))
			finish(t, f)
			return encode(t, &Report{Flows: f.Report().Flows})
		}
		if flows(321) != flows(1100) {
			t.Errorf("under %s the flows differ", algo)
		}
	}
}
