package write

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

// lock waits for sole use of a setup and of the folders that hold paths.
//
// Folders hash to one of 256 lock files, which bounds their number, so none
// has to be deleted while another process may be opening it. They are taken in
// order, which rules out deadlock, and they exclude goroutines as well as
// processes.
func (j journal) lock(key string, paths []string) (unlock func(), err error) {
	dir := filepath.Join(j.dir, "locks")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot use the journal folder: %w; set XDG_STATE_HOME to a writable folder", err)
	}
	names := []string{key[:min(2, len(key))]}
	for _, path := range paths {
		names = append(names, keyOf(strings.ToLower(filepath.Dir(path)))[:2])
	}
	slices.Sort(names)

	var held []*flock.Flock
	unlock = func() {
		for _, l := range held {
			_ = l.Close() // the lock ends with the process at the latest
		}
	}
	for _, name := range slices.Compact(names) {
		l := flock.New(filepath.Join(dir, name), flock.SetPermissions(0o600))
		if err := l.Lock(); err != nil {
			unlock()
			return nil, fmt.Errorf("cannot lock the journal: %w", err)
		}
		held = append(held, l)
	}
	return unlock, nil
}
