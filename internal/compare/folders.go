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
	for _, s := range c.subfolderSpaces(v) {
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

// filePatterns returns the user's patterns that have a say in a view, those of policies too.
func (c *comparison) filePatterns(v view) []string {
	var patterns []string
	for side, rules := range v.rules {
		for _, r := range rules {
			if !r.Builtin() {
				patterns = append(patterns, r.Resource)
			}
		}
		for _, policy := range c.configs[side].Policies {
			if policy.Action == "tool.use" {
				patterns = append(patterns, c.parse(policy.Resource).After(v.action+":").Patterns()...)
			}
		}
	}
	return patterns
}

// dependsOnStart reports whether a pattern can match a file of the project from one start and not from another.
func (c *comparison) dependsOnStart(pattern string) bool {
	switch {
	case glob.IsCatchAll(pattern), strings.HasPrefix(pattern, "/"), strings.HasPrefix(pattern, "mcp:"), len(pattern) > 2 && pattern[1:3] == ":/":
		return false
	case strings.HasPrefix(pattern, "*"):
		set := c.parse(pattern)
		return strings.ContainsAny(pattern, `/\?`) || !slices.Equal(set.After("../"), set)
	}
	return true
}

// subfolderSpaces returns the files of the project as they are spelt from the starts below that can matter.
func (c *comparison) subfolderSpaces(v view) []space {
	if !c.options.Everywhere || c.configs[after].Version == model.V1 {
		return nil
	}
	patterns := c.filePatterns(v)
	if !slices.ContainsFunc(patterns, c.dependsOnStart) {
		return nil
	}
	name := unusedName(patterns)
	// A pattern that starts with * takes any number of "../". Any other takes as many as it spells.
	steps := 1
	for _, pattern := range patterns {
		if pattern != "" && pattern[0] != '*' && len(c.parse(pattern).After("../")) > 0 {
			steps = max(steps, 1+max(1, strings.Count(pattern, "..")))
		}
	}
	if c.place.NoGit {
		steps = 0 // what lies above a start is outside its project
	}

	var spaces []space
	add := func(folder, start string, looserOnly bool) {
		s := space{zone: Inside, path: setup.Join(folder, ""), start: start, looserOnly: looserOnly && c.cross}
		s.region = glob.Everything.Without(unclean, oddNames, mcpNames)
		if next, _, _ := strings.Cut(strings.TrimPrefix(start, s.path), "/"); folder != start {
			s.region = s.region.Without(tree(next))
		}
		place := c.place
		place.Dir, place.RealDir = start, ""
		s.spellBelow(place, "\x00")
		s.key = s.spell()
		spaces = append(spaces, s)
	}
	below := func(folder string, n int) string { return setup.Join(folder, name) + strings.Repeat("/sub", n-1) }
	for n := 1; n <= steps; n++ {
		for _, folder := range slices.Backward(setup.Chain(c.place.Root, c.place.Dir)) {
			add(folder, below(c.place.Dir, n), n > 1)
		}
	}
	if !c.cross {
		return spaces // both sides spell a path alike, so only the steps up are new
	}
	for i, folder := range c.namedFolders(v, name) {
		add(folder, folder, i > 0)
		for n := 1; n <= steps; n++ {
			add(folder, below(folder, n), true)
		}
	}
	return spaces
}

// unusedName returns a folder name that no pattern holds.
func unusedName(patterns []string) string {
	name := "subfolder"
	for _, usual := range []string{"src", "app", "lib", "pkg"} {
		if !slices.ContainsFunc(patterns, func(p string) bool { return strings.Contains(p, usual) }) {
			return usual
		}
	}
	for slices.ContainsFunc(patterns, func(p string) bool { return strings.Contains(p, name) }) {
		name += "2"
	}
	return name
}

// namedFolders returns a folder of an unused name below the start, then each
// folder on the way to what an ask or deny of OpenCode 1 names.
func (c *comparison) namedFolders(v view, name string) []string {
	folders := []string{setup.Join(c.place.Dir, name)}
	here := c.files[0].prefix[model.V1]
	for _, r := range v.rules[before] {
		if r.Version != model.V1 || r.Builtin() || r.Effect == permission.Allow {
			continue
		}
		for _, pattern := range c.parse(r.Resource).After(here).Patterns() {
			segments := strings.Split(pattern, "/")
			folder := c.place.Dir
			for _, segment := range segments[:len(segments)-1] {
				if glob.IsCatchAll(segment) {
					segment = name
				}
				segment = strings.NewReplacer("*", "", "?", "x").Replace(segment)
				if strings.Trim(segment, ".") == "" || strings.Contains(segment, ":") {
					break
				}
				folder = setup.Join(folder, segment)
				if !slices.Contains(folders, folder) {
					folders = append(folders, folder)
				}
			}
		}
	}
	return folders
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
			if d.Looser && !(c.options.Everywhere && s.zone == Inside && driveNames.Has(example)) {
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
	d.Twin = c.cross && !d.Looser && isFolderTwin(v, d.After.Own)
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
	if was.Version == model.V1 && c.folderOf(was) != start && c.protects(was.Resource, s.prefix[model.V1]) {
		var stillMatched glob.Set
		if c.folderOf(was) == c.place.Root || glob.IsCatchAll(was.Resource) { // a nested config's patterns are written anew
			stillMatched = s.project(c.parse(was.Resource), model.V2)
		}
		sets = append(sets, stillMatched)
	}
	// An exception to a stricter rule may match more from here than from the folder that it was written for.
	if folder := c.folderOf(is); folder != start && !glob.IsCatchAll(is.Resource) {
		isUsers := is.Effect == permission.Allow || folder != c.place.Root ||
			slices.ContainsFunc(v.rules[before], func(r *model.Rule) bool { return r.Resource == is.Resource && r.Effect == is.Effect })
		if isUsers {
			way := strings.TrimSuffix(c.place.System.Relative(folder, s.path+"\x00"), "\x00")
			sets = append(sets, c.parse(is.Resource).After(c.place.System.Fold(way)))
		}
	}
	return sets
}

// folderOf returns the folder of the project whose config holds a rule. For any other rule, that is the root.
func (c *comparison) folderOf(r *model.Rule) string {
	folder, _, inConfigFolder := strings.Cut(r.Source.Path, "/.opencode/")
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
func isFolderTwin(v view, r *model.Rule) bool {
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
