package explain

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/opencode/release"
	v1 "github.com/permshift/permshift/internal/opencode/v1"
	v2 "github.com/permshift/permshift/internal/opencode/v2"
	"github.com/permshift/permshift/internal/pi"
	"github.com/permshift/permshift/internal/realpath"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/internal/tree"
)

// Start is OpenCode started on a setup.
type Start struct {
	setup *setup.Setup
	place model.Place
	// configs are the versions that read the setup.
	configs []*model.Config
	unread  []Unread
	// pi is the Pi setup in the same place, or nil.
	pi *pi.Setup
}

// openCode is Open for OpenCode alone.
func openCode(l *setup.Loader, in, cwd string) (*Start, error) {
	if cwd == "~" {
		cwd += "/"
	}
	given := cmp.Or(in, ".")
	s, err := l.Load(given, setup.Options{Cwd: cwd})
	if in == "" && cwd != "" && (err != nil || s.Form != setup.ProjectFolder) {
		given, cwd = cwd, ""
		s, err = l.Load(given, setup.Options{})
	}
	if err != nil {
		return nil, err
	}
	if cwd != "" && s.Form != setup.ProjectFolder {
		return nil, fmt.Errorf("--cwd %s: %s is not a project, so it has no folder to start in", cwd, given)
	}

	found := s.Started()
	start := &Start{setup: s, place: found}
	if typed := typedDir(found.Home, given, cwd); s.Form == setup.ProjectFolder && typed != found.Dir && realpath.Slash(typed) == found.Dir {
		start.place.Dir, start.place.RealDir = typed, found.Dir
		if found.NoGit {
			start.place.Root = typed
		}
	}
	for _, c := range []*model.Config{v1.Load(s, found), loadV2(s, found, start.place.Dir)} {
		if c.Place = start.place; len(c.Errors) > 0 {
			start.unread = append(start.unread, Unread{program(c), notesOf(c.Errors)})
		} else {
			start.configs = append(start.configs, c)
		}
	}
	return start, nil
}

// loadV2 reads a setup as OpenCode 2 does when the way to its start folder is
// typed. It climbs that way, and so misses the config above a symlink's target.
func loadV2(s *setup.Setup, found model.Place, typed string) *model.Config {
	if typed == found.Dir {
		return v2.Load(s, found)
	}
	climbed, physical := setup.Chain("", typed), setup.Chain("", found.Dir)
	var unread []model.Problem
	for i, dir := range climbed {
		climbed[i] = realpath.Slash(dir)
		for _, name := range append([]string{".opencode"}, setup.JSONNames...) {
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil && !slices.Contains(physical, climbed[i]) {
				unread = append(unread, model.Problem{
					Source: model.Source{File: setup.Join(dir, name)}, Cause: "OpenCode 2 reads this too, as it lies above the symlink; permshift does not",
				})
			}
		}
	}
	missed := slices.DeleteFunc(slices.Clone(s.Files), func(f *setup.File) bool {
		dir := strings.TrimSuffix(f.Folder, "/.opencode")
		named := f.Path == s.Env.Config || f.Folder == s.Env.ConfigDir || f.Scope == setup.Global
		return named || !slices.Contains(physical, dir) || slices.Contains(climbed, dir)
	})
	c := v2.Load(s.With(missed, nil), found)
	c.Opaque = append(c.Opaque, unread...)
	for _, f := range missed {
		if f.Kind != setup.Command {
			c.Ignored = append(c.Ignored, model.Problem{
				Source: f.At(tree.Pos{}), Agent: f.ID(), Cause: "OpenCode 2 does not read this file, as it does not lie above the symlink",
			})
		}
	}
	return c
}

// typedDir returns the start folder with the symlinks that the user typed. A
// program learns its working folder from the system, without any.
func typedDir(home, given, cwd string) string {
	working, err := os.Getwd()
	if err != nil {
		return ""
	}
	return setup.Resolve(home, setup.Resolve(home, realpath.Slash(working), given), cwd)
}

func program(c *model.Config) Program {
	number := release.V2.Number
	if c.Version == model.V1 {
		number = release.V1.Number
	}
	return Program{c.Version, "OpenCode " + number}
}

func (s *Start) report() *Report {
	p := s.place
	where := "at the git root"
	switch {
	case s.setup.Form != setup.ProjectFolder:
		where = "in an empty repository at " + setup.Tilde(p.Home, p.Root)
	case p.RealDir != "":
		where = "in " + setup.Tilde(p.Home, p.Dir) + ", which leads to " + setup.Tilde(p.Home, p.RealDir)
	case p.NoGit:
		where = "in " + setup.Tilde(p.Home, p.Dir)
	case p.Dir != p.Root:
		where = "in " + s.setup.Name(p.Dir) + ", below the git root"
	}
	if p.NoGit {
		where += ", outside any git repository"
	}
	return &Report{Schema: SchemaVersion, Root: s.setup.Label(), Start: where, Decisions: []Decision{}, Unread: s.unread}
}

// Agents returns the ids of the agents that some version has, but for OpenCode's internal ones.
func (s *Start) Agents() []string {
	ids := s.piAgents()
	for _, c := range s.configs {
		for _, a := range c.Agents {
			if !a.Internal {
				ids = append(ids, a.ID)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Agent returns the agent that a call is meant for if none is named: the one
// whose file was given, or else build.
func (s *Start) Agent() string {
	if f := s.setup.Given; f != nil && f.IsAgent() {
		return f.ID()
	}
	return "build"
}

// checkAgent fails for an agent that no version has, and that no file was meant to define.
func (s *Start) checkAgent(id string) error {
	if slices.Contains(s.piAgents(), id) {
		return nil
	}
	for _, c := range s.configs {
		if c.Agent(id) != nil || slices.ContainsFunc(slices.Concat(c.Opaque, c.Ignored), func(p model.Problem) bool { return p.Agent == id && id != "" }) {
			return nil
		}
	}
	return fmt.Errorf("there is no agent %q; give --agent one of: %s", id, strings.Join(s.Agents(), ", "))
}
