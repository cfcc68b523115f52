package verify

import (
	"bytes"
	"path/filepath"
	"slices"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/prove"
	"github.com/permshift/permshift/internal/setup"
)

// copies reports the folders that look like copies of the global config folder.
// They are setups of their own, but a change that loosens one must not pass.
func (c *comparison) copies() {
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.old.Copies, c.setup.Copies)))) {
		name := c.setup.Name(dir)
		p := model.Problem{
			Source: model.Source{File: name}, Code: "config-folder",
			Cause: "this looks like a copy of the global config folder, so it is not part of this verdict", Remedy: "run verify on that folder too",
		}
		if c.old != c.setup {
			switch v := c.copyVerdict(name); v {
			case golden.Equivalent:
				continue
			case golden.Stricter:
			default:
				p.Code, p.Cause = prove.UndecidedCode, "this looks like a copy of the global config folder, and on its own its verdict is "+string(v)
				p.Remedy = "run verify on that folder to see why"
			}
		}
		c.note(golden.SeverityWarning, p)
	}
}

// copyVerdict compares the two sides' folders of one name, which one of them may lack.
func (c *comparison) copyVerdict(name string) golden.Verdict {
	loader := &setup.Loader{Isolated: true}
	var sides [2]*setup.Setup
	for i, s := range []*setup.Setup{c.setup, c.old} {
		if disk := filepath.Join(s.Disk, filepath.FromSlash(name)); exists(disk) {
			var err error
			if sides[i], err = loader.Load(disk, setup.Options{As: sides[0]}); err != nil {
				return golden.Error
			}
		}
	}
	now, old := sides[0], sides[1]
	switch {
	case now == nil && old == nil:
		return golden.Undecided
	case now == nil:
		now = old.With(old.Files, nil)
	case old == nil:
		old = now.With(now.Files, nil)
	case slices.EqualFunc(old.Files, now.Files, func(a, b *setup.File) bool { return a.Name == b.Name && bytes.Equal(a.Data, b.Data) }):
		return golden.Equivalent
	}
	inner := newComparison(old, now, Options{Exact: c.options.Exact, V2Defaults: c.options.V2Defaults, Before: c.options.Before})
	inner.accepted = c.accepted
	inner.change(name)
	return inner.finish().Verdict
}
