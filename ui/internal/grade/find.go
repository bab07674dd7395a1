package grade

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fabriclab/fabriclab/engine/textfile"
	"github.com/fabriclab/fabriclab/labs"
)

const howToSubmit = "; `fabriclab lab submit` makes the zip file to hand in"

var (
	errNotZip      = errors.New("it is neither a folder nor a zip file" + howToSubmit)
	errNoWorkspace = errors.New("it holds no workspace")
	errTooMuch     = errors.New("the zip file around it holds too much; unpack that, and grade the folder")
)

// entry is a file or folder at or below a path that the instructor named.
type entry struct {
	// parent is nil for that path itself, which is then the name.
	parent *entry
	name   string
	// submitters are those whom Gradescope says it is from.
	submitters Roster
	// once is true if a group needs only one report.
	once bool
	// shared is true if it is a class's or a section's, whatever its name.
	shared bool
	// kept is the entry itself, if it holds so many submissions that it stays open.
	kept *place
}

// trail lists the entries from the instructor's path down to e.
func (e *entry) trail() []*entry {
	if e == nil {
		return nil
	}
	return append(e.parent.trail(), e)
}

func (e *entry) path() string {
	if e.parent == nil {
		return e.name
	}
	return filepath.Join(e.parent.path(), e.name)
}

func (e *entry) open(o *opener) (place, error) {
	if e.kept != nil {
		return *e.kept, nil
	}
	if e.parent == nil {
		return o.openPath(e.name)
	}
	p, err := e.parent.open(o)
	if err != nil {
		return place{}, err
	}
	return o.enter(p, e.name)
}

// submission is a workspace, not yet open, or something that was handed in for one.
type submission struct {
	*entry
	// source is its path for people.
	source string
	// claimed is the ID that the workspace was made with.
	claimed string
	// problem is nil if it is a workspace.
	problem error
	report  *Report
}

func (s *submission) readable() bool { return s.problem == nil }

func unreadable(e *entry, problem error) []*submission {
	return []*submission{{entry: e, source: e.path(), problem: problem}}
}

// allowance bounds the work on a zip file of zip files. One within another gets a
// tenth of its allowance, so that no student can use up that of an export. A nil
// allowance, that of a folder on the disk, has no bound.
type allowance struct {
	outer       *allowance
	limit, used int64
}

func (a *allowance) inner() *allowance {
	if a == nil {
		return &allowance{limit: maxUnzipped}
	}
	return &allowance{outer: a, limit: a.limit / 10}
}

// spend reports whether there is room for one more zip file or workspace.
func (a *allowance) spend(size int64) bool {
	const least = 100_000 // so that their number is bounded too
	if size = min(max(size, least), maxZip); a == nil {
		return true
	}
	if a.used+size > a.limit || !a.outer.spend(size) {
		return false
	}
	a.used += size
	return true
}

// finder accounts for every file at a path: each is in a submission, or is one.
// They can be opened until it is closed.
type finder struct {
	opener
	course *labs.Course
	roster Roster
	names  directory
}

func (g Grader) finder() *finder {
	return &finder{course: g.Course, roster: g.Roster, names: newDirectory(g.Roster)}
}

// find lists the submissions in e, which open opens.
func (f *finder) find(e *entry, room *allowance, open func(*opener) (place, error)) []*submission {
	var o opener
	defer func() { o.close() }()
	p, err := open(&o)
	if err != nil {
		return unreadable(e, err)
	}
	if p.zipped {
		room = room.inner()
	}
	subs, err := f.within(e, p, room)
	if work := (guarded{p.FS, &notes{}}); f.course.Holds(work) {
		if !room.spend(0) {
			return unreadable(e, errTooMuch)
		}
		own := &submission{entry: e, source: e.path()}
		own.claimed, _ = f.course.Claim(work) // what is wrong is noted when it is graded
		subs = append([]*submission{own}, others(own, subs)...)
	} else if err != nil {
		return unreadable(e, err)
	} else if !slices.ContainsFunc(subs, f.standsAlone) {
		return unreadable(e, noWorkspace(subs))
	}
	if len(subs) == 1 && p.zipped && !isZip(subs[0].source) && subs[0].readable() { // the folders in it are only wrapping
		subs[0].source = e.path()
	}
	e.shared = f.isShared(e, subs)
	if len(subs) > maxEach { // and the rest are opened again, as a class can have more than the limit of open files
		e.kept, f.opened, o.opened = &p, append(f.opened, o.opened...), nil
		for _, note := range o.notes.texts {
			f.notes.add(e.path() + ": " + note)
		}
	}
	return subs
}

