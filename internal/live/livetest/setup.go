package livetest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/permshift/permshift/internal/live"
)

// Setup is a temporary setup with no config above it. No path holds a symlink.
type Setup struct {
	// Root holds the others, as home, project and tmp.
	Root string
	// Project is a git root.
	Home, Project, Temp string
}

// NewSetup lays out a setup, which is removed when the test ends. The names in
// files are relative to Root, such as "project/opencode.json".
func NewSetup(t testing.TB, files map[string]string) Setup {
	t.Helper()
	root := Folder(t)
	s := Setup{root, filepath.Join(root, "home"), filepath.Join(root, "project"), filepath.Join(root, "tmp")}
	check(t, os.Mkdir(s.Home, 0o755))
	check(t, os.Mkdir(s.Temp, 0o755))
	check(t, live.InitGit(s.Project))
	Write(t, root, files)
	return s
}

// Options starts a server with the setup's home and temporary folder.
func (s Setup) Options() live.Options { return live.Options{Home: s.Home, Temp: s.Temp} }

// Project returns a new git root that holds files, for a server that is shared.
func Project(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := filepath.Join(Folder(t), "project")
	check(t, live.InitGit(dir))
	Write(t, dir, files)
	return dir
}

// Folder returns an empty folder with no config or repository above it, which
// is removed when the test ends.
func Folder(t testing.TB) string {
	t.Helper()
	dir, err := live.TempDir()
	check(t, err)
	t.Cleanup(func() {
		// A server that outlives the test may still be writing here, so a
		// failure says nothing about the test.
		if err := os.RemoveAll(dir); err != nil {
			t.Log(err)
		}
	})
	return dir
}

// SwapHome empties the server's HOME, calls fill to write to it, and makes the
// server read it again. It is much cheaper than a new server. Nothing else may
// use the server meanwhile. The program's own .local and .cache stay.
func SwapHome(t testing.TB, s *Server, fill func(home string)) {
	t.Helper()
	entries, err := os.ReadDir(s.Home)
	check(t, err)
	for _, e := range entries {
		if e.Name() != ".local" && e.Name() != ".cache" {
			check(t, os.RemoveAll(filepath.Join(s.Home, e.Name())))
		}
	}
	fill(s.Home)
	check(t, s.Reload(t.Context()))
}

// Write writes files, named with "/", under dir.
func Write(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, []byte(text), 0o644))
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
