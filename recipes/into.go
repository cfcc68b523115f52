package recipes

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/opencode"
	v1 "github.com/permshift/permshift/internal/opencode/v1"
	v2 "github.com/permshift/permshift/internal/opencode/v2"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/internal/tree"
)

// Edit is a file with a recipe added, and the proof of it.
type Edit struct {
	// Path is the file, and Root the folder of its setup. Both are absolute.
	Path, Root string
	// Before and After are its contents. They are equal if it has the recipe already.
	Before, After []byte
	// Report has a result for each promise and agent, and the differences that
	// the edit makes to any agent but OpenCode's internal ones. It is Blocked if
	// a promise fails or the differences cannot all be found: then After must
	// not be written. The lines of failed results and of differences' old
	// rules are those of Before.
	Report golden.Setup
}

// Into adds the recipe to a config file or an agent's Markdown file, in memory.
// Of the places in the order of rules that keep the promises, it takes the one
// that overrides the fewest of the user's own, denies above all. The proof reads
// the new text back with the whole setup, the global config included.
//
// The error is for a file that cannot take the recipe. A promise that the
// setup's other rules defeat is no error; see [Edit.Report].
func (r *Recipe) Into(path string) (*Edit, error) {
	t, err := r.open(path)
	if err != nil {
		return nil, err
	}
	best, err := t.search()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Edit{Path: t.file.Disk, Root: t.setup.Disk, Before: t.file.Data, After: best.data, Report: t.report(best)}, nil
}

// target is a file that a recipe is to go into.
type target struct {
	*Recipe
	setup *setup.Setup
	file  *setup.File
	// before is the setup as it is. root is the file's tree with the recipe's
	// agent defined, and base the setup with that: the user's rules as they
	// would hold for the new agent.
	before, base *model.Config
	root         *tree.Node
	sections     []section
}

func (r *Recipe) load(s *setup.Setup) *model.Config {
	if r.version == model.V1 {
		return v1.Load(s, s.Place)
	}
	return v2.Load(s, s.Place)
}

func (r *Recipe) open(path string) (*target, error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: no such file; to make a new one, leave out --into and redirect the output", path)
	} else if err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: not a file; name an opencode.json or an agent's Markdown file", path)
	}
	s, err := (&setup.Loader{}).Load(path, setup.Options{})
	if err != nil {
		return nil, err
	}
	f := s.Given
	if f == nil || f.Kind == setup.Command {
		return nil, fmt.Errorf("%s: OpenCode reads no rules from this file", path)
	}
	t := &target{Recipe: r, setup: s, file: f, root: f.Root, before: r.load(s)}
	if err := t.check(path); err != nil {
		return nil, err
	}
	if t.sections, err = t.fitting(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	t.base = t.before
	if a := r.draft.agent; a != nil && !f.IsAgent() && t.before.Agent(a.id) == nil {
		t.root = r.define(f)
		if _, t.base, err = t.with(t.root); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	id := ""
	if f.IsAgent() {
		id = t.agentID()
	} else if r.draft.agent != nil {
		id = r.draft.agent.id
	}
	if id != "" && t.base.Agent(id) == nil {
		return nil, fmt.Errorf("%s: this setup disables the agent %q, so no rule of its own would apply", path, id)
	}
	return t, nil
}

// with returns the file's text for a tree, and what OpenCode makes of the setup with that text.
func (t *target) with(root *tree.Node) ([]byte, *model.Config, error) {
	data, err := t.file.Rewrite(root)
	if err != nil {
		return nil, nil, err
	}
	edited := t.setup.Edit(t.file, "", data).Result()
	return data, t.load(t.setup.With([]*setup.File{t.file}, []*setup.File{edited})), nil
}

// check refuses a file that is broken, or is for the other version.
func (t *target) check(path string) error {
	f := t.file
	if f.Err != nil {
		return problemsError([]model.Problem{f.Problem("")})
	}
	isV1 := opencode.HasV1Block
	isV2 := func(f *setup.File) bool {
		return opencode.NativeJSON(f) || opencode.IsRuleList(f.Root.Get("permissions"))
	}
	// A file with no rules yet goes with its setup's JSON.
	beside := func(is func(*setup.File) bool) bool {
		return slices.ContainsFunc(t.setup.Files, func(o *setup.File) bool { return o.Kind == setup.JSON && o.Scope == f.Scope && is(o) })
	}
	v1 := !f.IsAgent() && isV1(f) || f.IsAgent() && (f.Root.Get("permission") != nil || f.Root.Get("tools") != nil || v2.IsLegacy(f.Root))
	switch {
	case t.version == model.V1 && (isV2(f) || beside(isV2)):
		return fmt.Errorf("%s: this setup is in OpenCode 2's form; leave out --opencode 1", path)
	case t.version == model.V2 && (v1 || !isV2(f) && beside(isV1) && !beside(isV2)):
		return fmt.Errorf("%s: this is in OpenCode 1's form; run permshift migrate first, or pass --opencode 1", path)
	}
	// What OpenCode leaves out of this file is likely to take the new rules with it.
	dropped := slices.DeleteFunc(slices.Clone(t.before.Ignored), func(p model.Problem) bool { return p.Source.Path != f.Path })
	return problemsError(slices.Concat(t.before.Errors, dropped))
}

func problemsError(problems []model.Problem) error {
	var errs []error
	for _, p := range problems {
		where := p.Source.String()
		if p.Source.Column > 0 {
			where = fmt.Sprintf("%s:%d", where, p.Source.Column)
		}
		errs = append(errs, fmt.Errorf("%s: %s; %s", where, p.Cause, p.Remedy))
	}
	return errors.Join(errs...)
}

// agentID returns the agent that a Markdown target defines.
func (t *target) agentID() string {
	if name := t.file.Root.Str("name"); name != "" && t.version == model.V1 {
		return name
	}
	return t.file.ID()
}

// fitting returns the sections that this file is to hold.
func (t *target) fitting() ([]section, error) {
	d, markdown := t.draft, t.file.IsAgent()
	if markdown && d.policy {
		return nil, errors.New("an agent's file cannot hold policies; name the global opencode.json")
	}
	var sections []section
	for _, s := range d.sections {
		foreign := markdown && s.agent != "" && s.agent != t.agentID()
		absent := s.agent != "" && t.before.Agent(s.agent) == nil
		switch {
		case s.optional && !absent && t.decidesAll(s):
		case d.agent != nil || !foreign && !absent:
			sections = append(sections, s)
		case s.optional:
		case foreign:
			return nil, fmt.Errorf("%s is about the %s agent, and this file is %s's; name opencode.json", t.Name, s.agent, t.agentID())
		default:
			return nil, fmt.Errorf("%s is about the %s agent, which this setup disables", t.Name, s.agent)
		}
	}
	return sections, nil
}

// decidesAll reports whether a section's agent has a catch-all of its own for
// the section's action, which no top-level rule can get past.
func (t *target) decidesAll(s section) bool {
	return !t.file.IsAgent() && slices.ContainsFunc(t.before.Agent(s.agent).Rules, func(r *model.Rule) bool {
		return r.Agent == s.agent && r.Resource == "*" && compare.AppliesTo(r, s.rules[0].Action)
	})
}
