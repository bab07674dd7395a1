// Package textfile reads and writes the files that people edit: text in the
// encodings that editors save, TOML with the position of every key, a change
// to one key that keeps the rest, and a save that is never left half done.
package textfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

// Save replaces a file's contents, or makes the file. After a crash it holds
// the old contents or the new, whole. It keeps the file's permissions, and
// writes through a symbolic link.
func Save(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	dir := filepath.Dir(path)
	temp, err := os.CreateTemp(dir, "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return saveError(path, err)
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Sync(), temp.Close()); err == nil {
		_ = os.Chmod(temp.Name(), mode) // some shared folders have no permissions
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
		return saveError(path, err)
	}
	if d, err := os.Open(dir); err == nil {
		_ = d.Sync() // Windows cannot sync a folder
		_ = d.Close()
	}
	return nil
}

// Create writes a file that must not exist yet, and gives fs.ErrExist if it
// does. If it fails, it leaves no part of the file.
func Create(path string, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(path) // half a file would be taken for someone's work
	}
	return err
}

// saveError names the file that was to be saved, not the temporary one.
func saveError(path string, err error) error {
	return &fs.PathError{Op: "save", Path: path, Err: Cause(err)}
}

// Cause takes the operation and the path off a file's error, for a message that names the file itself.
func Cause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}

// Printable makes a user's text safe to show on one line of a terminal. A tab
// or line end becomes a space, and any other control character "�", so that
// columns stay where they were.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t' || r == '\n' || r == '\r':
			return ' '
		case isControl(r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

func isControl(r rune) bool {
	if r <= '~' {
		return r < ' '
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
