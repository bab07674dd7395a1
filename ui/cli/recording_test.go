package cli

import (
	"bytes"
	"compress/gzip"
	"io"
	"math"
	"os"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric"
)

// record runs `record FILE SCENARIO [KEY=VALUE...]`, which records a scenario's
// first 50 µs, with any edit made at 20 µs. Negated, it stores a wrong hash.
func record(ts *testscript.TestScript, wrong bool, args []string) {
	tape, err := fabric.Open(ts.MkAbs(args[1]))
	ts.Check(err)
	set, err := parseSettings(args[2:])
	ts.Check(err)
	f := tape.New()
	if f.Advance(20*engine.Microsecond, math.MaxInt); len(set) > 0 {
		ts.Check(f.Apply(set...))
	}
	f.Advance(50*engine.Microsecond, math.MaxInt)
	data, err := f.Recording().Encode()
	ts.Check(err)
	if wrong {
		r, err := gzip.NewReader(bytes.NewReader(data))
		ts.Check(err)
		text, err := io.ReadAll(r)
		ts.Check(err)
		var file bytes.Buffer
		w := gzip.NewWriter(&file)
		_, err = w.Write(regexp.MustCompile(`[0-9a-f]{64}`).ReplaceAll(text, []byte(strings.Repeat("0", 64))))
		ts.Check(err)
		ts.Check(w.Close())
		data = file.Bytes()
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), data, 0o644))
}
