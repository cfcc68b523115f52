package flatten

import (
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/lazy"
	"github.com/permshift/permshift/internal/pi"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/permission"
)

// agent turns one policy into a list for each of OpenCode's actions.
type agent struct {
	algebra
	*pi.Policy
	// root is the project as OpenCode sees it, or "" if the rules are for every project.
	root string
	// wrote reports whether a rule is from the files that this list stands for.
	wrote func(*pi.Rule) bool
	// globalPolicies are those of the global config that a project builds on.
	globalPolicies []Line
}

func (a agent) rule(r *pi.Rule) rule {
	// An allow for everything would only undo the limits of OpenCode's own agents.
	idle := r.Pattern == "*" && r.Effect == permission.Allow
	return rule{pattern: r.Pattern, effect: r.Effect, reason: r.Reason, personal: r.Personal, own: !idle && r != a.Fallback && a.wrote(r)}
}

// misread matches what OpenCode would take for a slash or for a placeholder.
var misread = lazy.Regexp(`\\|\{(env:|file:)`)

// surface returns a surface's rules as one list.
func (a agent) surface(name string) list { return a.strictest(a.layers(name)) }

// layers returns a surface's rules. One whose pattern cannot be said in
// OpenCode gives way to wider patterns that can only tighten.
func (a agent) layers(name string) (exact, wider list) {
	for _, r := range a.List(name) {
		patterns, ok := a.respell(name, r)
		if ok {
			exact = append(exact, a.rule(r))
		} else if r.Effect != permission.Allow {
			wider = append(wider, a.rule(r).as(patterns...)...)
		}
	}
	return exact, floor(wider)
}

// respell returns patterns that match all that r does, unless r's own will do.
func (a agent) respell(surface string, r *pi.Rule) (wider []string, exact bool) {
	p := misread().ReplaceAllString(r.Pattern, "?$1")
	switch {
	case surface == "bash" || surface == "skill":
		// OpenCode does not expand ~ here, and a teammate's home is elsewhere.
		if rest, ok := strings.CutPrefix(p, a.Home); ok && r.Typed != r.Pattern && a.root != "" {
			p = "/*" + rest
		}
	case strings.HasPrefix(p, "./"):
		p = p[2:]
	case strings.HasPrefix(p, "../"):
		for strings.HasPrefix(p, "../") {
			p = p[3:]
		}
		return []string{"/" + p, "/*/" + p}, false
	}
	// A final ? would take the * of "folder/*" for a file's name.
	if surface == pi.Gate && strings.HasSuffix(strings.TrimRight(p, "*"), "?") {
		p = strings.TrimRight(p, "*?") + "*"
	}
	return []string{p}, p == r.Pattern
}

// search gives a search tool the answer that it gets in Pi with no path. OpenCode
// matches what is searched for and never where, so if the tool has limits for some paths, it asks for all.
func (a agent) search(tool string) list {
	l := a.rule(a.Last(tool, "*")).as("*")
	for _, r := range a.surface(tool).trimmed() {
		if l[0].effect == permission.Allow && r.effect != permission.Allow {
			l[0] = rule{pattern: "*", effect: permission.Ask, personal: r.personal, why: "OpenCode cannot tell where a search looks."}
		}
	}
	return l
}

// unnamed is a file name that no pattern has.
const unnamed = "\uE000"

// roots returns the project's folder, or for global rules any project in the home folder and any outside it.
func (a agent) roots() []string {
	if a.root == "" {
		return []string{"/" + unnamed, setup.Join(a.Home, unnamed)}
	}
	return []string{a.Dir}
}

// fromRoot adds to each rule the relative paths whose absolute form it matches.
func fromRoot(l list, root string) list {
	var out list
	for _, r := range l {
		out = append(out, r)
		if r.pattern != "*" {
			twins := slices.DeleteFunc(glob.Parse(r.pattern).After(setup.Join(root, "")).Patterns(), func(p string) bool { return p == r.pattern })
			out = append(out, r.as(twins...)...)
		}
	}
	return out
}

