package lint

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	v1 "github.com/permshift/permshift/internal/opencode/v1"
	v2 "github.com/permshift/permshift/internal/opencode/v2"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/permission"
)

// removed reports whether OpenCode 2 does without one of OpenCode 1's actions.
func (l *linter) removed(action string) bool {
	return slices.Contains(l.setup.Place.Release(model.V2).Absent, action)
}

// spellings are the names that an action may be a misspelling of.
var spellings = append(compare.Actions(), "bash", "task", "write", "patch", "todowrite", "doom_loop", compare.SessionMove)

// notInName matches what OpenCode takes out of an MCP tool's name, and no other tool's has.
var notInName = regexp.MustCompile(`[^A-Za-z0-9_*?-]`)

func (l *linter) checkActions() {
	servers, scripts := l.installed()
	for _, p := range l.rules {
		switch renamed := v2.Rename(strings.TrimSuffix(p.Action, "*")); {
		case l.file(p.Rule).HasPlaceholder(p.Action):
		case p.Version == model.V2 && listed(p.Rule) && renamed != strings.TrimSuffix(p.Action, "*"):
			l.oldName(p, renamed)
		case p.Version == model.V2 && listed(p.Rule) && l.removed(p.Action):
			if p.Effect != permission.Allow && (p.Action != "todowrite" || !p.config.Todo) {
				l.dead(removedAction, p.Rule, note{
					message: "OpenCode 2 has no doom_loop, lsp, list or plan action, and todowrite only as an experiment, so this rule does nothing",
					fix:     "delete it",
				})
			}
		case !compare.IsBuiltinName(p.Action) && !slices.Contains(scripts, p.Action):
			l.unknownName(p, servers)
		}
	}
	l.checkDormant()
	for _, p := range l.policies {
		if p.Action == "tool.use" && !l.file(p.Rule).HasPlaceholder(p.Resource) {
			l.policy(p, servers)
		}
	}
}

// installed returns the names of the MCP servers and of the tool scripts.
func (l *linter) installed() (servers, scripts []string) {
	for _, f := range l.setup.Files {
		mcp := f.Root.Get("mcp")
		for _, e := range slices.Concat(mcp.Members(), mcp.Get("servers").Members()) {
			if f.Kind == setup.JSON && e.Key != "servers" {
				servers = append(servers, notInName.ReplaceAllString(e.Key, "_"))
			}
		}
	}
	for _, script := range l.setup.Scripts {
		scripts = append(scripts, strings.TrimSuffix(path.Base(script.Path), path.Ext(script.Path)))
	}
	return servers, scripts
}

// hasTwinFor reports whether a rule's block says the same of an action that is spelt right.
func hasTwinFor(p placed, action string) bool {
	for r := range p.blockRules() {
		if r != p.Rule && r.Action != "*" && compare.AppliesTo(r, action) && r.Pattern == p.Pattern && r.Effect == p.Effect {
			return true
		}
	}
	return false
}

func (l *linter) oldName(p placed, renamed string) {
	n := note{
		message: fmt.Sprintf("OpenCode 2 calls %s %s, so this rule matches nothing", strings.TrimSuffix(p.Action, "*"), renamed),
		example: l.exampleFor(renamed, p.Resource), fix: "write " + renamed + " as the action",
	}
	if glob.IsLiteral(p.Action) {
		n.repair = fieldRepair(p.Rule, "action", renamed)
	} else if hasTwinFor(p, renamed) {
		return // the wildcard is kept for MCP tools
	}
	l.dead(v1Action, p.Rule, n)
}

