package compare

import (
	"iter"
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/permission"
)

// This file derives from the rules which start folders, and which of their files, can matter.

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

// subfolderSpaces yields the files of the project as they are spelt from the starts below that can matter.
func (c *comparison) subfolderSpaces(p *proof, v view) iter.Seq[space] {
	return func(yield func(space) bool) {
		if !c.options.Everywhere || c.configs[after].Version == model.V1 {
			return
		}
		patterns := c.filePatterns(v)
		if !slices.ContainsFunc(patterns, c.dependsOnStart) {
			return
		}
		name, steps := unusedName(patterns), c.stepsUp(patterns)
		emit := func(s space) bool {
			if !s.isForSomeRules() {
				s.key = s.spell()
			}
			return !c.prover.Spent() && yield(s)
		}
		below := func(folder string, n int) string {
			if n == 0 {
				return folder
			}
			return setup.Join(folder, name) + strings.Repeat("/sub", n-1)
		}
		for n := 1; n <= steps; n++ {
			for _, folder := range slices.Backward(setup.Chain(c.place.Root, c.place.Dir)) {
				if !emit(c.spaceFrom(folder, below(c.place.Dir, n), n > 1)) {
					return
				}
			}
		}
		if !c.cross {
			return // both sides spell a path alike, so only the steps up are new
		}
		// A folder that no rule names stands for all, but for the files on which a name has a bearing.
		unnamed := setup.Join(c.place.Dir, name)
		for n := range steps + 1 {
			if !emit(c.spaceFrom(unnamed, below(unnamed, n), n > 0)) {
				return
			}
		}
		for _, folder := range c.namedFolders(v, name) {
			// Whichever is more alike can stand for it: the unnamed folder, or the one above, which came earlier.
			changes := c.nameChanges(v, folder, unnamed)
			if above := setup.Parent(folder); len(changes) > 4 && above != c.place.Dir {
				if fewer := c.nameChanges(v, folder, above); len(fewer) < len(changes) {
					changes = fewer
				}
			}
			for n := 0; n <= steps && changes != nil; n++ {
				for _, s := range c.changedParts(p, v, c.spaceFrom(folder, below(folder, n), true), changes) {
					if !emit(s) {
						return
					}
				}
			}
		}
	}
}

// stepsUp returns how many "../" the patterns can tell apart. One that starts with * takes any number, and any other as many as it spells.
func (c *comparison) stepsUp(patterns []string) int {
	if c.place.NoGit {
		return 0 // what lies above a start is outside its project
	}
	steps := 1
	for _, pattern := range patterns {
		if pattern != "" && pattern[0] != '*' && len(c.parse(pattern).After("../")) > 0 {
			steps = max(steps, 1+max(1, strings.Count(pattern, "..")))
		}
	}
	return steps
}

// spaceFrom returns the files that have a folder, and none below it, in common with a start.
func (c *comparison) spaceFrom(folder, start string, looserOnly bool) space {
	s := space{zone: Inside, path: setup.Join(folder, ""), start: start, looserOnly: looserOnly && c.cross}
	s.region = glob.Everything.Without(unclean, oddNames, mcpNames)
	if next, _, _ := strings.Cut(strings.TrimPrefix(start, s.path), "/"); folder != start {
		s.region = s.region.Without(tree(next))
	}
	place := c.place
	place.Dir, place.RealDir = start, ""
	s.spellBelow(place, "\x00")
	return s
}

// nameChange is a rule that matches other files below one folder than below another that was searched already.
type nameChange struct {
	side        int
	rule        *model.Rule
	here, there glob.Set
}

// nameChanges returns the rules that tell a folder from another. On the later side,
// those are the ones that were written for other files there; see preventable.
func (c *comparison) nameChanges(v view, folder, other string) []nameChange {
	var changes []nameChange
	here, there := c.spaceFrom(folder, folder, true), c.spaceFrom(other, other, true)
	ways := map[string][2]string{}
	for side, rules := range v.rules {
		for _, r := range rules {
			way := [2]string{here.prefix[model.V1], there.prefix[model.V1]}
			if r.Version != model.V1 {
				if side == before || r.Effect == permission.Deny {
					continue
				}
				if _, ok := ways[r.Source.Path]; !ok {
					ways[r.Source.Path] = [2]string{c.way(c.folderOf(r), here), c.way(c.folderOf(r), there)}
				}
				way = ways[r.Source.Path]
			}
			if !c.afford(2 * projectionSteps(r.Resource, len(way[0]))) {
				return nil
			}
			set := c.parse(r.Resource)
			if change := (nameChange{side, r, set.After(way[0]), set.After(way[1])}); !slices.Equal(change.here, change.there) {
				changes = append(changes, change)
			}
		}
	}
	return changes
}

// changedParts returns the parts of a folder's space that can get looser in a way
// that counts, and that the other folder did not show. Any other file is decided
// by the same two rules here as there.
func (c *comparison) changedParts(p *proof, v view, s space, changes []nameChange) []space {
	var parts []space
	part := func(files glob.Set, side int, rules ...*model.Rule) space {
		part := s
		part.region.In = files
		part.only[side] = marked(v.rules[side], func(r *model.Rule) bool { return slices.Contains(rules, r) })
		return part
	}
	// guards are looked at for all their files, and anyRule are files to look at whichever rule decides them.
	var guards []*model.Rule
	var anyRule glob.Set
	for _, change := range changes {
		r := change.rule
		switch {
		case change.side == after && r.Version == model.V1:
			anyRule = glob.Union(anyRule, change.here, change.there)
		case change.side == after:
			if files := c.prover.Intersect(change.here.NotAmong(change.there), s.project(c.parse(r.Resource), r.Version)); len(files) > 0 {
				parts = append(parts, part(files, after, r))
			}
		default:
			// A file that the rule no longer matches falls to an earlier one.
			anyRule = append(anyRule, change.there.NotAmong(change.here)...)
			if r.Effect == permission.Allow {
				continue
			}
			stillMatched, inside := c.fromInside(r, s)
			if !inside {
				guards = append(guards, r)
				continue
			}
			if files := c.prover.Intersect(change.here, stillMatched); len(files) > 0 {
				parts = append(parts, part(files, before, r))
			}
			if !p.unpreventable && !r.Builtin() {
				rest := part(change.here, before, r)
				rest.region = rest.region.Without(stillMatched)
				c.visitDifferences(v, rest, func(Difference) { p.unpreventable = true })
			}
		}
	}
	if guards != nil {
		parts = append(parts, part(glob.All, before, guards...))
	}
	// Where a policy decided, the rule that matches has no say in whether a file counts.
	for _, policy := range c.configs[before].Policies {
		if policy.Action == "tool.use" {
			anyRule = append(anyRule, s.project(c.parse(policy.Resource).After(v.action+":"), model.V2)...)
		}
	}
	if s.region.In = anyRule; len(anyRule) > 0 {
		parts = append(parts, s)
	}
	return parts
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

// namedFolders returns each folder on the way to what an ask or deny of OpenCode 1 names. name stands for a star.
func (c *comparison) namedFolders(v view, name string) []string {
	var folders []string
	seen := map[string]bool{setup.Join(c.place.Dir, name): true}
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
				segment = strings.ReplaceAll(strings.ReplaceAll(segment, "*", ""), "?", "x")
				if strings.Trim(segment, ".") == "" || strings.Contains(segment, ":") {
					break
				}
				folder = setup.Join(folder, segment)
				if !c.afford(len(folder)) {
					return nil
				}
				if !seen[folder] {
					seen[folder], folders = true, append(folders, folder)
				}
			}
		}
	}
	return folders
}
