package bulk

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/permshift/permshift/internal/realpath"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/internal/walk"
)

// Machine says where OpenCode has been used. Its folders are real ones.
type Machine interface {
	// Projects returns the top folder of each project, each after those above it.
	Projects() []string
	// Starts returns the folders of a project that OpenCode was started in.
	Starts(project string) []string
}

// Everywhere returns the run over the global folder and a machine's projects.
func Everywhere(ctx context.Context, m Machine, o Options) (*Run, error) {
	o.Unconfigured = true
	r := newRun(nil, o)
	config := realpath.Of(r.config)
	if len(r.Loader.List(r.config, nil)) > 0 {
		r.Units = append(r.Units, &Unit{Dir: config, Nested: []string{}})
	}
	for _, dir := range m.Projects() {
		if ctx.Err() != nil {
			return nil, fmt.Errorf("%w before any setup was begun", ErrInterrupted)
		}
		isRepository := setup.GitRoot(dir) == dir
		found := walk.Found{Dir: dir}
		switch {
		case within(config, dir):
			continue
		case isRepository:
			// A folder that cannot be listed is one that OpenCode cannot start in either.
			found, _ = walk.Below(dir)
			found.Repo = dir
		default:
			found.Nested = configuredStarts(dir, m.Starts(dir))
		}
		r.add(found)
		hasConfig := len(walk.ConfigIn(dir)) > 0
		if isRepository || hasConfig && dir != r.home {
			r.Loader.Allowed = append(r.Loader.Allowed, dir)
		}
		// Every project reads the config in the home folder, so it must not change during a run.
		if dir == r.home && !isRepository && (!o.Writes || !hasConfig) {
			r.Units = append(r.Units, &Unit{Dir: dir, Nested: []string{}})
		}
	}
	// The global folder may be a link into a repository of dotfiles.
	seen := map[string]bool{}
	r.Units = slices.DeleteFunc(r.Units, func(u *Unit) bool {
		repeated := seen[u.Dir]
		seen[u.Dir] = true
		return repeated
	})
	r.nest()
	return r, nil
}

// configuredStarts returns the folders with config on the ways from top down to the starts.
// Outside a repository nothing else is searched: top may be /tmp.
func configuredStarts(top string, starts []string) []string {
	var holders []string
	for _, dir := range starts {
		for ; dir != top; dir = filepath.Dir(dir) {
			if len(walk.ConfigIn(dir)) > 0 {
				holders = append(holders, dir)
			}
		}
	}
	slices.Sort(holders)
	return slices.Compact(holders)
}

// HomeConfig returns the config in the home folder itself, which no run migrates.
func (r *Run) HomeConfig() []*setup.File { return r.Loader.List(r.home, nil) }
