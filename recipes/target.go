package recipes

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/opencode"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/internal/tree"
)

const blankConfig = "{\n  \"$schema\": \"https://opencode.ai/config.json\"\n}\n"

// target is a setup, and the file in it that new rules go to.
type target struct {
	// original is the setup on disk, and file the file as it is there. A new one is not among its files.
	original *setup.Setup
	file     *setup.File
	// setup has the edits that are made so far.
	setup *setup.Setup
	// syntax is the form for a file that could take either.
	syntax model.Version
	// versions are the programs that can run the setup. The first must keep the
	// promises, and none may lose a deny.
	versions []model.Version
	// places are the starts that read the file.
	places []model.Place
	// project is the one in the working folder, if the file is global and there is one.
	project *setup.Setup
	// sources caches where each rule stands on disk.
	sources map[ruleID]string
}

// newTarget checks that a file can take rules. wanted is the version that the user asked for, or zero.
func newTarget(s *setup.Setup, f *setup.File, wanted model.Version) (*target, error) {
	if f.Err != nil {
		return nil, problemsError([]model.Problem{f.Problem("")})
	}
	t := &target{original: s, file: f, setup: s}
	start := opencode.ReadAt(s, s.Place)
	usual, settled := start.Syntax()
	if f.Scope == setup.Global {
		t.project = workingProject()
	}
	// A global config in OpenCode 2's form would stop OpenCode 1 in every project.
	if !settled && t.project != nil && opencode.ReadAt(t.project, t.project.Place).Version() == model.V1 {
		usual = model.V1
	}
	t.syntax = cmp.Or(opencode.Syntax(f), usual)
	switch {
	case wanted == 0 || wanted == t.syntax:
	case opencode.Syntax(f) == 0 && (!settled || usual != model.V2):
		t.syntax = wanted
	case wanted == model.V1:
		return nil, fmt.Errorf("%s: this setup is in OpenCode 2's form; leave out --opencode 1", f.Name)
	default:
		return nil, fmt.Errorf("%s: this is in OpenCode 1's form; run permshift migrate first, or leave out --opencode 2", f.Name)
	}
	t.versions = []model.Version{model.V2}
	if t.syntax == model.V1 && !slices.ContainsFunc(start.Files(model.V1), opencode.NativeJSON) {
		t.versions = []model.Version{model.V1, model.V2}
	}
	if len(f.Data) == 0 && !f.IsAgent() {
		t.apply(s.Edit(f, "", []byte(blankConfig)))
	}
	t.findPlaces()
	return t, t.checkReadable()
}

func workingProject() *setup.Setup {
	s, err := (&setup.Loader{}).Load(".", setup.Options{})
	if err != nil || s.Form != setup.ProjectFolder || len(s.Starts) == 0 {
		return nil
	}
	return s
}

func (t *target) findPlaces() {
	home := t.original.Place.Root
	if t.file.Scope == setup.Project {
		home = strings.TrimSuffix(t.file.Folder, "/.opencode")
	}
	t.places = []model.Place{t.original.At(home)}
	for _, start := range opencode.Read(t.original) {
		if start.Place.Dir != home && setup.Within(home, start.Place.Dir) {
			t.places = append(t.places, start.Place)
		}
	}
}

// checkReadable refuses a setup that OpenCode refuses, and a file of which it leaves something out.
func (t *target) checkReadable() error {
	for _, place := range t.places {
		c := opencode.ReadAt(t.setup, place).Checked(t.versions[0])
		problems := c.Errors
		for _, p := range c.Ignored {
			if p.Source.Path == t.file.Path && len(t.file.Data) > 0 && !slices.Contains(problems, p) {
				problems = append(problems, p)
			}
		}
		if len(problems) > 0 {
			return problemsError(problems)
		}
	}
	return nil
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

func (t *target) apply(edits ...setup.Edit) { t.setup = t.setup.Edited(edits...) }

// current returns the target file with the edits that are made so far.
func (t *target) current() *setup.File { return cmp.Or(t.setup.File(t.file.Path), t.file) }

// config returns the rules at the first start.
func (t *target) config() *model.Config {
	return opencode.ReadAt(t.setup, t.places[0]).Config(t.versions[0])
}

// configs returns what a version makes of a setup at each place.
func configs(s *setup.Setup, v model.Version, places []model.Place) []*model.Config {
	out := make([]*model.Config, len(places))
	for i, place := range places {
		out[i] = opencode.ReadAt(s, place).Config(v)
	}
	return out
}

// edits returns what turns the setup on disk into the edited one.
func (t *target) edits() []setup.Edit {
	var edits []setup.Edit
	for _, f := range t.setup.Files {
		was := cmp.Or(t.original.File(f.Path), t.file)
		unusedBlank := len(was.Data) == 0 && string(f.Data) == blankConfig
		if !bytes.Equal(was.Data, f.Data) && !unusedBlank {
			edits = append(edits, t.original.Edit(was, "", f.Data))
		}
	}
	return edits
}

// editable reports whether the edit may change a file. No personal file is
// changed for a project's sake, and no personal rule is copied into a project.
func (t *target) editable(path string) bool {
	f := t.setup.File(path)
	return f != nil && f.Scope == t.file.Scope && (f.Disk != "" || path == t.file.Path)
}

// ownList returns the list for an agent's own rules: where it was last mentioned, or else in the target file.
func (t *target) ownList(a *model.Agent) list {
	if t.editable(a.Source.Path) {
		return listIn(a.Source.Path, a.ID)
	}
	return listIn(t.file.Path, a.ID)
}

// agentOfFile returns the agent that the target file defines, or "" for JSON.
func (t *target) agentOfFile() string { return t.agentOf(t.current()) }

// agentOf returns the agent that a file defines. OpenCode 1 goes by the name in it, if there is one.
func (t *target) agentOf(f *setup.File) string {
	if name := f.Root.Str("name"); name != "" && f.IsAgent() && t.versions[0] == model.V1 {
		return name
	}
	return f.ID()
}

// define makes sure that the agent which is to get the rules exists, with no rules yet.
func (t *target) define(a *persona) error {
	f := t.current()
	switch {
	case f.IsAgent() && len(f.Data) == 0 && a != nil:
		t.apply(t.setup.Edit(f, "", []byte(a.markdown())))
	case f.IsAgent() && len(f.Data) == 0:
		t.apply(t.setup.Edit(f, "", []byte("---\nmode: "+model.AllModes+"\n---\n")))
	case !f.IsAgent() && a != nil && t.config().Agent(a.id) == nil:
		prompt := "system"
		if t.syntax == model.V1 {
			prompt = "prompt"
		}
		root := changeHolder(f, f.Root, a.id, t.syntax, func(holder *tree.Node, _ model.Version) *tree.Node {
			for _, field := range [][2]string{{"description", a.description}, {"mode", model.AllModes}, {prompt, a.prompt}} {
				if holder.Get(field[0]) == nil {
					holder = holder.Set(field[0], tree.NewString(field[1]))
				}
			}
			return holder
		})
		edit, err := t.setup.Rewrite(f, "", root)
		if err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
		t.apply(edit)
	}
	id := t.agentOfFile()
	if id == "" && a != nil {
		id = a.id
	}
	if id != "" && t.config().Agent(id) == nil {
		return fmt.Errorf("%s: this setup disables the agent %q, so no rule of its own would apply", f.Name, id)
	}
	return nil
}
