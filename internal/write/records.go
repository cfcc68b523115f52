package write

import (
	"slices"

	"github.com/permshift/permshift/internal/setup"
)

// Records is the value for [setup.Loader.Journal]. It reads the user's journal, and passes
// over what it cannot read: a command that writes nothing works without one.
func Records(wanted func(path string) bool) [][]setup.Record {
	dir, err := StateDir()
	if err != nil {
		return nil
	}
	j := journal{dir: dir}
	var found [][]setup.Record
	_ = j.eachRun(func(_ string, refs []ref) bool {
		for _, r := range slices.Backward(refs) {
			if e, err := j.read(r); err == nil && r.state == done {
				if records := e.records(wanted); records != nil {
					found = append(found, records)
				}
			}
		}
		return true
	})
	return found
}

func (e *entry) records(wanted func(path string) bool) []setup.Record {
	var records []setup.Record
	for _, f := range e.Files {
		if wanted(string(f.Path)) {
			records = append(records, setup.Record{Path: string(f.Path), Before: f.Before.contents(), After: f.After.contents()})
		}
	}
	return records
}

// contents returns nil for a symlink, and where there is no file.
func (n *node) contents() []byte {
	if n == nil || n.Link != "" {
		return nil
	}
	return []byte(n.Data)
}
