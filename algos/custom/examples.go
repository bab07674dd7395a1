package custom

import (
	"embed"
	"path"
	"slices"
	"strings"

	"github.com/fabriclab/fabriclab/algos/internal/firmware"
	"github.com/fabriclab/fabriclab/engine/setting"
)

// Each C example has its module beside it, so that it runs without clang.
//
//go:generate go run ../.. algo build examples/dcqcn.c
//go:generate go run ../.. algo build examples/rtt.c
//go:generate go run ../.. algo build examples/template.c
//go:embed examples
var exampleFiles embed.FS

// ExamplePrefix marks an example where a file's name is expected, as in "example:rtt.star".
const ExamplePrefix = "example:"

// exampleNames lists the names of the example controllers, such as "rtt.star".
func exampleNames() []string {
	var names []string
	files, _ := exampleFiles.ReadDir("examples") // embedded, so it cannot fail
	for _, f := range files {
		if path.Ext(f.Name()) != Compiled {
			names = append(names, f.Name())
		}
	}
	return names
}

// ExampleText returns the source of an example.
func ExampleText(name string) (string, error) {
	if name = strings.ToLower(name); !slices.Contains(exampleNames(), name) {
		return "", &setting.Error{Cause: "there is no example controller " + setting.Quote(name), Fix: setting.Instead(name, exampleNames())}
	}
	data, err := exampleFiles.ReadFile("examples/" + name)
	return string(data), err
}

// Example returns an example, compiled. None needs clang.
func Example(name string) (*File, error) {
	text, err := ExampleText(name)
	if err != nil {
		return nil, err
	}
	name = strings.ToLower(name)
	base, isC := strings.CutSuffix(name, C)
	if !isC {
		return Compile(name, []byte(text), nil)
	}
	module, err := exampleFiles.ReadFile("examples/" + base + Compiled)
	if err != nil {
		return nil, err
	}
	return load(module, firmware.Source{File: name, Texts: map[string]string{name: text}})
}
