package textfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestReadFollowsTheByteOrderMark(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	for _, data := range []string{"µs", "\xef\xbb\xbfµs", "\xff\xfe\xb5\x00s\x00", "\xfe\xff\x00\xb5\x00s"} {
		if err := Save(path, []byte(data)); err != nil {
			t.Fatal(err)
		}
		if got, err := Read(path); err != nil || got != "µs" {
			t.Errorf("%q reads as %q, %v", data, got, err)
		}
	}
}

func TestReadRefuses(t *testing.T) {
	dir := t.TempDir()
	big := filepath.Join(dir, "big")
	if err := os.WriteFile(big, make([]byte, MaxSize+1), 0o600); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{big: "larger than the limit of 8 MB", dir: "folder"} {
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := Read(filepath.Join(dir, "none")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestSaveKeepsLinkAndMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need privileges on Windows, and modes mean little")
	}
	dir := t.TempDir()
	file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(file, []byte("old"), 0o600), os.Symlink(file, link), Save(link, []byte("new"))); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(file)
	info, _ := os.Stat(file)
	left, _ := os.ReadDir(dir)
	if string(data) != "new" || info.Mode().Perm() != 0o600 || len(left) != 2 {
		t.Errorf("the file holds %q with mode %v, among %v", data, info.Mode(), left)
	}
}

func TestPrintable(t *testing.T) {
	if got, want := Printable("µ\t\x1b[2J\u009b\u202e\xff\n"), "µ �[2J��� "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCountLines(t *testing.T) {
	for data, want := range map[string]int{"": 0, "a": 1, "a\n": 1, "a\r\nb": 2, "a\rb\r": 2, "\xff\xfea\x00\r\x00\n\x00b\x00\r\x00\n\x00": 2} {
		if got := CountLines([]byte(data)); got != want {
			t.Errorf("%q has %d lines, want %d", data, got, want)
		}
	}
}
