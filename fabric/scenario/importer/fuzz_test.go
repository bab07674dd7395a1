package importer

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/fabriclab/fabriclab/engine/setting"
)

// fuzzImport checks that any contents of one file give an error with a fix, or a scenario, which the importer has loaded.
func fuzzImport(f *testing.F, name string, seeds ...string) {
	f.Helper()
	for _, seed := range seeds {
		f.Add(seed)
	}
	all := hpccFiles()
	all[name] = ""
	dir := all.save(f)
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		result, err := all.importFrom(dir)
		if fault, ok := errors.AsType[*setting.Error](err); ok && fault.Fix != "" {
			return
		}
		if err != nil {
			t.Errorf("%v\n%s", err, result.Text)
		}
	})
}

func FuzzMatrix(f *testing.F) {
	const head = "Nodes 16\nConnections 2\nTriggers 1\n"
	fuzzImport(f, "m.cm", matrixText, "Nodes 1000000000\nConnections 1000000000\n", "Nodes 2\nConnections 1\n0->0 start 1e300 size 0\n",
		head+"0->1 id 1 start 0 size 9 send_done_trigger 1\n1->2 id 2 trigger 1 size 9\ntrigger id 1 oneshot\n",
		head+"0->1 id 1 trigger 1 size 9 recv_done_trigger 1\n1->2 id 1 trigger 1 size 9 prio 9\ntrigger id 1 barrier count 0\n")
}

func FuzzHPCCConfig(f *testing.F) {
	all := hpccFiles()["config.txt"]
	fuzzImport(f, "config.txt", all, all+"KMIN_MAP 1000000000\n", all+"LINK_DOWN 1 0 2\nSIMULATOR_STOP_TIME 1e300\n", "CC_MODE 3\n"+all[len("CC_MODE 1\n"):]+"U_TARGET 0\n")
}

func FuzzHPCCTopology(f *testing.F) {
	fuzzImport(f, "topology.txt", hpccFiles()["topology.txt"], "1000000 0 1000000000\n", "7 1 3\n0\n4 4 1Gbps 0s 1\n5 0 1bps 1s 2\n6 0 1Gbps 0s 0\n",
		"7 0 3\n\n4 5 1Gbps 0s 0\n5 6 1Gbps 0s 0\n4 6 1Gbps 0s 0\n")
}

func FuzzHPCCFlows(f *testing.F) {
	fuzzImport(f, "flow.txt", hpccFiles()["flow.txt"], "1000000000\n", "0\n", "2\n4 4 9 0 0 -1\n0 6 3 100 1e30 1e30\n")
}