// unknownName looks at an action that is not built in, which most often is an MCP or plugin tool.
func (l *linter) unknownName(p placed, servers []string) {
	name := p.Action
	switch {
	case notInName.MatchString(name):
		n := note{message: "no tool has a name like this, so the rule matches nothing", fix: "name a tool as the action, and give commands and paths as its patterns"}
		if clean := notInName.ReplaceAllString(name, "_"); ofServer(clean, servers) {
			n.example, n.fix = l.exampleFor(clean, "*"), fmt.Sprintf("write %q: an MCP tool is named server_tool, with _ for other punctuation", clean)
		} else if strings.Contains(name, " ") {
			n.example = l.exampleFor("shell", name)
		}
		l.dead(unknownAction, p.Rule, n)
	case slices.Contains(servers, name):
		if !hasTwinFor(p, name+"_tool") {
			l.dead(unknownAction, p.Rule, note{
				message: "this is the name of an MCP server, not of a tool, so the rule matches nothing",
				example: l.call(name+"_search", "*"), fix: fmt.Sprintf("write %q", name+"_*"),
			})
		}
	default:
		if meant := misspelt(name, servers); meant != "" && !hasTwinFor(p, meant) {
			spelt := meant
			if !listed(p.Rule) || p.Version == model.V1 {
				spelt = v1.Name(meant)
			}
			l.dead(unknownAction, p.Rule, note{
				message: fmt.Sprintf("no built-in tool is named %s, so the rule does not cover %s", name, spelt),
				example: l.exampleFor(meant, p.Resource), fix: "write " + spelt + ", unless this is a plugin's tool",
			})
		}
	}
}

func ofServer(name string, servers []string) bool {
	return slices.ContainsFunc(servers, func(server string) bool { return strings.HasPrefix(name, server+"_") })
}

// misspelt returns OpenCode 2's name for the action that name was meant to be, or "".
func misspelt(name string, servers []string) string {
	if !glob.IsLiteral(name) || compare.IsBuiltinName(name) || ofServer(name, servers) {
		return ""
	}
	return v2.Rename(nearest(name, spellings))
}

// policy looks at the action and the resource that a tool.use policy joins with a colon.
func (l *linter) policy(p placed, servers []string) {
	action, rest, joined := strings.Cut(p.Resource, ":")
	if !joined {
		rest = "*"
	}
	fixed := func(action string) string { return fmt.Sprintf("write %q", action+":"+rest) }
	switch renamed, meant := v2.Rename(action), misspelt(action, servers); {
	case renamed != action:
		l.dead(v1Action, p.Rule, note{
			message: fmt.Sprintf("OpenCode 2 calls %s %s, so this policy matches nothing", action, renamed),
			example: l.exampleFor(renamed, rest), fix: fixed(renamed), repair: fieldRepair(p.Rule, "resource", renamed+":"+rest),
		})
	case meant != "":
		l.dead(unknownAction, p.Rule, note{
			message: fmt.Sprintf("no built-in tool is named %s, so the policy does not cover %s", action, meant),
			example: l.exampleFor(meant, rest), fix: fixed(meant),
		})
	case !joined && (glob.IsLiteral(action) || strings.Contains(action[:strings.IndexAny(action, "*?")], " ")):
		n := note{message: "a policy is matched against action:resource, and this one has no colon", example: l.exampleFor(action, "*"), fix: fixed(action)}
		if strings.Contains(action, " ") {
			n.example, n.fix = l.exampleFor("shell", action), fmt.Sprintf("write %q", "shell:"+action)
		}
		l.dead(deadPolicy, p.Rule, n)
	case (isFileAction(action) || action == compare.Gate) && startsAtHome(rest):
		full := v2.Expand(action, rest, l.setup.Place.Home)
		l.dead(unexpandedHome, p.Rule, note{
			message: "OpenCode 2 does not expand ~ or $HOME in a policy", example: l.exampleFor(action, full),
			fix: "write the home folder out, or put * for it",
		})
	}
}

// nearest returns the first of names that differs from name by a slip of the keys, or "".
// The first letter must agree: batch and mgrep are tools of their own.
func nearest(name string, names []string) string {
	squeeze := strings.NewReplacer("_", "", "-", "")
	a := squeeze.Replace(strings.ToLower(name))
	for _, known := range names {
		b := squeeze.Replace(known)
		if slips := 1 + len(b)/10; a != "" && a[0] == b[0] && within(a, b, slips) {
			return known
		}
	}
	return ""
}

// within reports whether at most n letters are added, dropped, changed or swapped between a and b.
func within(a, b string, n int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	switch {
	case a == "" || b == "":
		return len(a)+len(b) <= n
	case n == 0:
		return false
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return within(a[1:], b[1:], n-1) || within(a[1:], b, n-1) || within(a, b[1:], n-1) || swapped && within(a[2:], b[2:], n-1)
}
