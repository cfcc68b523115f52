package setup

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/permshift/permshift/internal/realpath"
)

// Record is what a past run did to one file. Before or After is nil where there was no file.
type Record struct {
	// Path is absolute, with its symlinks resolved.
	Path          string
	Before, After []byte
}

// Rewrite is the global files that one past run changed, as it found them and as it left them.
type Rewrite struct{ Before, After []*File }

// GlobalRewrites returns what past runs did to the global files, newest first. See [Loader.Journal].
func (s *Setup) GlobalRewrites() []Rewrite {
	if s.globalRewrites == nil {
		return nil
	}
	return s.globalRewrites()
}

// globalRewrites returns a function that reads the journal when it is first needed.
func (l *Loader) globalRewrites(s *Setup) func() []Rewrite {
	if l.Journal == nil {
		return nil
	}
	load, _ := l.shared.LoadOrStore([2]string{"rewrites", s.Place.Config}, sync.OnceValue(func() []Rewrite {
		global := globalFolder{setup: &Setup{Root: "\x00", Place: s.Place}, real: realpath.Of(native(s.Place.Config))}
		global.files = slices.DeleteFunc(slices.Clone(s.Files), func(f *File) bool { return f.Scope != Global })
		var rewrites []Rewrite
		for _, records := range l.Journal(func(resolved string) bool { return global.pathOf(resolved) != "" }) {
			rewrites = append(rewrites, global.rewrite(records))
		}
		return rewrites
	}))
	return load.(func() []Rewrite)
}

// globalFolder finds the files that the journal names by their real paths.
type globalFolder struct {
	setup *Setup
	real  string
	files []*File
}

// pathOf returns where OpenCode finds a file, or "" if that is not in the global folder.
func (g globalFolder) pathOf(resolved string) string {
	if i := slices.IndexFunc(g.files, func(f *File) bool { return f.Real == resolved }); i >= 0 {
		return g.files[i].Path
	}
	if Within(slash(g.real), slash(resolved)) {
		return g.setup.Place.Config + slash(resolved)[len(g.real):]
	}
	// An agent file that was moved inside a linked folder.
	if i := slices.IndexFunc(g.files, func(f *File) bool { return f.IsAgent() && filepath.Dir(f.Real) == filepath.Dir(resolved) }); i >= 0 {
		return Join(Parent(g.files[i].Path), filepath.Base(resolved))
	}
	return ""
}

func (g globalFolder) rewrite(records []Record) Rewrite {
	var r Rewrite
	folder := g.setup.Place.Config
	for _, record := range records {
		p := g.pathOf(record.Path)
		kind, ok := kindAt(folder, p)
		if !ok {
			continue
		}
		f := reader{s: g.setup, scope: Global}.blank(p, folder, kind)
		if record.Before != nil {
			r.Before = append(r.Before, f.parsed(record.Before))
		}
		if record.After != nil {
			r.After = append(r.After, f.parsed(record.After))
		}
	}
	return r
}

// kindAt returns the kind of a file in a config folder, if it can hold rules.
func kindAt(folder, p string) (Kind, bool) {
	first, _, nested := strings.Cut(strings.TrimPrefix(p, folder+"/"), "/")
	if !nested {
		return JSON, first == "config.json" || slices.Contains(JSONNames, first)
	}
	for _, kind := range []Kind{Agent, Mode} {
		if slices.Contains(markdownDirs[kind], first) {
			return kind, path.Ext(p) == ".md"
		}
	}
	return 0, false
}
