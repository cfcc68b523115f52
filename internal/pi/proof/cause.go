package proof

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/guard"
	"github.com/permshift/permshift/internal/lazy"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/pi"
	"github.com/permshift/permshift/internal/shell"
	"github.com/permshift/permshift/permission"
)

// RuleCode is the code of a difference that rules could remove.
const RuleCode = "pi-rule"

// cause is why a call differs, and what to do about it.
type cause struct{ code, text, fix string }

// The differences that come from how the two programs look at a call.
var (
	shellPath = cause{"pi-shell-path", "Pi puts the arguments of a command to its path rules, and OpenCode sees only the command's text",
		`add shell rules that hold the path, such as "*.env *"`}
	shellOutside = cause{"pi-shell-outside", "Pi guards every outside path that a command names, and OpenCode only the folders that it enters",
		`add shell rules that hold the path, such as "* /*"`}
	shellPrefix = cause{"pi-shell-prefix", "Pi drops leading NAME=value words before it matches a command, and OpenCode keeps them",
		`where it matters, repeat a rule with "*=* " before its pattern`}
	shellUnchecked = cause{"pi-shell-unchecked", "OpenCode puts no cd, export or bare assignment to its shell rules", ""}
	shellText      = cause{"pi-shell-text", "Pi matches a command without its redirects, and a loop or subshell whole; OpenCode matches each command as typed", ""}
	wrapperPath    = cause{"pi-wrapper", "Pi knows a command that runs another in any folder, and the rules know it by its bare name",
		`add a rule such as shell "/usr/bin/env *" ask`}
	wrapperFlag = cause{"pi-wrapper", "a pattern for -c or -exec cannot stop at the end of the flag, so it matches a little more",
		"add an allow for the commands that you run"}
	wrapperFolder = cause{"pi-wrapper", "Pi asks for /usr/bin/env and the like, and the rule that does so covers their whole folder",
		"add an allow after it for the commands that you run"}
	searchPath = cause{"pi-search-path", "Pi matches the path that grep or find searches, and OpenCode only what is searched for",
		"deny grep and glob if that matters; an agent can still search with the shell"}
	listFolder = cause{"pi-list-folder", "Pi lists a folder with ls, under its own name; OpenCode reads it under the rules for its files", ""}
	spelling   = cause{"pi-path-spelling", "Pi also matches a path as it was typed, with ./ or ../, and OpenCode only its clean form",
		"write the pattern from the project, from ~ or from /"}
	symlink     = cause{"pi-symlink", "Pi also judges what a symlink leads to, and OpenCode only the link", "add rules for the links that your projects have"}
	startFolder = cause{"pi-start-folder", "in a project OpenCode matches only relative paths, so a global rule for an absolute path does not reach them",
		"give such a project its own rules, with relative paths"}
	gateFolder = cause{"pi-gate-folder", "OpenCode's external_directory sees only a file's folder, and cannot tell a read from an edit",
		"allow the folder, if all of it may be reached"}
	oneEdit = cause{"pi-write-edit", "OpenCode has one action for Pi's write and edit, which gets the stricter of their answers", ""}
	mcpName = cause{"pi-mcp-name", "OpenCode knows an MCP tool only as server_tool, and cannot tell it from other tools",
		`add a rule for each server, with the action "SERVER_*"`}
	subfolder = cause{"pi-subfolder", "started in a subfolder, OpenCode spells a file's path from there, and the rule no longer matches it",
		`repeat the rule with "*../" before its pattern, and without its first folders`}
	widerShell = cause{"pi-shell-wider", "OpenCode sees only a command's text, so a rule for a path or a prefix matches more commands than Pi limited",
		"add an allow after it for the commands that you run"}
	widerPath = cause{"pi-subfolder", "a rule that keeps a limit in force from a subfolder also matches this path",
		"remove that rule if you start OpenCode only in the project's folder"}
	policy = cause{"pi-policy", "a global policy keeps this deny in force in every project, also where Pi let a project lift it",
		"remove the policy from your global OpenCode config if projects may lift the deny"}
	personal = cause{"pi-personal-rule", "your global Pi config lets this through, and personal rules are not copied into a project",
		"pass --global to convert your global config too; if it still differs, add the rule to the project's Pi config"}
)

