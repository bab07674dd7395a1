package scenario

import (
	"embed"
	"strings"
)

//go:embed examples/*.toml
var exampleFiles embed.FS

// Example is a scenario that comes with the program. Its Text opens with a line of comment that sums it up.
type Example struct{ Name, Text string }

// ExampleNames lists the examples.
func ExampleNames() []string {
	files, _ := exampleFiles.ReadDir("examples") // embedded, so it cannot fail
	names := make([]string, len(files))
	for i, f := range files {
		names[i] = strings.TrimSuffix(f.Name(), ".toml")
	}
	return names
}

// FindExample returns the example of that name, in any letter case.
func FindExample(name string) (Example, bool) {
	name = strings.ToLower(name)
	text, err := exampleFiles.ReadFile("examples/" + name + ".toml")
	if err != nil {
		return Example{}, false
	}
	return Example{name, string(text)}, true
}
