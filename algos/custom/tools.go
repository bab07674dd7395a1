package custom

import (
	"github.com/fabriclab/fabriclab/algos/internal/firmware"
	"github.com/fabriclab/fabriclab/algos/internal/script"
)

// ErrNoCompiler is wrapped by the errors of Compile and CheckCompiler if clang or lld is missing.
var ErrNoCompiler = firmware.ErrNoCompiler

// CheckCompiler returns nil if C can be compiled here, and otherwise says what to install.
func CheckCompiler() error { return firmware.Available() }

// EditorFiles returns, by name, the files that let clangd read C in their folder as Compile does.
func EditorFiles() map[string]string {
	return map[string]string{"ucc.h": firmware.Header(), "compile_flags.txt": firmware.EditorFlags()}
}

// Condition compiles a test in the language of scripts, such as "rate < 1e9 and
// cnp", in which the given names are numbers. holds takes their values in that
// order, and is not safe for concurrent use. Errors are *setting.Error.
func Condition(text string, names []string) (holds func(values []float64) bool, err error) {
	c, err := script.NewCondition(text, names)
	if err != nil {
		return nil, err
	}
	return c.Holds, nil
}