// counts reports whether a looser call decides the verdict. It does not if no rule
// of OpenCode's can tell it from ordinary work, and the user wrote no rule for that very thing.
func counts(t trial, c cause) bool {
	r := t.before.Rule
	switch c {
	case shellUnchecked, shellText:
		namesCommand := strings.IndexAny(r.Pattern, "*?") != 0
		return t.before.Layer == "bash" && !r.Builtin() && namesCommand
	case searchPath:
		return r.Surface == "grep" || r.Surface == "find"
	case listFolder:
		return r.Surface == "ls" && r.Effect == permission.Deny
	case spelling, symlink, startFolder:
		return false
	}
	return true
}

var assignment = lazy.Regexp(`^\w+=`)

func (p *pair) cause(t trial) cause {
	looser := t.gap() > 0
	// If a plainer call differs too, what this one adds is not the cause.
	for _, call := range p.plainer(t) {
		if plain := p.play(call, ""); plain.gap()*t.gap() > 0 && plain.before.Effect() == t.before.Effect() {
			return p.cause(plain)
		}
	}
	byPolicy := !looser && t.after.Rule != nil && t.after.Rule.Action == "tool.use"
	if byPolicy && p.isPersonalDeny(t) {
		return policy
	}
	if c, ok := p.limit(t); ok {
		if byPolicy {
			c.fix = "narrow or remove that policy, as no allow overrides it"
		}
		if !looser && (c == shellOutside || c == searchPath) {
			c.fix = ""
		}
		if looser && counts(t, c) {
			return p.orPersonal(t, c)
		}
		return c
	}
	if t.call.Action == "shell" && looser {
		t.before.Step = commandStep(t.before)
	}
	return p.orPersonal(t, ruleCause(t))
}

// isPersonalDeny reports whether the user's global Pi config alone denies a call.
func (p *pair) isPersonalDeny(t trial) bool {
	global := p.setup.Only(true).Policy("")
	global.Dir = p.pi.Dir
	return global.Decide(t.call).Effect() == permission.Deny
}

// orPersonal returns c, unless the call differs in a project for a rule of the user's global files.
func (p *pair) orPersonal(t trial, c cause) cause {
	if p.setup.Global {
		return c
	}
	for _, s := range t.before.Steps {
		switch {
		case !s.Rule.Personal:
		case t.gap() > 0 && s.Rule.Effect == t.before.Effect():
			return cause{personal.code, "your global Pi config has " + s.Rule.String() + ", and personal rules are not copied into a project", personal.fix}
		case t.gap() < 0 && (s.Rule != p.pi.Fallback || t.after.Effect == permission.Ask):
			return personal
		}
	}
	return c
}

// ruleCause names the rules that disagree.
func ruleCause(t trial) cause {
	if t.before.Layer == "mcp" {
		return mcpName
	}
	after := "OpenCode's own rules say " + string(t.after.Effect)
	if r := t.after.Rule; r != nil && !r.Builtin() {
		after = "OpenCode has " + r.String()
	}
	before := t.before.Rule.String()
	if !t.before.Rule.Builtin() {
		before = "Pi has " + before
	}
	return cause{RuleCode, fmt.Sprintf("%s, and %s", before, after), fmt.Sprintf("add a last rule for %s that says %s", t.call.Action, t.before.Effect())}
}