// within lists the submissions among the files and folders of p.
func (f *finder) within(e *entry, p place, room *allowance) (subs []*submission, _ error) {
	if len(e.trail()) > maxDepth+1 {
		return nil, fmt.Errorf("it lies more than %d folders or zip files deep", maxDepth)
	}
	files, err := fs.ReadDir(p.FS, ".")
	if err != nil {
		return nil, textfile.Cause(err)
	}
	var submitters map[string]Roster
	if i := slices.IndexFunc(files, func(file fs.DirEntry) bool { return file.Name() == exportFile }); i >= 0 && !slices.ContainsFunc(e.trail(), f.isUpload) {
		if submitters, err = f.roster.readExport(p); err != nil {
			f.notes.add(fmt.Sprintf("%s was not read, so each workspace's own ID is believed: %.200s", filepath.Join(e.path(), exportFile), err))
		}
		files = slices.Delete(files, i, i+1)
	}
	for _, file := range files {
		child := &entry{parent: e, name: file.Name(), submitters: submitters[file.Name()]}
		switch info, err := file.Info(); {
		case isClutter(child.name):
		case err != nil:
			subs = append(subs, unreadable(child, textfile.Cause(err))...)
		case !file.IsDir() && !isZip(child.name) && file.Type()&fs.ModeSymlink == 0:
			subs = append(subs, unreadable(child, errNotZip)...)
		case !file.IsDir() && !room.spend(info.Size()):
			subs = append(subs, unreadable(child, errTooMuch)...)
		default:
			subs = append(subs, f.find(child, room, func(o *opener) (place, error) { return o.enter(p, child.name) })...)
		}
	}
	return subs, nil
}

// isUpload reports whether a platform says which student e is from.
func (f *finder) isUpload(e *entry) bool {
	owners, _ := f.names.prefix(filepath.Base(e.name))
	return owners != nil || e.submitters != nil
}

// others returns what a workspace holds that is not its own: nothing, unless it has
// other students' work in it, as when one was unpacked among the class's zip files.
// Her own ID in there is on the copy that `lab submit` leaves.
func others(own *submission, inside []*submission) []*submission {
	inside = slices.DeleteFunc(inside, func(s *submission) bool {
		return s.readable() && labs.CanonicalID(s.claimed) == labs.CanonicalID(own.claimed) || errors.Is(s.problem, errNoWorkspace)
	})
	if !slices.ContainsFunc(inside, (*submission).readable) {
		return nil
	}
	return inside
}

// standsAlone is false for a file of the wrong kind whose name says nothing, for
// which its folder can stand.
func (f *finder) standsAlone(s *submission) bool {
	_, fromPlatform := f.names.prefix(s.name)
	return !errors.Is(s.problem, errNotZip) || fromPlatform || s.submitters != nil || len(f.names.mentions(s.name)) > 0
}

// noWorkspace says what a folder holds instead.
func noWorkspace(files []*submission) error {
	const most = 3
	var names []string
	for _, file := range files[:min(most, len(files))] {
		names = append(names, fmt.Sprintf("%.80s", file.name))
	}
	if len(files) > most {
		names = append(names, fmt.Sprint(len(files)-most, " more"))
	}
	if names == nil {
		return fmt.Errorf("%w%s", errNoWorkspace, howToSubmit)
	}
	return fmt.Errorf("%w, only %s%s", errNoWorkspace, strings.Join(names, ", "), howToSubmit)
}

// isShared reports whether e is a platform's export, or holds workspaces that were
// made by more than one student on the roster.
func (f *finder) isShared(e *entry, subs []*submission) bool {
	var first *Student
	depth := len(e.trail())
	for _, sub := range subs {
		if slices.ContainsFunc(sub.trail()[depth:], f.isUpload) {
			return true
		}
		if s := f.roster.find(sub.claimed); first == nil {
			first = s
		} else if s != nil && s != first {
			return true
		}
	}
	return false
}
