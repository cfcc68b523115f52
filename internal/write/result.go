package write

import "slices"

// Setup is what Undo or Recover did to one setup, or would do in a dry run.
type Setup struct {
	Root string
	Run  string
	// Interrupted is set if a migration or undo of it had been cut short.
	Interrupted bool
	// Restored lists files that got their originals back, and Removed those
	// that the migration had created or moved there. Both are empty if the
	// setup had been put back by other means.
	Restored, Removed []string
	// Edited lists files that someone changed afterwards. Undo then refuses the
	// setup; an interrupted one is rolled back around them.
	Edited []string
	// Journal is the entry that still holds the originals, after Edited or Err.
	Journal string
	Err     error
}

func (s *Setup) describe(e *entry, rev reversal) {
	s.Edited = slices.Sorted(slices.Values(rev.edited))
	if s.Err != nil {
		return
	}
	for _, step := range rev.steps {
		path := string(e.Files[step.index].Path)
		if step.to == nil {
			s.Removed = append(s.Removed, path)
		} else {
			s.Restored = append(s.Restored, path)
		}
	}
	slices.Sort(s.Restored)
	slices.Sort(s.Removed)
}
