//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/live"
	"github.com/permshift/permshift/internal/setup"
)

// setups returns the folders of the corpus.
func (b *bench) setups() ([]string, error) {
	entries, err := os.ReadDir(b.corpus)
	var dirs []string
	for _, e := range entries {
		if e.IsDir() {
			dirs = append(dirs, filepath.Join(b.corpus, e.Name()))
		}
	}
	if err == nil && dirs == nil {
		err = fmt.Errorf("%s holds no setup", b.corpus)
	}
	return dirs, err
}

func newSetup(dir string) (project, home string, err error) {
	project, home = filepath.Join(dir, "project"), filepath.Join(dir, "home")
	return project, home, errors.Join(os.MkdirAll(project, 0o755), os.MkdirAll(home, 0o755), live.InitGit(project))
}

// corpusSetups times the migration of every setup, then sets the median and the slowest beside OpenCode.
func (b *bench) corpusSetups() error {
	dirs, err := b.setups()
	if err != nil {
		return err
	}
	type timed struct {
		command
		cost
	}
	var all []timed
	for _, from := range dirs {
		dir := filepath.Join(b.work, "corpus", filepath.Base(from))
		if err := os.CopyFS(dir, os.DirFS(from)); err != nil {
			return err
		}
		project, home, err := newSetup(dir)
		if err != nil {
			return err
		}
		c := command{dir: project, home: home, args: []string{b.permshift, "migrate", "--dry-run", "--global", "--skip-broken"}, check: wants(2, "")}
		costs, err := b.measure(c)
		if err != nil {
			return err
		}
		// A setup that is refused is quick for the wrong reason.
		c.check = wants(1, "Would migrate", "Blocked")
		if c.check(0, costs[0].output) == nil {
			all = append(all, timed{c, costs[0]})
		}
	}
	if all == nil {
		return errors.New("no setup could be migrated")
	}
	slices.SortFunc(all, func(a, b timed) int { return int(a.took - b.took) })

	header("`migrate --dry-run`", "permshift", "OpenCode 2 loading it", "Faster by", "Target")
	for i, t := range []timed{all[len(all)/2], all[len(all)-1]} {
		load, err := b.loading(filepath.Dir(t.dir))
		if err != nil {
			return err
		}
		costs, err := b.measure(t.command, load)
		if err != nil {
			return err
		}
		faster := ratio(costs[1], costs[0])
		what, target := "median", met("100×, under 30 MiB", faster >= 100 && costs[0].mib < 30)
		if i == 1 {
			what, target = "slowest", met("10×", faster >= 10)
		}
		row(fmt.Sprintf("%s of %d setups (%s)", what, len(all), filepath.Base(filepath.Dir(t.dir))), costs[0], costs[1], fmt.Sprintf("%.0f×", faster), target)
	}
	return nil
}

// loading returns the command with which OpenCode 2 only loads the setup in dir.
// Loading a config executes it, so it gets a stripped copy, and no network but its own loopback.
func (b *bench) loading(dir string) (command, error) {
	loader := setup.Loader{Getenv: func(name string) string { return map[string]string{"HOME": filepath.Join(dir, "home")}[name] }}
	s, err := loader.Load(filepath.Join(dir, "project"), setup.Options{})
	if err != nil {
		return command{}, err
	}
	files := map[string][]byte{}
	for _, f := range s.Files {
		name, ok := strings.CutPrefix(f.Disk, dir)
		if !ok {
			return command{}, fmt.Errorf("OpenCode would also load %s, which is no part of the copy", f.Path)
		}
		// A file that cannot be made safe is left out, which only makes OpenCode quicker.
		if data, err := live.Strip(f.Path, f.Data); err == nil {
			files[name] = data
		}
	}
	copied := dir + "-stripped"
	project, home, err := newSetup(copied)
	return command{
		dir: project, home: home, check: wants(0, `"permissions"`),
		args: []string{
			"unshare", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "sh", "-c", `ip link set lo up && "$@"`, "sh",
			b.opencode, "debug", "agents", "--standalone",
		},
		env: []string{"TMPDIR=" + home, "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1"},
	}, errors.Join(err, writeFiles(copied, files))
}
