package grade

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/fabriclab/fabriclab/engine/textfile"
	"github.com/fabriclab/fabriclab/labs"
)

// The limits of one submission, which is some 100 KB in 400 files.
const (
	maxZip     = 50_000_000
	maxEntries = 20_000
	maxFile    = 2_000_000
	// maxDepth is how far below a submission's top its workspace may lie, in
	// folders and zip files.
	maxDepth = 4
)

// guarded is a submission's files. It opens only folders and ordinary files of a
// sensible size, and notes what it refuses. The folder beneath it is an os.Root or
// a zip file, so no path or link leads out.
type guarded struct {
	inner fs.FS
	notes *notes
}

// notes gathers what the instructor should know, from any goroutine.
type notes struct {
	mu    sync.Mutex
	texts []string
}

func (n *notes) add(text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Contains(n.texts, text) {
		n.texts = append(n.texts, text)
	}
}

func (g guarded) Stat(name string) (fs.FileInfo, error) {
	info, err := fs.Stat(g.inner, name)
	why := ""
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, err
	case err != nil:
		why = "it cannot be reached within the submission: " + textfile.Cause(err).Error()
	case !info.IsDir() && !info.Mode().IsRegular():
		why = "it is a link or a device, not an ordinary file"
	case !info.IsDir() && (info.Size() > maxFile || info.Size() < 0):
		why = fmt.Sprintf("it is larger than the limit of %d MB", maxFile/1_000_000)
	default:
		return info, nil
	}
	g.notes.add(name + " was not read: " + why)
	return nil, &fs.PathError{Op: "read", Path: name, Err: errors.New(why)}
}

func (g guarded) Open(name string) (fs.File, error) {
	if _, err := g.Stat(name); err != nil {
		return nil, err
	}
	return g.inner.Open(name)
}

func isZip(name string) bool { return strings.EqualFold(path.Ext(name), ".zip") }

// isClutter is true of what editors and operating systems leave in folders.
func isClutter(name string) bool { return strings.HasPrefix(name, ".") || name == "__MACOSX" }

// unzip reads a zip file where it lies. Nothing is ever unpacked to the disk.
func unzip(r io.ReaderAt, size int64, n *notes) (fs.FS, error) {
	if size == 0 {
		return nil, errors.New("it is empty (0 bytes), so the upload may have failed")
	}
	archive, err := zip.NewReader(r, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, errors.New("it is not a zip file, or is damaged")
	}
	if len(archive.File) > maxEntries {
		return nil, fmt.Errorf("it holds more than %d files", maxEntries)
	}
	outside := ""
	archive.File = slices.DeleteFunc(archive.File, func(f *zip.File) bool {
		name := path.Clean(strings.ReplaceAll(f.Name, `\`, "/"))
		leaves := name != "/" && !fs.ValidPath(name)
		if leaves {
			outside = f.Name
		}
		return leaves
	})
	if outside != "" {
		n.add(fmt.Sprintf("paths that lead out of the zip file were left out, such as %.80q", outside))
	}
	return archive, nil
}

// readZip opens a zip file that lies in a folder or in another.
func readZip(dir fs.FS, name string, n *notes) (fs.FS, error) {
	data, err := textfile.Bytes(dir, name, maxZip)
	if err != nil {
		return nil, textfile.Cause(err)
	}
	return unzip(bytes.NewReader(data), int64(len(data)), n)
}

// opener opens folders and zip files, and closes them all together.
type opener struct {
	notes  notes
	opened []io.Closer
}

func (o *opener) close() {
	for _, c := range o.opened {
		_ = c.Close() // nothing was written
	}
}

// place is a folder, on the disk or in a zip file.
type place struct {
	fs.FS
	// root is nil in a zip file.
	root *os.Root
}

// enter opens a folder or zip file within p. No link in the result leads out of it.
func (o *opener) enter(p place, name string) (place, error) {
	info, err := fs.Lstat(p.FS, name)
	switch {
	case err != nil:
		return place{}, textfile.Cause(err)
	case info.Mode()&fs.ModeSymlink != 0:
		return place{}, errors.New("it is a link, and links are not followed")
	case !info.IsDir():
		archive, err := readZip(p.FS, name, &o.notes)
		return place{FS: archive}, err
	case p.root == nil:
		dir, err := fs.Sub(p.FS, name)
		return place{FS: dir}, err
	}
	root, err := p.root.OpenRoot(name)
	if err != nil {
		return place{}, textfile.Cause(err)
	}
	o.opened = append(o.opened, root)
	return place{root.FS(), root}, nil
}

// children lists the folders and zip files in p, and then its other files.
func children(p place) (inner, loose []string, _ error) {
	entries, err := fs.ReadDir(p.FS, ".")
	for _, e := range entries {
		switch {
		case isClutter(e.Name()):
		case e.IsDir() || isZip(e.Name()) || e.Type()&fs.ModeSymlink != 0:
			inner = append(inner, e.Name())
		default:
			loose = append(loose, e.Name())
		}
	}
	return inner, loose, textfile.Cause(err)
}

// workspace returns the shallowest workspace in p.
func (o *opener) workspace(course *labs.Course, p place) (fs.FS, error) {
	// A few are enough for any honest wrapping, and bound the work on a zip file of zip files.
	const mostFolders, mostZips = 100, 4
	problem := errors.New("it holds no workspace; `fabriclab lab submit` makes the zip file to hand in")
	folders, zips := 0, 0
	level := []place{p}
	for depth := 0; depth <= maxDepth; depth++ {
		var next []place
		for _, p := range level {
			if work := (guarded{p.FS, &o.notes}); course.Holds(work) {
				return work, nil
			}
		}
		for _, p := range level {
			names, _, _ := children(p) // one that cannot be listed holds nothing
			for _, name := range names {
				if folders++; isZip(name) {
					zips++
				}
				if folders > mostFolders || isZip(name) && zips > mostZips {
					continue
				}
				if inner, err := o.enter(p, name); err != nil {
					problem = fmt.Errorf("%s: %w", name, err)
				} else {
					next = append(next, inner)
				}
			}
		}
		level = next
	}
	return nil, problem
}
