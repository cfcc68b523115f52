package verify

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/mixed"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/oc1"
	"github.com/permshift/permshift/internal/oc2"
	"github.com/permshift/permshift/internal/setup"
)

// readV2 is OpenCode 2's reading, with all that keeps it from being relied on.
func readV2(s *setup.Setup, p model.Place) *model.Config {
	var refused []*setup.File
	var problems []model.Problem
	for _, f := range oc2.Files(s, p) {
		if hazards := oc1.Hazards(f); len(hazards) > 0 {
			refused, problems = append(refused, f), append(problems, hazards...)
		}
	}
	// No work is spent on the rules of a file that is past a limit.
	if refused != nil {
		s = s.With(refused, nil)
	}
	c := oc2.Load(s, p)
	c.Errors = problems
	return c
}

// brokenJSON returns the config files that do not parse. OpenCode 2 starts
// without them, which is never what their author meant.
func brokenJSON(s *setup.Setup, c *model.Config) []model.Problem {
	return slices.DeleteFunc(slices.Clone(c.Ignored), func(p model.Problem) bool {
		f := s.File(p.Source.Path)
		return f == nil || f.Kind != setup.JSON || f.Err == nil
	})
}

// hasV1Form reports whether a file has rules or agents that were written for OpenCode 1.
func hasV1Form(f *setup.File) bool {
	switch {
	case f.Kind == setup.JSON:
		return mixed.HasV1Block(f) || f.Path == setup.EnvPermission
	case !f.IsAgent() || f.Root == nil:
		return false
	case f.Root.Get("permissions") != nil:
		return !mixed.IsRuleList(f.Root.Get("permissions")) || f.Root.Get("permission") != nil || f.Root.Get("tools") != nil
	}
	return oc2.IsLegacy(f.Root)
}

// writtenFor returns the version that a setup was written for, as seen from one start.
func writtenFor(s *setup.Setup, p model.Place) model.Version {
	if slices.ContainsFunc(s.Files, hasV1Form) && !mixed.Read(s, p).Native {
		return model.V1
	}
	return model.V2
}

func checkVersion(v int) error {
	if v < 0 || v > int(model.V2) {
		return fmt.Errorf("there is no model of OpenCode %d; choose 1 or 2", v)
	}
	return nil
}

func readFile(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, plain(name, err)
	}
	defer func() { _ = f.Close() }() // nothing was written
	data, err := setup.ReadAll(f)
	return data, plain(name, err)
}

// plain drops the name of the system call from an error about a file.
func plain(name string, err error) error {
	if pe, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", name, pe.Err)
	}
	return err
}

func readSuite(name string) (golden.Suite, error) {
	data, err := readFile(name)
	if err != nil {
		return golden.Suite{}, err
	}
	return golden.ParseSuite(filepath.ToSlash(name), data)
}

// realPath returns a path as an absolute one, with the symlinks resolved in as much of it as exists.
func realPath(name string) string {
	abs, err := filepath.Abs(name)
	if err != nil {
		return name
	}
	if resolved, err := filepath.EvalSymlinks(abs); err == nil {
		return resolved
	}
	if dir := filepath.Dir(abs); dir != abs {
		return filepath.Join(realPath(dir), filepath.Base(abs))
	}
	return abs
}

// nameIn returns what the report on a setup calls a file that is no part of it.
func nameIn(s *setup.Setup, name string) string {
	name = filepath.Join(realPath(filepath.Dir(name)), filepath.Base(name))
	if rel, err := filepath.Rel(realPath(s.Disk), name); err == nil {
		name = rel
	}
	return filepath.ToSlash(name)
}
