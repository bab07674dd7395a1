// Package custom reads what a user gives a programmable NIC: a controller in
// any of its three forms, and parameter words. It also holds the examples.
package custom

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/fabriclab/fabriclab/algos"
	"github.com/fabriclab/fabriclab/algos/internal/firmware"
	"github.com/fabriclab/fabriclab/algos/internal/script"
	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/engine/textfile"
)

// File is a compiled controller file. It never changes.
type File struct {
	// Algorithms has at least one, in the order of the source.
	Algorithms []*algos.Algorithm
	// Includes lists the other files that it was made from, by their paths from its folder.
	Includes []string
	// Parts holds all that Restore needs, by paths from its folder: the file, its
	// includes and, for C, the module under the name of the file and Compiled.
	Parts map[string][]byte
}

// The endings of controller files.
const (
	Script   = ".star"
	C        = ".c"
	Compiled = ".wasm"
)

// Language returns the ending of a controller's file, or says that it has none of the three.
func Language(file string) (string, error) {
	ext := strings.ToLower(filepath.Ext(file))
	if ext != Script && ext != C && ext != Compiled {
		return "", &setting.Error{Pos: setting.Pos{File: file}, Cause: "this is not named as a controller is", Fix: "end the name with .star for a script, .c for C or .wasm for a module"}
	}
	return ext, nil
}

// Compile makes the algorithms of a file from its contents. C may include
// files from dir. Errors are, or wrap, *setting.Error.
func Compile(file string, data []byte, dir fs.FS) (*File, error) {
	f, err := compile(file, data, dir)
	if err == nil {
		f.Parts[filepath.Base(file)] = data
	}
	return f, err
}

// Restore makes a file again from its Parts, with no need of clang.
func Restore(file string, parts map[string][]byte) (*File, error) {
	base := filepath.Base(file)
	if language, _ := Language(file); language != C {
		return Compile(file, parts[base], nil)
	}
	source := firmware.Source{File: file, Texts: map[string]string{}}
	for name, data := range parts {
		if name != base+Compiled {
			source.Texts[name], _ = textfile.Decode(data) // it replaces what it cannot read
		}
	}
	return load(parts[base+Compiled], source)
}

func compile(file string, data []byte, dir fs.FS) (*File, error) {
	language, err := Language(file)
	if err != nil {
		return nil, err
	}
	if language == Compiled {
		return load(data, firmware.Source{File: file})
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	if language == Script {
		a, err := script.Compile(file, text)
		return &File{Algorithms: []*algos.Algorithm{a}, Parts: map[string][]byte{}}, err
	}
	source := firmware.Gather(file, text, dir)
	module, err := firmware.Compile(source)
	if err != nil {
		return nil, err
	}
	return load(module, source)
}

func load(module []byte, source firmware.Source) (*File, error) {
	all, err := firmware.Load(module, source)
	includes := slices.DeleteFunc(slices.Sorted(maps.Keys(source.Texts)), func(name string) bool { return name == filepath.Base(source.File) })
	parts := map[string][]byte{}
	for name, text := range source.Texts {
		parts[name], parts[filepath.Base(source.File)+Compiled] = []byte(text), module
	}
	return &File{Algorithms: all, Includes: includes, Parts: parts}, err
}

const selectorPrefix = "user_cc_"

// Selector returns the name by which cc_algo selects a user's algorithm, such as "user_cc_6".
func Selector(a *algos.Algorithm) string { return selectorPrefix + strconv.Itoa(int(a.Program.ID)) }

// IsSelector reports whether a name in lower case has the form of a Selector.
func IsSelector(name string) bool {
	id, ok := strings.CutPrefix(name, selectorPrefix)
	_, err := strconv.ParseUint(id, 10, 8)
	return ok && err == nil
}

// Selectors lists those of the file's algorithms. A nil File has none.
func (f *File) Selectors() (names []string) {
	if f != nil {
		for _, a := range f.Algorithms {
			names = append(names, Selector(a))
		}
	}
	return names
}
