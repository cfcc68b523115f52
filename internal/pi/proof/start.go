package proof

import (
	"path"
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/glob"
	v2 "github.com/permshift/permshift/internal/opencode/v2"
	"github.com/permshift/permshift/internal/pi"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/permission"
)

// anyFolder stands for the subfolders that no rule names.
const anyFolder = "subfolder"

// subfolders looks for files that get looser when OpenCode starts in a subfolder.
// Each file is held to the answer that Pi gives from the project's folder.
func (p *pair) subfolders() {
	for _, start := range p.starts() {
		p.startIn(start, false)
	}
	if p.setup.Global {
		// Pi reads global rules in the subfolder too, and there the rest of the repository is outside.
		p.startIn(anyFolder, true)
	}
}

// starts returns the folders on the way to a path that a rule limits, and one that is on the way to none.
func (p *pair) starts() []string {
	starts := []string{anyFolder}
	for _, surface := range []string{pi.Path, "read", "write", "edit"} {
		for _, r := range p.pi.List(surface) {
			for _, pattern := range p.relative(r) {
				for dir := path.Dir(pattern); r.Effect != permission.Allow && dir != "." && dir != "/"; dir = path.Dir(dir) {
					if glob.IsLiteral(dir) && !path.IsAbs(dir) && !strings.HasPrefix(dir, "..") {
						starts = append(starts, dir)
					}
				}
			}
		}
	}
	slices.Sort(starts[1:])
	return slices.Compact(starts)
}

// relative returns patterns for what a rule matches, as paths from the project's folder.
func (p *pair) relative(r *pi.Rule) []string {
	set := glob.Parse(r.Pattern)
	return glob.Union(set, set.After(setup.Join(p.pi.Dir, ""))).Patterns()
}

// startIn compares for one start. With piToo, Pi is started there as well.
func (p *pair) startIn(start string, piToo bool) {
	moved, policy, config := *p, *p.pi, *p.config
	moved.pi, moved.config, moved.cwd = &policy, &config, start
	config.Place.Dir, config.Place.RealDir = setup.Join(p.pi.Dir, start), ""
	if piToo {
		policy.Dir = config.Place.Dir
	}
	for _, action := range []string{"read", "edit"} {
		for _, e := range moved.examplesFor(action, "") {
			call := e.call
			if !e.looser || farFetched.Has(call.Resource) {
				continue
			}
			t := moved.play(call, "")
			shownAbove := p.play(call, "").gap() > 0
			if t.gap() <= 0 || shownAbove {
				continue
			}
			// A global rule for an absolute path depends on where the repository is: see startFolder.
			excused := path.IsAbs(t.before.Rule.Pattern) && t.before.Rule.Pattern != "/*"
			if !piToo {
				excused = p.protects(t.before.Rule, start) || p.matchesByChance(t)
			}
			if excused {
				continue
			}
			t.call.Resource = v2.FileResource(config.Place, call.Resource)
			moved.record(t, p.orPersonal(t, subfolder))
		}
	}
}

// protects reports whether a start is inside the very folder that a rule is for.
// From there a file's path holds nothing by which a pattern could know it.
func (p *pair) protects(r *pi.Rule, start string) bool {
	return slices.ContainsFunc(p.relative(r), func(pattern string) bool {
		return slices.ContainsFunc(glob.Parse(pattern).After(start+"/").Patterns(), func(rest string) bool {
			namesNothing := !slices.ContainsFunc(strings.Split(rest, "/"), func(name string) bool { return !strings.HasPrefix(name, "*") })
			return rest != pattern && namesNothing
		})
	})
}

// matchesByChance reports whether OpenCode's rule is meant for another file, as
// an allow for docs/* matches src/docs/a.md from src.
func (p *pair) matchesByChance(t trial) bool {
	r := t.after.Own
	// An ask for "../*" is meant for this file, and must not stand in for a missing deny.
	asksAbove := r.Effect == permission.Ask && strings.Contains(r.Resource, "../")
	if asksAbove && !glob.IsCatchAll(t.before.Rule.Pattern) {
		return false
	}
	return !glob.Match(r.Resource, v2.FileResource(p.config.Place, t.call.Resource))
}
