package compare

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/permission"
)

// OpenCode 1 spelt a file of the project from the git root, wherever it was
// started. OpenCode 2 spells it from the start folder: some "../", then the way
// down from the folder that holds both. So a start matters only by that common
// folder and the number of steps up to it, and the rules say which folders do.

var (
	// driveNames and dotNames are paths in the project that look like a drive or
	// like a way up. The rules that match them are meant for other systems and starts.
	driveNames = glob.Parse("?:", "?:/*")
	dotNames   = glob.Parse("*../*")
	oddNames   = glob.Union(driveNames, dotNames)
	// mcpNames are what OpenCode 1's read rules for MCP resources match.
	mcpNames = glob.Parse("mcp:*", "*/mcp:*")
)

// proveSubfolders adds what differs only when OpenCode is started further down.
func (c *comparison) proveSubfolders(p *proof, v view) {
	stricterShown := false
	for s := range c.subfolderSpaces(p, v) {
		c.visitDifferences(v, s, func(d Difference) {
			if builtin(d.Before) && builtin(d.After) || !c.countsFile(p, v, s, &d) || p.find(d) != nil {
				return
			}
			// In an upgrade, every relative pattern is stricter from some folder. One example stands for all.
			if c.cross && !d.Looser && !d.Twin {
				if stricterShown {
					return
				}
				stricterShown = true
			}
			p.addTypical(s, d)
		})
	}
	for _, d := range p.oddNames {
		if p.find(d) == nil {
			p.add(d)
		}
	}
}

// countsFile reports whether a difference for files counts. If only
// some of its files do, it narrows the difference to those. It also sets Twin.
func (c *comparison) countsFile(p *proof, v view, s space, d *Difference) bool {
	region := d.Spans[0].Region
	narrowed := false
	if c.cross && d.Looser && s.zone == Inside {
		for _, set := range c.preventable(v, s, *d) {
			region, narrowed = c.prover.Within(region, set), true
		}
	}
	example, isFolder := strings.CutSuffix(strings.TrimPrefix(d.Call.Resource, s.path), "/")
	if narrowed && !region.Has(example) {
		var found bool
		if example, found = c.prover.Find(region); !found {
			p.unpreventable = p.unpreventable || !builtin(d.Before)
			return false
		}
	}
	if s.path != "" && oddNames.Has(example) {
		usual, found := c.prover.FindOutside(region, oddNames)
		if !found {
			// Windows judges the drives, and a start further down may show the rest better.
			isDrive := c.options.Everywhere && s.zone == Inside && driveNames.Has(example)
			if d.Looser && !isDrive {
				p.oddNames = append(p.oddNames, *d)
			}
			return false
		}
		example = usual
	}
	if !isFolder {
		d.Call.Resource = s.path + example
	}
	d.Spans[0].Region = region
	d.Twin = c.cross && !d.Looser && c.isFolderTwin(v, d.After.Own)
	return true
}

// countsFolder is countsFile for reading the start folder, or one above it.
func (c *comparison) countsFolder(p *proof, d Difference) bool {
	inProject := d.Call.Action == "read" && setup.Within(c.place.Project(), path.Clean(d.Call.Resource))
	if !c.cross || !d.Looser || !inProject || c.place.Dir == c.place.Root || c.options.ChosenStart {
		return true
	}
	// The start lies inside the folder that the rule protects.
	exempt := d.Before.Own != nil && c.folderOf(d.Before.Own) != c.place.Dir && !glob.IsCatchAll(d.Before.Own.Resource)
	exempt = exempt || d.After.Own != nil && c.folderOf(d.After.Own) != c.place.Dir && !glob.IsCatchAll(d.After.Own.Resource)
	p.unpreventable = p.unpreventable || exempt
	return !exempt
}

