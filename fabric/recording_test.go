package fabric

import (
	"bytes"
	"compress/gzip"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fabriclab/fabriclab/algos/custom"
	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/scenario"
)

// desk is a folder of files, and a live run of the scenario among them.
type desk struct {
	*testing.T
	dir    string
	loaded *scenario.Scenario
	live   *Fabric
}

func (d *desk) check(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

// save writes files, given as name and text in turn, and reloads.
func (d *desk) save(files ...string) {
	d.Helper()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(d.dir, files[i])
		d.check(os.MkdirAll(filepath.Dir(path), 0o777))
		d.check(os.WriteFile(path, []byte(files[i+1]), 0o644))
	}
	next, err := scenario.Load(filepath.Join(d.dir, "lab", "mine.toml"), settings(d, "seed=7")...)
	d.check(err)
	if d.live == nil || d.live.Stopped() != Running {
		earlier := d.live
		d.live = New(next)
		d.live.Tolerate(earlier)
	} else {
		for _, change := range scenario.Diff(d.loaded, next) {
			d.check(d.live.Apply(change.Setting))
		}
	}
	d.loaded = next
	d.live.Advance(d.live.Now()+20*engine.Microsecond, math.MaxInt)
}

// replayElsewhere ends the run, and replays its recording once the files are gone.
func (d *desk) replayElsewhere() {
	d.Helper()
	want := encode(d, finish(d, d.live))
	d.check(os.RemoveAll(d.dir))
	d.Setenv("PATH", "")
	for range 2 { // the second time, a recording of the replay
		d.live = record(d, d.live, filepath.Join(d.TempDir(), "run.fabrec")).New()
		d.check(d.live.Run(d.Context()))
		if got := encode(d, d.live.Report()); got != want || d.live.Verdict() != Matches {
			d.Fatalf("verdict %v of the replay\n%s\nwant\n%s", d.live.Verdict(), got, want)
		}
	}
}

func share(of string) string { return "def init(qp):\n    qp.rate = qp.line_rate / " + of + "\n" }

func eventful(t *testing.T) *desk {
	d := &desk{T: t, dir: t.TempDir()}
	d.save("lab/mine.toml", "topology = {kind = 'star', hosts = 3}\ncc.file = '../mine.star'\nnic.controls = 'sys'\nflows = [{csv = 'flows.csv'}]\n",
		"mine.star", share("2"), "lab/flows.csv", "src,dst,size\nh1,h0,1MB\nh2,h0,1MB\n", "lab/sys/cc_algo", "")
	d.save("mine.star", share("3"))
	d.save("lab/sys/cc_algo", "dctcp")
	return d
}

func TestARecordingHoldsEveryVersionOfEveryFile(t *testing.T) {
	d := eventful(t)
	if n := len(d.live.Tape().Edits()); n != 2 {
		t.Fatalf("%d edits, want 2", n)
	}
	d.replayElsewhere()
}

func TestARecordingFallsBackToAnEarlierRunsController(t *testing.T) {
	d := &desk{T: t, dir: t.TempDir()}
	d.save("lab/mine.toml", "cc.file = 'mine.star'\n"+incast(2, "100KB"), "lab/mine.star", share("9"))
	finish(t, d.live)
	d.save("lab/mine.star", share("2")+"def on_ack(qp, ack):\n    qp.rate = 1 // (ack.bytes - 1000)\n")
	if faults := d.live.Frame(View{}).Faults; len(faults) == 0 || !strings.Contains(faults[0].Instead, "last good") {
		t.Fatalf("faults %+v", faults)
	}
	d.replayElsewhere()
}

func TestARecordingOfCNeedsNoCompiler(t *testing.T) {
	module, err := os.ReadFile("../algos/custom/examples/rtt.wasm")
	d := &desk{T: t, dir: t.TempDir()}
	d.check(err)
	name, text := "rtt.wasm", string(module)
	if custom.CheckCompiler() == nil {
		source, err := custom.ExampleText("rtt.c")
		d.check(err)
		name, text = "rtt.c", "#include \"more.h\"\n"+source
	}
	d.save("lab/mine.toml", "cc.file = '"+name+"'\n"+incast(2, "100KB"), "lab/"+name, text, "lab/more.h", "")
	d.replayElsewhere()
}

// The kept recording shows that files of format 1 go on opening. A change to
// the model may make its replay differ, but must not stop it.
const keptRecording = "testdata/format-1.fabrec"

func TestTheKeptRecordingOpens(t *testing.T) {
	if _, err := os.Stat(keptRecording); err != nil && os.Getenv("UPDATE") != "" {
		record(t, eventful(t).live, keptRecording)
	}
	tape, err := Open(keptRecording)
	if err != nil {
		t.Fatal(err)
	}
	f := tape.New()
	r := finish(t, f)
	if r.Totals.DeliveredBytes != 2_000_000 || r.Flows[0].Algo != "dctcp" || len(tape.Edits()) != 2 || f.Verdict() == Unchecked {
		t.Errorf("verdict %v, report %s", f.Verdict(), encode(t, r))
	}
}

func TestAlteredRecordings(t *testing.T) {
	d := eventful(t)
	packed, err := d.live.Recording().Encode()
	d.check(err)
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	d.check(err)
	text, err := io.ReadAll(unpacked)
	d.check(err)
	with := func(old, instead string) []byte {
		var out bytes.Buffer
		w := gzip.NewWriter(&out)
		_, err := w.Write(bytes.Replace(text, []byte(old), []byte(instead), 1))
		d.check(err)
		d.check(w.Close())
		return out.Bytes()
	}
	open := func(data []byte) (Tape, error) {
		path := filepath.Join(d.dir, "altered.FABREC")
		d.check(os.WriteFile(path, data, 0o644))
		return Open(path)
	}
	refused := func(data []byte, want string) {
		t.Helper()
		if _, err := open(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	const header = 10 // of gzip, which its checksum leaves out
	for i := header; i < len(packed); i += 29 {
		flipped := bytes.Clone(packed)
		flipped[i] ^= 0x55
		refused(flipped, "damaged")
		refused(packed[:i], "damaged")
	}
	refused(nil, "damaged")
	refused(with(`"ended"`, `"surprise"`), "damaged")
	refused(with(`"at_ps":`, `"at_ps":-`), "damaged")
	refused(with(`"format":1`, `"format":2,"surprise":[]`), "has format 2")
	refused(with("hosts = 3", "hosts = 1"), "cannot run what the recording holds")
	refused(with(`"flows.csv"`, `"other.csv"`), "cannot read")

	tape, err := open(with(`"at_ps":2`, `"at_ps":1`))
	d.check(err)
	f := tape.New()
	if finish(t, f); f.Verdict() != Differs {
		t.Errorf("an edit has moved, and the verdict is %v", f.Verdict())
	}
	if verdict, err := tape.Check(t.Context()); verdict != Differs || err != nil {
		t.Errorf("an edit has moved, and the check gives %v, %v", verdict, err)
	}
}
