// Package realpath finds where a path really leads, even if its end does not exist yet.
package realpath

import "path/filepath"

// Of returns name as an absolute path, with the symlinks resolved in as much of it as can be reached.
func Of(name string) string {
	if abs, err := filepath.Abs(name); err == nil {
		name = abs
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	if dir := filepath.Dir(name); dir != name {
		return filepath.Join(Of(dir), filepath.Base(name))
	}
	return name
}

// Slash is Of for a path that is spelt with "/", and returns one.
func Slash(name string) string { return filepath.ToSlash(Of(filepath.FromSlash(name))) }
