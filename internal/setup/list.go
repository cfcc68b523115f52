package setup

import (
	"path/filepath"
	"slices"

	"github.com/permshift/permshift/internal/realpath"
)

// List returns the config and Markdown files that belong to a config folder, or
// to a project's folder and its nested ones, without reading them. The folders
// are real ones.
func (l *Loader) List(dir string, nested []string) []*File {
	r := reader{s: &Setup{Root: "\x00"}, scope: Project, list: true}
	if l.IsConfigFolder(dir) {
		return r.configFolder(slash(dir), "config.json").files
	}
	files := r.projectFolder(slash(dir)).files
	for _, folder := range nested {
		files = append(files, r.projectFolder(slash(folder)).files...)
	}
	return files
}

// Personal returns the user's home folder and global config folder. Unless the
// loader is isolated it reads both now, so that every later Load sees them as they are at this moment.
func (l *Loader) Personal() (home, config string) {
	s := l.empty(ProjectFolder, Options{})
	if !l.Isolated {
		l.inherit(s)
	}
	return native(s.Place.Home), native(s.Place.Config)
}

// Restored returns the setup as it was before other setups, with which it shares
// files, were written. rewritten tells the files that they may have changed or
// moved, and made the real paths at which they may have put one. Of the originals only Data need be kept.
func (s *Setup) Restored(rewritten func(*File) bool, made func(path string) bool, originals []File) *Setup {
	old := slices.DeleteFunc(slices.Clone(s.Files), func(f *File) bool { return !rewritten(f) })
	added := make([]*File, len(originals))
	for i, f := range originals {
		added[i] = f.parsed(f.Data)
	}
	next := s.With(old, added)
	next.made = made
	return next
}

// Later reports whether what is now on disk at a path came there after the snapshot.
func (s *Setup) Later(disk string) bool {
	return s.made != nil && s.made(filepath.Join(native(realpath.Slash(filepath.Dir(disk))), filepath.Base(disk)))
}
