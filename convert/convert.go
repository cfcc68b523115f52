// Package convert rewrites an OpenCode 1 setup for OpenCode 2, and proves what
// the rewrite does.
//
// The proof runs on the very bytes that are returned, read back as OpenCode 2
// would read them. A rewrite that makes any call looser, or that cannot be
// proved, is blocked unless [Options.Force] is set. The package only reads
// files: the caller writes the edits, all of them or none.
package convert

import (
	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/plan"
	"github.com/permshift/permshift/internal/setup"
)

// Options change what a migration promises. The zero value gives the same
// decisions wherever rules can, and never a looser one.
type Options struct {
	// Exact is not stricter either: dormant rules are left out, and OpenCode's
	// own changes are undone wherever rules can.
	Exact bool
	// KeepDormant keeps the rules that OpenCode 1 never applied, even where
	// that is looser.
	KeepDormant bool
	// V2Defaults does not restore the prompt for paths outside the project.
	V2Defaults bool

	// Global migrates the user's global folder too.
	Global bool
	// Isolated reads nothing outside the project.
	Isolated bool
	// Only limits the edits to these files. The verdict still covers the setup.
	Only []string
	// Cwd judges a start in this folder of the project as well.
	Cwd string
	// All also converts the settings that are not permissions.
	All bool

	// SkipBroken leaves alone the Markdown files that OpenCode 1 cannot read.
	SkipBroken bool
	// Force returns the edits even if they are looser or undecided.
	Force bool

	// Getenv reads the environment that OpenCode would get: HOME, the XDG
	// folders and the OPENCODE_ variables. Nil is os.Getenv.
	Getenv func(string) string
}

// Result is a proved migration.
type Result struct {
	Report golden.Setup
	// Edits is empty if there is nothing to do, if the report's verdict is
	// [golden.Error], or if it is blocked. Config files come before agent files.
	Edits []Edit
}

// Edit is one file to write.
type Edit struct {
	// Path is absolute. It is "" for the text given to [Text].
	Path string
	// From is the path that the file moves from, or "" if it does not move.
	From string
	// Before is nil if the file is new.
	Before, After []byte
}

// Migrate converts the setup of a project folder, a config folder or a config
// file, or one agent file. The error is for a path or options that cannot be
// used; what is wrong inside the files is in the report.
func Migrate(path string, o Options) (*Result, error) {
	s, err := o.loader().Load(path, setup.Options{Cwd: o.Cwd, Nested: true})
	if err != nil {
		return nil, err
	}
	return o.run(s)
}

// Text converts one file's text as if it were all there is in a project. It is
// an agent if name ends in .md or the text starts with "---", and else JSON.
func Text(name string, text []byte, o Options) (*Result, error) {
	return o.run(o.loader().Text(name, text, setup.Options{}))
}

// Session converts the rules that a script gives an OpenCode 1 session, a JSON
// array of {"permission", "pattern", "action"}, to the array that OpenCode 2
// takes. The proof covers the rules on top of each built-in agent. name is what
// the report calls the text.
func Session(name string, text []byte, o Options) (*Result, error) {
	r, err := plan.Session(o.loader().Text(name, text, setup.Options{}), o.planOptions())
	if err != nil {
		return nil, err
	}
	return result(r), nil
}

func (o Options) loader() *setup.Loader { return &setup.Loader{Isolated: o.Isolated, Getenv: o.Getenv} }

func (o Options) planOptions() plan.Options {
	return plan.Options{
		Exact: o.Exact, KeepDormant: o.KeepDormant, V2Defaults: o.V2Defaults,
		Global: o.Global, Only: o.Only, All: o.All, SkipBroken: o.SkipBroken, Force: o.Force,
	}
}

func (o Options) run(s *setup.Setup) (*Result, error) {
	r, err := plan.Migrate(s, o.planOptions())
	if err != nil {
		return nil, err
	}
	return result(r), nil
}

func result(r *plan.Result) *Result {
	out := &Result{Report: r.Report}
	for _, e := range r.Edits {
		if !r.Report.Blocked {
			out.Edits = append(out.Edits, Edit{Path: e.Path, From: e.From, Before: e.Before, After: e.After})
		}
	}
	return out
}
