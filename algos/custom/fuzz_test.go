package custom

import (
	"errors"
	"os"
	"testing"

	"github.com/fabriclab/fabriclab/engine/setting"
)

func FuzzModule(f *testing.F) {
	module, err := os.ReadFile("examples/template.wasm")
	if err != nil {
		f.Fatal(err)
	}
	const head = "\x00asm\x01\x00\x00\x00"
	f.Add(module)
	f.Add([]byte(head + "\x0a\xff\xff\xff\xff\x0f"))                         // a section that claims 4 GB
	f.Add([]byte(head + "\x01\x05\xff\xff\xff\xff\x0f"))                     // four billion types
	f.Add([]byte(head + "\x0a\x0a\x01\x08\x01\xff\xff\xff\xff\x0f\x7f\x0b")) // four billion locals
	f.Fuzz(func(t *testing.T, data []byte) {
		if file, err := Compile("f.wasm", data, nil); err == nil && len(file.Algorithms) == 0 {
			t.Error("it loads, with no algorithm")
		}
	})
}

// FuzzCondition reads what is typed at the debugger's prompt.
func FuzzCondition(f *testing.F) {
	for _, seed := range []string{"rate < 1e9 and cnp", "not (rate // 0) % cnp", "min(rate, -cnp) if 1 else [1][2]", "rate\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		holds, err := Condition(text, []string{"rate", "cnp"})
		if _, placed := errors.AsType[*setting.Error](err); err != nil && !placed {
			t.Errorf("the error is %q", err)
		} else if err == nil {
			holds([]float64{5e8, 0}) // either answer will do, but no panic
		}
	})
}
