package flatten

import (
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/guard"
	"github.com/permshift/permshift/internal/pi"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/permission"
)

// commands returns the rules for commands as Pi sees them.
func (a agent) commands() list {
	ask := rule{effect: permission.Ask}
	return a.strictest(a.surface("bash"), floor(ask.added(forWrappers, pi.WrapperPatterns()...))).trimmed()
}

// shell returns the rules for commands. Pi parses a command, and OpenCode matches
// its text, so each of Pi's limits gets rules for the usual ways to spell it.
func (a agent) shell() list {
	ask := rule{effect: permission.Ask}
	l := a.commands()
	winning := append(l[:1:1], a.prune(l[:1], l[1:], anything)...)
	limits := slices.Concat(
		ifUnnamed(winning, ask.added(forWrappers, "/bin/*", "/usr/bin/*")),
		prefixTwins(winning), redirectTwins(winning), a.outsideArguments(), a.pathArguments(),
	)
	// Under a deny for everything, each ask has to be written once for every allow. A deny is written once.
	if l[0].effect == permission.Deny && len(winning.denying(false))*len(limits.denying(false)) > maxNarrowedAsks {
		for i, r := range limits {
			if r.effect == permission.Ask {
				limits[i].effect, limits[i].raised = permission.Deny, true
			}
		}
	}
	return a.tighten(l, limits)
}

// maxNarrowedAsks is about as many added rules as someone would read through.
const maxNarrowedAsks = 60

// allowsAnyCommand reports whether a rule looser than level matches commands whatever their first word.
func allowsAnyCommand(l list, level int) bool {
	return slices.ContainsFunc(l, func(r rule) bool { return r.level() < level && strings.IndexAny(r.pattern, "*?") == 0 })
}

// ifUnnamed returns the asks, unless l lets through only commands that it names.
func ifUnnamed(l, asks list) list {
	if allowsAnyCommand(l, permission.Ask.Strictness()) {
		return asks
	}
	return nil
}

// afterAssignment is what a twin has before its rule's pattern.
const afterAssignment = "*=* "

// withoutStaleTwins drops from the earlier rules the twins of limits that l lifts.
// They can stay in force, since to undo them would take a catch-all that also hides other files' rules.
func withoutStaleTwins(earlier, l list) list {
	return slices.DeleteFunc(slices.Clone(earlier), func(twin rule) bool {
		inList := slices.ContainsFunc(l, func(r rule) bool { return r.pattern == twin.pattern })
		return strings.HasPrefix(twin.pattern, afterAssignment) && twin.effect == permission.Deny && !inList
	})
}

// prefixTwins keeps each limit in force after assignments, as in "CI=1 rm x".
func prefixTwins(l list) list {
	var twins list
	for _, r := range l[1:] {
		first, _, _ := strings.Cut(r.pattern, " ")
		switch {
		case strings.Index(first, "=") > 0 && r.level() < l[0].level():
			// Such a rule matches no command in Pi, and any command with this prefix in OpenCode.
			twins = append(twins, l[0].added(forPrefixes, r.pattern)...)
		case !strings.HasPrefix(r.pattern, "*") && allowsAnyCommand(l, r.level()):
			twins = append(twins, r.added(forPrefixes, afterAssignment+r.pattern)...)
		}
	}
	return twins
}

// redirectTwins keeps each limit in force before a redirect, as in "git push > log".
func redirectTwins(l list) list {
	var twins list
	for _, r := range l[1:] {
		twins = append(twins, r.added(forRedirects, resources(guard.RedirectTwins(r.plain("shell")))...)...)
	}
	return twins
}

// pathArguments returns limits for the commands that name a path which Pi's path rules limit.
func (a agent) pathArguments() list {
	var limits list
	for _, root := range a.roots() {
		for _, r := range fromRoot(a.surface(pi.Path), root).trimmed() {
			switch {
			case r.effect == permission.Allow:
			case glob.IsCatchAll(r.pattern):
				// These are the words that Pi takes for paths.
				limits = append(limits, r.added(forArguments, "*/*", "* .*", `* ".*`, "* '.*")...)
			default:
				limits = append(limits, r.added(forArguments, asArgument(a.spellings(r.pattern)...)...)...)
			}
		}
	}
	return limits
}

// outsideArguments returns limits for the commands that name a path which Pi's gate limits.
func (a agent) outsideArguments() list {
	var limits list
	for _, r := range a.surface(pi.Gate).trimmed() {
		var patterns []string
		switch {
		case r.effect == permission.Allow:
			continue
		case glob.IsCatchAll(strings.TrimPrefix(r.pattern, "/")):
			// No pattern can say "all but >/dev/null", so a redirect without a space is known by its folder or its depth.
			patterns = append(asArgument("../*"), "* .. *", "* /*", `* "/*`, "* '/*", "* ?:/*", "*>/etc/*", "*>/tmp/*", "*>/*/*/*")
			if a.Last(pi.Gate, setup.Join(a.Home, unnamed)).Effect != permission.Allow {
				patterns = append(patterns, asArgument("~/*")...)
			}
			// This is Pi's default, and tells nothing about the user.
			r.personal = r.personal && r.effect == permission.Deny
		case strings.HasPrefix(r.pattern, "*"):
			rest := strings.TrimLeft(r.pattern, "*")
			patterns = asArgument("/*"+rest, "~*"+rest, "..*"+rest)
			if strings.HasPrefix(rest, "/") {
				patterns = append(patterns, asArgument(rest)...)
			}
		default:
			patterns = asArgument(a.spellings(r.pattern)...)
		}
		limits = append(limits, r.added(forOutside, patterns...)...)
	}
	return limits
}

// spellings returns patterns for the ways in which a command names a path. Only one in the home folder has several.
func (a agent) spellings(pattern string) []string {
	rest, atHome := strings.CutPrefix(pattern, a.Home+"/")
	switch {
	case pattern == a.Home:
		return []string{"~"}
	case !atHome:
		return []string{pattern}
	case rest == "" || strings.IndexAny(rest, "*?") == 0:
		return []string{"~/" + rest, "/home/*/" + rest, "/Users/*/" + rest, "/root/" + rest, "../" + rest}
	}
	return []string{"*/" + rest}
}

// asArgument returns patterns for the commands that have one of the paths as an
// argument: bare, quoted, after a redirect, or after a folder such as "./".
func asArgument(paths ...string) []string {
	var patterns []string
	for _, p := range paths {
		// What may stand before and after the path.
		around := [][2]string{{"* ", " *"}, {"*>", " *"}, {`*"`, `"*`}, {"*'", "'*"}}
		switch {
		case strings.HasPrefix(p, "*"), strings.HasPrefix(p, "~/"), strings.HasPrefix(p, "../"):
			p, around = strings.TrimLeft(p, "*"), [][2]string{{"*", " *"}, {"*", `"*`}, {"*", "'*"}}
		case !strings.HasPrefix(p, "/"):
			around = append(around, [2]string{"*/", " *"}, [2]string{"*/", `"*`})
		}
		for _, text := range around {
			if strings.HasSuffix(p, "*") {
				text[1] = ""
			}
			patterns = append(patterns, text[0]+p+text[1])
		}
	}
	return slices.Compact(patterns)
}
