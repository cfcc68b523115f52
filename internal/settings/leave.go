package settings

import (
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/tree"
)

// fits reports whether e has shape s, and notes why if not.
func (c *converter) fits(e *tree.Entry, path string, s shape) bool {
	flaws := s(e, path)
	c.stays(path, flaws)
	return len(flaws) == 0
}

// hasRoom reports whether the setting at from can join native, which may be missing.
func (c *converter) hasRoom(from string, native *tree.Entry, path string, s shape) bool {
	if native == nil {
		return true
	}
	flaws := s(native, path)
	c.stays(from, flaws)
	return len(flaws) == 0
}

// stays notes that the setting at path is left alone: once for all its ignored
// fields, which a list of models repeats, and once for the first other flaw.
func (c *converter) stays(path string, flaws []flaw) {
	prefix := path + " stays as it is: "
	isIgnored := func(f flaw) bool { return f.code == codeIgnored }
	if i := slices.IndexFunc(flaws, isIgnored); i >= 0 {
		var names []string
		for _, f := range flaws {
			if isIgnored(f) {
				names = append(names, f.reason)
			}
		}
		slices.Sort(names)
		c.note(codeIgnored, flaws[i].at, prefix+"OpenCode 2 ignores its "+strings.Join(slices.Compact(names), ", "),
			"Delete what is ignored and run migrate --all again, or keep the old form, which OpenCode 2 still reads.")
	}
	if flaws = slices.DeleteFunc(flaws, isIgnored); len(flaws) > 0 {
		fix := "Correct it and run migrate --all again."
		if flaws[0].code == codePlaceholder {
			fix = "Convert it by hand, or keep the old form, which OpenCode 2 still reads."
		}
		c.note(flaws[0].code, flaws[0].at, prefix+flaws[0].reason, fix)
	}
}

// carried notes the members of n that are not among its fields. Both forms ignore them.
func (c *converter) carried(n *tree.Node, path string, known fields) {
	for _, e := range n.Members() {
		if known[e.Key] == nil {
			c.note(codeIgnored, e, "OpenCode 2 ignores "+path+"."+e.Key, "Delete it, or check its spelling.")
		}
	}
}
