package live

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/engine/textfile"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/fabric/scenario"
	"github.com/fabriclab/fabriclab/ui/internal/explain"
)

// Source is the last good version of a scenario, with what it was made from.
// It never changes: each method returns the next version, or an error and the
// same one.
//
// A source from Open has knobs: settings that lie over its file until they are
// saved. One from OpenStrict has none, because a turn goes straight to the file.
type Source struct {
	name     string // the file's path or the example's name
	example  bool
	text     string
	scenario *scenario.Scenario
	knobs    []scenario.Setting
	strict   func(file, text string) (*scenario.Scenario, error)
	opening  *scenario.Scenario
	// tape is the recording, if the source is one.
	tape fabric.Tape
	// overruled warns of the opening settings that its edits undo.
	overruled []string
}

// Open reads a recording, a file or, if there is none of that name, an embedded example.
// The settings become its first knobs.
func Open(pathOrExample string, set []scenario.Setting) (Source, error) {
	tape, err := fabric.Open(pathOrExample, set...)
	if err != nil {
		return Source{}, err
	}
	s := Source{name: pathOrExample, scenario: tape.Scenario(), opening: tape.Scenario(), knobs: set}
	for _, o := range explain.Overrulings(tape, set, engine.Never) {
		s.overruled = append(s.overruled, "--set: "+o.String())
	}
	if scenario.IsRecording(pathOrExample) {
		s.tape, s.knobs = tape, nil
		return s, nil
	}
	s.text, err = textfile.Read(pathOrExample)
	if example, ok := scenario.FindExample(pathOrExample); err != nil && ok {
		s.name, s.example, s.text, err = example.Name, true, example.Text, nil
	}
	return s, err
}

// OpenStrict returns a source whose only truth is the file at path, as parse
// reads it. It stands at fallback until a Reload succeeds.
func OpenStrict(path string, parse func(file, text string) (*scenario.Scenario, error), fallback *scenario.Scenario) Source {
	return Source{name: path, strict: parse, scenario: fallback, opening: fallback}
}

// Name returns the file's path, or the example's name.
func (s Source) Name() string { return s.name }

// Example reports whether the source is still an embedded example.
func (s Source) Example() bool { return s.example }

// Recording returns the recording that the source is, if it is one. That has no
// file to watch, edit or save to.
func (s Source) Recording() (fabric.Tape, bool) { return s.tape, s.tape.Scenario() != nil }

// Scenario returns the scenario to run.
func (s Source) Scenario() *scenario.Scenario { return s.scenario }

// Warnings adds to the scenario's those about the settings that it was opened with, until it changes.
func (s Source) Warnings() []string {
	if s.scenario != s.opening {
		return s.scenario.Warnings()
	}
	return slices.Concat(s.overruled, s.scenario.Warnings())
}

// Text returns what the file held.
func (s Source) Text() string { return s.text }

// Unsaved returns the knobs that lie over the file.
func (s Source) Unsaved() []scenario.Setting { return slices.Clone(s.knobs) }

// Files lists the files to watch.
func (s Source) Files() []string {
	if _, is := s.Recording(); is {
		return nil
	}
	if s.example {
		return s.scenario.Files()
	}
	return append([]string{s.name}, s.scenario.Files()...)
}

// Reload reads the file again. A key that changed in the file takes over from
// its knob, and the other knobs stay unless the new file cannot bear them.
func (s Source) Reload() (Source, error) {
	text, err := s.read()
	if err != nil {
		return s, err
	}
	knobs := untouched(s.knobs, s.text, text)
	next, err := s.with(text, knobs)
	if err != nil && len(knobs) > 0 && text != s.text { // or the fault lies in a file that a knob names
		return s.with(text, nil)
	}
	return next, err
}

// Turn changes one setting: in the file if the source is strict, and otherwise
// as a knob. An unset value means the default. Nothing is written unless the
// result is sound.
func (s Source) Turn(key string, v setting.Value) (Source, error) {
	turn := scenario.Setting{Key: key, Value: v.String()}
	if s.strict != nil {
		return s.write([]scenario.Setting{turn})
	}
	turned, err := s.scenario.With(turn)
	if err != nil {
		return s, err
	}
	s.knobs = slices.DeleteFunc(s.Unsaved(), func(k scenario.Setting) bool { return strings.EqualFold(k.Key, key) })
	s.scenario, s.knobs = turned, append(s.knobs, turn)
	return s, nil
}

