package live

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric/scenario"
)

const kmin, kmax = "switch.ecn.kmin", "switch.ecn.kmax"

func kilobytes(n engine.Bytes) setting.Value { return setting.Size(n * engine.KB) }

// file is a scenario on disk with its source.
type file struct {
	*testing.T
	path   string
	source Source
}

func newFile(t *testing.T, set ...scenario.Setting) *file {
	f := &file{T: t, path: filepath.Join(t.TempDir(), "mine.toml")}
	f.write(incast)
	f.become(Open(f.path, set))
	return f
}

func (f *file) write(text string) {
	f.Helper()
	if err := os.WriteFile(f.path, []byte(text), 0o644); err != nil {
		f.Fatal(err)
	}
}

func (f *file) become(next Source, err error) {
	f.Helper()
	if f.source = next; err != nil {
		f.Fatal(err)
	}
}

func (f *file) runs(key, want string) {
	f.Helper()
	if _, v, _ := f.source.Scenario().Lookup(key); v.String() != want {
		f.Fatalf("%s = %v, want %s", key, v, want)
	}
}

func (f *file) holds(want string) {
	f.Helper()
	if got, _ := os.ReadFile(f.path); string(got) != want {
		f.Fatalf("the file holds\n%s\nwant\n%s", got, want)
	}
}

func TestABrokenFileLeavesTheLastGoodVersion(t *testing.T) {
	f := newFile(t)
	f.write(strings.Replace(incast, `"40KB"`, `"40 kg"`, 1))
	next, err := f.source.Reload()
	var fault *setting.Error
	if !errors.As(err, &fault) || fault.Line != 7 {
		t.Fatalf("error = %v, want one at line 7", err)
	}
	f.source = next
	f.runs(kmin, "40KB")
	f.write(strings.Replace(incast, "40KB", "30KB", 1))
	f.become(f.source.Reload())
	f.runs(kmin, "30KB")
}

func TestKnobsAreTemporaryUntilSaved(t *testing.T) {
	f := newFile(t)
	f.become(f.source.Turn(kmin, kilobytes(10)))
	f.runs(kmin, "10KB")
	f.holds(incast)

	f.become(f.source.Save())
	f.holds(strings.Replace(incast, "40KB", "10KB", 1))
	if knobs := f.source.Unsaved(); len(knobs) > 0 {
		t.Errorf("unsaved: %v", knobs)
	}

	f.become(f.source.Restore())
	f.runs(kmin, "40KB")
	f.become(f.source.Save())
	f.holds(incast)
}

func TestASaveTakesOverOnlyTheKeysThatItChanges(t *testing.T) {
	f := newFile(t, scenario.Setting{Key: kmin, Value: "10KB"})
	f.become(f.source.Turn(kmax, kilobytes(300)))
	f.write(strings.Replace(incast, "40KB", "50KB", 1))
	f.become(f.source.Reload())
	f.runs(kmin, "50KB")
	f.runs(kmax, "300KB")
}

func TestKnobsGiveWayToAFileThatCannotBearThem(t *testing.T) {
	f := newFile(t, scenario.Setting{Key: kmin, Value: "150KB"})
	f.write(strings.Replace(incast, "200KB", "100KB", 1))
	f.become(f.source.Reload())
	f.runs(kmin, "40KB")
}

func TestAStrictKnobPatchesTheFileAsItNowIs(t *testing.T) {
	f := newFile(t)
	plain := func(file, text string) (*scenario.Scenario, error) { return scenario.Parse(file, text) }
	f.become(OpenStrict(f.path, plain, f.source.Scenario()).Reload())
	edited := strings.ReplaceAll(incast+"# just typed\n", "\n", "\r\n")
	f.write(edited)
	f.become(f.source.Turn(kmin, kilobytes(10)))
	edited = strings.Replace(edited, "40KB", "10KB", 1)
	f.holds(edited)

	if _, err := f.source.Turn(kmin, kilobytes(900)); err == nil {
		t.Error("kmin went past kmax")
	}
	f.holds(edited)
}

func TestAnExampleIsCopiedAndNothingOverwritten(t *testing.T) {
	t.Chdir(t.TempDir())
	f := &file{T: t, path: "incast.toml"}
	f.write("hers")
	f.become(Open("incast", nil))
	f.become(f.source.Turn(kmin, kilobytes(123)))
	f.become(f.source.Save())
	f.holds("hers")
	if got := f.source.Files(); len(got) != 1 || got[0] != "incast-2.toml" {
		t.Fatalf("watching %v", got)
	}
	f.become(Open("incast-2.toml", nil))
	f.runs(kmin, "123KB")
}

func TestASourceWarnsOfASettingThatAnEditUndoes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "brief.toml")
	if err := os.WriteFile(path, []byte(brief()), 0o644); err != nil {
		t.Fatal(err)
	}
	s, err := Open(path, []scenario.Setting{{Key: "switch.ecn.pmax", Value: "0.1"}})
	if err != nil {
		t.Fatal(err)
	}
	if got := s.Warnings(); len(got) != 1 || got[0] != "--set: an edit during the run sets switch.ecn.pmax to 0.5 at 30 µs" {
		t.Errorf("the warnings are %q", got)
	}
}
