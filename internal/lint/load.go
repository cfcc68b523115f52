package lint

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/permshift/permshift/internal/setup"
)

// Start sets a setup's start folder to cwd, which is absolute, starts with ~, or
// is relative to the folder given. For one inside the project it returns the
// setup read anew from there, and for any other the value of Options.Elsewhere.
func Start(loader *setup.Loader, s *setup.Setup, given, cwd string, found []string) (*setup.Setup, string, error) {
	base, err := filepath.Abs(given)
	if err != nil {
		return nil, "", err
	}
	if info, err := os.Stat(base); err != nil || !info.IsDir() {
		base = filepath.Dir(base)
	}
	dir, err := filepath.EvalSymlinks(filepath.FromSlash(setup.Resolve(s.Place.Home, filepath.ToSlash(base), cwd+"/")))
	if info, statErr := os.Stat(dir); err != nil || statErr != nil || !info.IsDir() {
		return nil, "", fmt.Errorf("--cwd %s: no such folder", cwd)
	}
	dir = filepath.ToSlash(dir)
	if s.Form != setup.ProjectFolder || !setup.Within(filepath.ToSlash(s.Disk), dir) {
		return s, dir, nil
	}
	s, err = loader.Load(given, setup.Options{Cwd: dir, Nested: true, Found: found})
	return s, "", err
}