// plainer returns the calls that are left when a call's trimmings are taken away.
func (p *pair) plainer(t trial) []model.Call {
	var calls []model.Call
	switch action, name := t.call.Action, t.call.Resource; {
	case action == "shell":
		for _, s := range t.before.Steps {
			if s.Layer == "bash" && len(s.Value) < len(name) {
				calls = append(calls, model.Call{Action: action, Resource: s.Value})
			}
		}
	case t.call.Dir != "":
		calls = append(calls, model.Call{Action: action, Resource: name})
	case (action == "read" || action == "edit") && (strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../")):
		calls = append(calls, model.Call{Action: action, Resource: shell.Resolve(p.pi.Dir, name)})
	}
	return calls
}

// limit returns the cause of a difference that lies in the programs, and not in the rules.
func (p *pair) limit(t trial) (cause, bool) {
	name, stricter := t.call.Resource, t.gap() < 0
	switch t.call.Action {
	case "shell":
		if stricter && p.isAddedForShell(t.after) {
			if strings.HasPrefix(t.after.Rule.Resource, "/") {
				return wrapperFolder, true
			}
			return widerShell, true
		}
		return shellLimit(t)
	case "grep", "glob":
		return searchPath, t.call.Dir != ""
	case "read", "edit":
		switch {
		case strings.HasSuffix(name, "/"):
			return listFolder, true
		case path.Clean(name) != name || strings.HasPrefix(name, "../") || strings.Contains(name, `\`):
			return spelling, true
		case stricter && p.matchesTail(t):
			return widerPath, true
		case stricter && t.after.Rule != t.after.Own && p.gateAgrees(t):
			return gateFolder, true
		case stricter && p.setup.Global && shell.Within(p.pi.Dir, shell.Resolve(p.pi.Dir, shell.ExpandHome(p.pi.Home, name))):
			// Stricter is the price of holding in a project elsewhere.
			call := t.call
			return startFolder, p.at("/\uE000").play(call, "").gap() == 0 || p.at(p.pi.Home+"/\uE000").play(call, "").gap() == 0
		}
	}
	return cause{}, false
}

// pattern returns the pattern of a rule or of a policy.
func pattern(r *model.Rule) string {
	if _, rest, _ := strings.Cut(r.Resource, ":"); r.Action == "tool.use" {
		return rest
	}
	return r.Resource
}

// matchesTail reports whether a rule limits a file because it looks like the end of a path that Pi limits.
func (p *pair) matchesTail(t trial) bool {
	if t.after.Rule == nil || glob.IsCatchAll(pattern(t.after.Rule)) {
		return false
	}
	for _, r := range p.pi.Rules {
		for _, whole := range p.relative(r) {
			for _, twin := range guard.FolderTwins(permission.Rule{Resource: whole, Effect: r.Effect}) {
				if twin.Effect == t.after.Effect && glob.Match(twin.Resource, t.call.Resource) {
					return true
				}
			}
		}
	}
	return false
}

// isAddedForShell reports whether a command is decided by a rule that is none of Pi's for bash.
func (p *pair) isAddedForShell(d compare.Decision) bool {
	if d.Rule == nil || d.Rule != d.Own || glob.IsCatchAll(d.Rule.Resource) || slices.Contains(pi.WrapperPatterns(), d.Rule.Resource) {
		return false
	}
	return !slices.ContainsFunc(p.pi.List("bash"), func(r *pi.Rule) bool { return r.Pattern == pattern(d.Rule) })
}

// gateAgrees reports whether Pi's gate too is as strict for the file's folder.
func (p *pair) gateAgrees(t trial) bool {
	return len(t.after.Steps) > 0 && p.pi.Last(pi.Gate, t.after.Steps[0].Resource).Effect == t.after.Effect
}

// commandStep returns the strictest answer to a line's commands, whatever their arguments.
func commandStep(d pi.Decision) pi.Step {
	own := d.Steps[len(d.Steps)-1]
	for _, s := range d.Steps {
		if s.Layer == "bash" && s.Rule.Effect.Strictness() > own.Rule.Effect.Strictness() {
			own = s
		}
	}
	return own
}

func shellLimit(t trial) (cause, bool) {
	var before, after []string
	own := commandStep(t.before)
	for _, s := range t.before.Steps {
		if s.Layer == "bash" {
			before = append(before, s.Value)
		}
	}
	for _, s := range t.after.Steps {
		if s.Action == "shell" && !slices.Contains(after, s.Resource) {
			after = append(after, s.Resource)
		}
	}
	line, looser := t.call.Resource, t.gap() > 0
	byCommand := own.Rule.Effect.Strictness() > t.after.Effect.Strictness()
	wrapperLike := glob.Parse(pi.WrapperPatterns()...).Has(line)
	switch {
	case looser && len(after) == 0 && t.before.Layer != pi.Gate:
		return shellUnchecked, true
	case looser && !byCommand && t.before.Layer == pi.Path:
		return shellPath, true
	case looser && !byCommand, !looser && t.after.Rule != t.after.Own:
		return shellOutside, true
	case len(after) == 0:
		return shellUnchecked, true
	case assignment.MatchString(line):
		return shellPrefix, true
	case own.Rule == pi.NoCommand || !slices.Equal(before, after) || strings.Contains(line, `\`):
		return shellText, true
	case looser && own.Rule == pi.Wrapper && !wrapperLike:
		return wrapperPath, true
	}
	byWrapperRule := t.after.Rule != nil && slices.Contains(pi.WrapperPatterns(), t.after.Rule.Resource)
	return wrapperFlag, !looser && wrapperLike && byWrapperRule && t.after.Effect == permission.Ask
}
