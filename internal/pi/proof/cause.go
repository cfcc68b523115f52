package proof

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/pi"
	"github.com/permshift/permshift/internal/shell"
	"github.com/permshift/permshift/permission"
)

// RuleCode is the code of a difference that rules could remove.
const RuleCode = "pi-rule"

// cause is why a call differs, and what to do about it.
type cause struct{ code, text, fix string }

// What no rule of OpenCode's can say as Pi does.
var (
	shellPath = cause{"pi-shell-path", "Pi puts the arguments of a command to its path rules, and OpenCode sees only the command's text",
		"ask for the commands that read or write files"}
	shellOutside = cause{"pi-shell-outside", "Pi guards every outside path that a command names, and OpenCode only the folders that it enters",
		"ask for the commands that read or write files"}
	shellPrefix = cause{"pi-shell-prefix", "Pi drops leading NAME=value words before it matches a command, and OpenCode keeps them",
		`where it matters, repeat a rule with "*=* " before its pattern`}
	shellUnchecked = cause{"pi-shell-unchecked", "OpenCode puts no cd, export or bare assignment to its shell rules", ""}
	shellText      = cause{"pi-shell-text", "Pi matches a command without its redirects, and a loop or subshell whole; OpenCode matches each command as typed", ""}
	wrapperPath    = cause{"pi-wrapper", "Pi knows a command that runs another in any folder, and the rules know it by its bare name",
		`add a rule such as shell "/usr/bin/env *" ask`}
	wrapperFlag = cause{"pi-wrapper", "a pattern for -c or -exec cannot stop at the end of the flag, so it matches a little more",
		"add an allow for the commands that you run"}
	searchPath = cause{"pi-search-path", "Pi matches the path that grep or find searches, and OpenCode only what is searched for",
		"ask for grep and glob, if that is worth the prompts"}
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
	personal = cause{"pi-personal-rule", "your global Pi config lets this through, and personal rules are not copied into a project",
		"convert it with --global; if it still differs, add the rule to the project's Pi config and convert again"}
)

var assignment = regexp.MustCompile(`^\w+=`)

func (p *pair) cause(t trial) cause {
	looser := t.gap() > 0
	// If a plainer call differs too, what this one adds is not the cause.
	for _, call := range p.plainer(t) {
		if plain := p.play(call, ""); plain.gap()*t.gap() > 0 && plain.before.Effect() == t.before.Effect() {
			return p.cause(plain)
		}
	}
	if c, ok := p.limit(t); ok {
		if !looser && (c == shellOutside || c == searchPath) {
			c.fix = ""
		}
		return c
	}
	if t.call.Action == "shell" && looser {
		t.before.Step = commandStep(t.before)
	}
	mine := slices.IndexFunc(t.before.Steps, func(s pi.Step) bool { return s.Rule.Personal && s.Rule.Effect == t.before.Effect() })
	switch {
	case p.setup.Global:
	case looser && mine >= 0:
		c := personal
		c.text = "your global Pi config has " + t.before.Steps[mine].Rule.String() + ", and personal rules are not copied into a project"
		return c
	case !looser && slices.ContainsFunc(t.before.Steps, func(s pi.Step) bool {
		return s.Rule.Personal && (s.Rule != p.pi.Fallback || t.after.Effect == permission.Ask)
	}):
		return personal
	}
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
		return shellLimit(t)
	case "grep", "glob":
		return searchPath, t.call.Dir != ""
	case "read", "edit":
		switch {
		case strings.HasSuffix(name, "/"):
			return listFolder, true
		case path.Clean(name) != name || strings.HasPrefix(name, "../") || strings.Contains(name, `\`):
			return spelling, true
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
	return wrapperFlag, !looser && wrapperLike && t.after.Effect == permission.Ask && t.after.Rule != nil &&
		slices.Contains(pi.WrapperPatterns(), t.after.Rule.Resource)
}
