// Package realpath finds where a path really leads, even if its end does not exist yet.
package realpath

import (
	"errors"
	"io/fs"
	"path/filepath"
	"syscall"
)

// Of returns name as an absolute path, with the symlinks resolved in as much of it as can be reached.
func Of(name string) string {
	path, _ := Checked(name)
	return path
}

// Checked is Of, with an error if a part that exists could not be followed.
func Checked(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return name, err
	}
	resolved, err := filepath.EvalSymlinks(name)
	if err == nil {
		return resolved, nil
	}
	if filepath.Dir(name) == name {
		return name, err
	}
	path, above := Parent(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return path, above
	}
	return path, err
}

// Parent is Checked, but does not follow a link at name itself.
func Parent(name string) (string, error) {
	dir, err := Checked(filepath.Dir(name))
	return filepath.Join(dir, filepath.Base(name)), err
}

// Slash is Of for a path that is spelt with "/", and returns one.
func Slash(name string) string { return filepath.ToSlash(Of(filepath.FromSlash(name))) }
