// Package pitest lays out Pi setups for tests.
package pitest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/permshift/permshift/internal/setup"
)

// The names of the two configs, for Write.
const (
	Global  = "~/.pi/agent/extensions/pi-permission-system/config.json"
	Project = ".pi/extensions/pi-permission-system/config.json"
)

// World is a home folder and a git repository beside it.
type World struct {
	Home, Project string
}

// Write lays out files, named from the project or from "~/".
func Write(t testing.TB, files map[string]string) World {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := World{Home: filepath.Join(root, "home"), Project: filepath.Join(root, "proj")}
	w.Add(t, map[string]string{".git/HEAD": "", "~/.profile": ""})
	w.Add(t, files)
	return w
}

// Add writes more files.
func (w World) Add(t testing.TB, files map[string]string) {
	t.Helper()
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(w.Path(name)), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(w.Path(name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// Path returns where a file is.
func (w World) Path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(w.Home, rest)
	}
	return filepath.Join(w.Project, name)
}

// Getenv is an environment that holds only HOME.
func (w World) Getenv(name string) string { return map[string]string{"HOME": w.Home}[name] }

// Loader returns a loader that sees this world's home.
func (w World) Loader() *setup.Loader { return &setup.Loader{Getenv: w.Getenv} }