// files returns the list for read or edit. OpenCode matches a file by one form
// of its path, relative in the project and absolute outside, and Pi by any.
func (a agent) files(tools ...string) list {
	var layers []list
	for _, name := range append(tools, pi.Path) {
		layers = append(layers, a.surface(name))
	}
	var rooted []list
	for _, root := range a.roots() {
		for _, l := range layers {
			rooted = append(rooted, fromRoot(l, root))
		}
	}
	absolute, gated := a.strictest(layers[0], layers[1:]...), a.gateFiles()
	out, outside := a.strictest(rooted[0], append(rooted[1:], gated)...), a.strictest(absolute, gated)
	if !a.same(out, outside, domain{Region: a.Within(a.paths(), glob.Prefix("/"))}) {
		out = slices.Concat(out, a.within(outside, "/*"))
	}
	// The rest of a repository is outside to Pi, and inside to OpenCode.
	above := list{allowAll}
	for dir, up := a.Dir, "../"; a.root != "" && dir != a.root; up += "../" {
		dir = setup.Parent(dir)
		for _, r := range a.strictest(absolute, a.surface(pi.Gate)) {
			r.why = "To Pi, the rest of the repository is outside the project."
			for _, p := range glob.Parse(r.pattern).After(setup.Join(dir, "")).Patterns() {
				above = append(above, r.as(up+p)...)
			}
		}
	}
	out = a.tighten(slices.Concat(out, above[1:]), a.folderTwins(append(rooted, above)...))
	if a.root == "" {
		out = a.tighten(out, a.parentFolders())
	}
	return out
}

// parentFolders returns the gate's limits as rules for the files above a start in a
// subfolder. They are outside the project to Pi, and inside it to OpenCode.
func (a agent) parentFolders() list {
	var limits list
	for _, root := range a.roots() {
		var above list
		for _, r := range a.surface(pi.Gate) {
			above = append(above, r.as(glob.Parse(r.pattern).After(root+"/").Patterns()...)...)
		}
		for _, r := range above.trimmed() {
			if r.effect != permission.Allow {
				limits = append(limits, r.added(forParents, "../"+r.pattern)...)
			}
		}
	}
	return limits
}

// paths returns the strings that OpenCode can put to read and edit rules.
func (a agent) paths() glob.Region {
	r := glob.Everything.Without(glob.Parse("", "./*", "*/", "*//*"))
	if a.root != "" {
		r = r.Without(glob.Literal(a.root), glob.Prefix(a.root+"/"))
	}
	return r
}

// folders returns the strings that OpenCode can put to the gate.
func (a agent) folders() domain {
	d := domain{suffix: "/*", Region: glob.Region{In: glob.Parse("", "/*")}}
	if a.root != "" {
		d.Region = d.Without(glob.Literal(a.root), glob.Prefix(a.root+"/"))
	}
	return d
}

func wholeFolders(pattern string) bool {
	return glob.IsCatchAll(pattern) || strings.HasSuffix(pattern, "*") && strings.HasSuffix(strings.TrimRight(pattern, "*"), "/")
}

// gateFiles returns what the gate of Pi says about files by name, which
// OpenCode's never sees, as a layer for read and edit.
func (a agent) gateFiles() list {
	// Joined first, a widened rule for folders could hide one for files, and then
	// be left out as personal.
	exact, wider := a.layers(pi.Gate)
	return a.strictest(a.byName(exact.trimmed()), a.byName(wider.trimmed()))
}

// byName returns the limits that the rules of a gate put on single files.
func (a agent) byName(gate list) list {
	var l list
	for _, r := range gate {
		r.own = false
		switch {
		case r.effect != permission.Allow && !wholeFolders(r.pattern):
			r.why = "external_directory sees only folders, so its rules for files stand here."
		case len(l) == 0:
			continue
		default:
			r.effect, r.reason = permission.Allow, ""
		}
		l = append(l, r)
	}
	return append(list{allowAll}, a.within(l, "/*")...)
}