// preventable returns the sets that a looser file must be in for a rule to be able to prevent it.
func (c *comparison) preventable(v view, s space, d Difference) []glob.Set {
	if s.start == "" && c.options.ChosenStart {
		return nil
	}
	start, was, is := cmp.Or(s.start, c.place.Dir), d.Before.Own, d.After.Own
	var sets []glob.Set
	// From inside a protected folder its name is gone, and with it all that tells these files from others.
	if stillMatched, inside := c.fromInside(was, s); inside {
		sets = append(sets, stillMatched)
	}
	// An exception to a stricter rule may match more from here than from the folder that it was written for.
	if folder := c.folderOf(is); folder != start && !glob.IsCatchAll(is.Resource) {
		isUsers := is.Effect == permission.Allow || folder != c.place.Root ||
			slices.ContainsFunc(v.rules[before], func(r *model.Rule) bool { return r.Resource == is.Resource && r.Effect == is.Effect })
		if isUsers {
			sets = append(sets, c.parse(is.Resource).After(c.way(folder, s)))
		}
	}
	return sets
}

// fromInside reports whether a space lies in the folder that a rule protects, and then returns the files that its pattern still matches.
func (c *comparison) fromInside(r *model.Rule, s space) (stillMatched glob.Set, inside bool) {
	if r.Version != model.V1 || c.folderOf(r) == cmp.Or(s.start, c.place.Dir) || !c.protects(r.Resource, s.prefix[model.V1]) {
		return nil, false
	}
	if c.folderOf(r) == c.place.Root || glob.IsCatchAll(r.Resource) { // a nested config's patterns are written anew
		stillMatched = s.project(c.parse(r.Resource), model.V2)
	}
	return stillMatched, true
}

// way returns how the folder of a space is spelt from another.
func (c *comparison) way(from string, s space) string {
	return c.place.System.Fold(strings.TrimSuffix(c.place.System.Relative(from, s.path+"\x00"), "\x00"))
}

// folderOf returns the folder of the project whose config holds a rule. For any other rule, that is the root.
func (c *comparison) folderOf(r *model.Rule) string {
	if last := &c.lastFolder; last.file != r.Source.Path || last.folder == "" {
		last.file, last.folder = r.Source.Path, c.folderOfFile(r.Source.Path)
	}
	return c.lastFolder.folder
}

func (c *comparison) folderOfFile(file string) string {
	folder, _, inConfigFolder := strings.Cut(file, "/.opencode/")
	if !inConfigFolder {
		folder = path.Dir(folder)
	}
	if setup.Within(c.place.Root, folder) && setup.Within(folder, c.place.Dir) {
		return folder
	}
	return c.place.Root
}

// protects reports whether a pattern names a folder, given as the way to it, and names nothing in it.
func (c *comparison) protects(pattern, way string) bool {
	letters := func(p string) int { return len(p) - strings.Count(p, "*") - strings.Count(p, "/") }
	return way != "" && slices.ContainsFunc(c.parse(pattern).After(way).Patterns(), func(rest string) bool {
		named := slices.ContainsFunc(strings.Split(rest, "/"), func(segment string) bool { return segment != "" && segment[0] != '*' })
		return !named && (letters(rest) < letters(pattern) || letters(rest) == 0)
	})
}

// isFolderTwin reports whether a rule is new, and says the end of another ask or deny again.
func (c *comparison) isFolderTwin(v view, r *model.Rule) bool {
	isTwin, known := v.folderTwins[r]
	if !known {
		c.prover.Spend(4 * ruleSteps * (len(v.rules[before]) + len(v.rules[after])))
		isTwin = repeatsEnd(v, r)
		v.folderTwins[r] = isTwin
	}
	return isTwin
}

func repeatsEnd(v view, r *model.Rule) bool {
	if r == nil || r.Builtin() || slices.ContainsFunc(v.rules[before], func(o *model.Rule) bool { return o.Version == model.V1 && o.Resource == r.Resource }) {
		return false
	}
	tail := strings.TrimPrefix(r.Resource, "*/")
	isEndOf := func(o *model.Rule) bool {
		pattern := strings.ReplaceAll(o.Resource, `\`, "/")
		return o != r && !o.Builtin() && level(o) >= level(r) && strings.HasSuffix(pattern, "/"+tail)
	}
	named := strings.Trim(tail, "*/") != ""
	return strings.Contains(tail, "*../") || named && (slices.ContainsFunc(v.rules[before], isEndOf) || slices.ContainsFunc(v.rules[after], isEndOf))
}