// Save writes the knobs to the file, or to a local copy of an example.
func (s Source) Save() (Source, error) {
	local, err := s.Localise()
	if err != nil {
		return s, err
	}
	return local.write(s.knobs)
}

// Restore turns the knobs so that the scenario is as it was opened.
func (s Source) Restore() (Source, error) {
	if _, is := s.Recording(); is {
		s.scenario, s.knobs = s.opening, nil
		return s, nil
	}
	var knobs []scenario.Setting
	plain, err := s.with(s.text, nil)
	if err != nil {
		knobs = s.knobs // the file is sound only under its opening settings
	} else {
		for _, change := range scenario.Diff(plain.scenario, s.opening) {
			knobs = append(knobs, scenario.Setting{Key: change.Key, Value: change.Value})
		}
	}
	if len(s.opening.Files()) > 0 { // which may have been saved since
		return s.with(s.text, knobs)
	}
	s.scenario, s.knobs = s.opening, knobs
	return s, nil
}

// Localise copies an example to a new file in the current folder, which then
// is the source. It never overwrites.
func (s Source) Localise() (Source, error) {
	if !s.example {
		return s, nil
	}
	path, err := create(s.name, ".toml", []byte(s.text))
	if err == nil {
		s.name, s.example = path, false
	}
	return s, err
}

// SaveRecording writes a recording to a new file in the current folder, named
// after the source, and returns its path.
func (s Source) SaveRecording(tape fabric.Tape) (string, error) {
	data, err := tape.Encode()
	if err != nil {
		return "", err
	}
	return create(strings.TrimSuffix(filepath.Base(s.name), filepath.Ext(s.name)), scenario.RecordingExt, data)
}

// create writes the first of name.ext, name-2.ext and so on that does not exist.
func create(name, ext string, data []byte) (string, error) {
	for n := 1; ; n++ {
		path := name + ext
		if n > 1 {
			path = fmt.Sprintf("%s-%d%s", name, n, ext)
		}
		if err := textfile.Create(path, data); !errors.Is(err, fs.ErrExist) {
			return path, err
		}
	}
}

func (s Source) read() (string, error) {
	if s.example {
		return s.text, nil
	}
	text, err := textfile.Read(s.name)
	if errors.Is(err, fs.ErrNotExist) {
		err = &setting.Error{Pos: setting.Pos{File: s.name}, Cause: "the file is gone", Fix: "save it again"}
	}
	return text, err
}

func (s Source) with(text string, knobs []scenario.Setting) (Source, error) {
	var parsed *scenario.Scenario
	var err error
	if s.strict != nil {
		parsed, err = s.strict(s.name, text)
	} else {
		parsed, err = scenario.Parse(s.name, text, knobs...)
	}
	if err == nil {
		s.text, s.knobs, s.scenario = text, knobs, parsed
	}
	return s, err
}

// write patches the file as it now is, so that no edit made meanwhile is lost.
func (s Source) write(set []scenario.Setting) (Source, error) {
	text, err := s.read()
	if err != nil {
		return s, err
	}
	for _, one := range set {
		value, err := s.valueOf(one)
		if err != nil {
			return s, err
		}
		if text, err = textfile.Patch(text, one.Key, value); err != nil {
			return s, err
		}
	}
	next, err := s.with(text, nil)
	if err != nil {
		return s, err
	}
	if err := textfile.Save(s.name, []byte(text)); err != nil {
		return s, err
	}
	return next, nil
}

func (s Source) valueOf(one scenario.Setting) (setting.Value, error) {
	if one.Value == "" {
		return setting.Value{}, nil
	}
	if decl, _, ok := s.scenario.Lookup(one.Key); ok {
		return decl.Parse(one.Value)
	}
	return setting.Text(one.Value), nil
}

// untouched returns the knobs whose keys read the same in both texts.
func untouched(knobs []scenario.Setting, before, after string) []scenario.Setting {
	if len(knobs) == 0 {
		return nil
	}
	was, is := values(before), values(after)
	return slices.DeleteFunc(slices.Clone(knobs), func(k scenario.Setting) bool {
		key := strings.ToLower(k.Key)
		return was[key] != is[key]
	})
}

func values(text string) map[string]string {
	entries, _ := textfile.Entries("", text) // parsing will report a broken file
	byKey := make(map[string]string, len(entries))
	for _, entry := range entries {
		byKey[strings.ToLower(entry.Key)] = entry.Text
	}
	return byKey
}
