package write

import (
	"path/filepath"
	"slices"

	"github.com/permshift/permshift/internal/realpath"
)

// Recover rolls back each setup that a dead process left half-written at,
// below or around one of dirs. With dryRun it only reports them. A setup that
// cannot be put back has its own Err. When nothing is pending, the cost is
// reading one empty folder.
func Recover(stateDir string, dirs []string, dryRun bool) ([]Setup, error) {
	return journal{dir: stateDir}.recover(dirs, dryRun)
}

func (j journal) recover(dirs []string, dryRun bool) ([]Setup, error) {
	refs, err := j.pending()
	if len(refs) == 0 {
		return nil, err
	}
	var places []place
	for _, dir := range dirs {
		p, err := placeOf(dir)
		if err != nil {
			return nil, err
		}
		places = append(places, p)
	}
	return j.rollBackPending(refs, dryRun, func(r ref, e *entry) bool {
		return slices.ContainsFunc(places, func(p place) bool { return p.concerns(r, e) })
	}), nil
}

// rollBackPending rolls back those of the pending entries that are wanted and dead.
func (j journal) rollBackPending(refs []ref, dryRun bool, wanted func(ref, *entry) bool) []Setup {
	var setups []Setup
	for _, r := range slices.Backward(refs) {
		if r.state == draft {
			if !dryRun {
				j.removeDraft(r)
			}
			continue
		}
		e, _ := j.read(r) // restore reports an entry that cannot be read
		if !wanted(r, e) {
			continue
		}
		if s, ok := j.restore(r, dryRun); ok {
			setups = append(setups, s)
		}
	}
	return setups
}

// removeDraft deletes an entry that was never finished, and so never acted on.
// Failing to does no harm.
func (j journal) removeDraft(r ref) {
	if unlock, err := j.lock(r.key, nil); err == nil {
		defer unlock()
		_ = j.disk.remove(j.path(r))
	}
}

// place is a folder that a command was given.
type place struct {
	dir    string
	around map[string]bool // keys of the setups that would contain it
}

func placeOf(dir string) (place, error) {
	dir, err := realpath.Checked(dir)
	if err != nil {
		return place{}, err
	}
	p := place{dir, map[string]bool{}}
	for d := range upward(dir) {
		p.around[keyOf(d)] = true
		// A repository is no part of a setup above it.
		if exists(filepath.Join(d, ".git")) {
			break
		}
	}
	return p, nil
}

func (p place) concerns(r ref, e *entry) bool {
	return p.around[r.key] || e.touches(p.dir)
}
