package v1

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/shell"
)

// callGate is the action that guards everything outside the project.
const callGate = "external_directory"

// Raise returns the checks that OpenCode 1 makes for a call, in its own
// names: bash for shell and task for subagent.
func Raise(p model.Place, c model.Call) model.Raised {
	switch c.Action {
	case "shell":
		return shellRaise(p, c)
	case "read":
		file := p.System.Resolve(callStart(p), c.Resource)
		return callAsk(callGateAt(p, nil, c.Resource, file), "read", FileResource(p, file))
	case "edit":
		return callEdit(p, c)
	case "glob":
		r := callAsk(nil, "glob", c.Resource)
		if dir := p.System.Resolve(callStart(p), c.Dir); !callInside(p, dir) {
			r.Checks = callGateOn(r.Checks, dir)
		}
		return r
	case "grep":
		r := callAsk(nil, "grep", c.Resource)
		r.Checks = callGateAt(p, r.Checks, c.Dir, p.System.Resolve(callStart(p), c.Dir))
		return r
	case "lsp":
		return callAsk(callGateAbove(p, nil, p.System.Resolve(callStart(p), c.Resource)), "lsp", "*")
	case "webfetch", "websearch", "skill":
		return callAsk(nil, c.Action, c.Resource)
	case "subagent":
		return callAsk(nil, "task", c.Resource)
	case "opencode_read_mcp_resource":
		return callAsk(nil, "read", "mcp:"+c.Resource)
	case "opencode_list_mcp_resources":
		return callAsk(nil, "read", "mcp:"+c.Resource+":*")
	case "doom_loop":
		// The session asks this about a repeated tool. It is no tool, so nothing hides.
		return model.Raised{Checks: callAsk(nil, c.Action, c.Resource).Checks}
	case callGate:
		dir := shell.ExpandHome(p.Home, strings.TrimSuffix(c.Resource, "/*")+"/")
		return model.Raised{Checks: callGateOn(nil, p.System.Resolve(callStart(p), dir))}
	}
	if slices.Contains(p.Release(model.V1).Unchecked, c.Action) {
		return model.Raised{Tool: c.Action}
	}
	if slices.Contains(p.Release(model.V1).Absent, c.Action) {
		return model.Raised{Tool: c.Action, Refused: "OpenCode 1 has no " + c.Action + " tool"}
	}
	return callAsk(nil, c.Action, "*")
}

// FileResource returns what read and edit rules are matched against for a file:
// the way to it from the git root, or from / outside any repository.
func FileResource(p model.Place, absPath string) string {
	if p.NoGit {
		return p.System.Relative(model.Drive(p.Dir)+"/", absPath)
	}
	return p.System.Relative(p.Root, absPath)
}

// callEdit covers edit, write and apply_patch. A move target passes the gate, but
// edit rules never see it.
func callEdit(p model.Place, c model.Call) model.Raised {
	var gates []model.Check
	resources := make([]string, 0, 1+len(c.More))
	for i := range max(1+len(c.More), len(c.MoveTo)) {
		if i <= len(c.More) {
			typed := c.Resource
			if i > 0 {
				typed = c.More[i-1]
			}
			file := p.System.Resolve(callStart(p), typed)
			gates = callGateAbove(p, gates, file)
			resources = append(resources, FileResource(p, file))
		}
		if i < len(c.MoveTo) {
			gates = callGateAbove(p, gates, p.System.Resolve(callStart(p), c.MoveTo[i]))
		}
	}
	return callAsk(gates, "edit", resources...)
}

// callAsk ends a call with its tool's own check.
func callAsk(before []model.Check, action string, resources ...string) model.Raised {
	return model.Raised{Tool: action, Checks: append(before, model.Check{Action: action, Resources: resources})}
}

// callStart is the folder that relative paths start from. OpenCode 1 resolves its
// symlinks, but not those of the paths that it is given.
func callStart(p model.Place) string { return cmp.Or(p.RealDir, p.Dir) }

func callInside(p model.Place, abs string) bool {
	return p.System.Within(callStart(p), abs) || !p.NoGit && p.Root != "/" && p.System.Within(p.Root, abs)
}

// callGateAt adds the gate for a path that may be a file or a folder.
func callGateAt(p model.Place, checks []model.Check, typed, abs string) []model.Check {
	if callInside(p, abs) {
		return checks
	}
	return callGateOn(checks, shell.Folder(p, typed, abs))
}

// callGateAbove adds the gate for a path that is taken to be a file.
func callGateAbove(p model.Place, checks []model.Check, abs string) []model.Check {
	if callInside(p, abs) {
		return checks
	}
	return callGateOn(checks, path.Dir(abs))
}

func callGateOn(checks []model.Check, dir string) []model.Check {
	resource := strings.ReplaceAll(shell.Contents(dir), `\`, "/")
	return append(checks, model.Check{Action: callGate, Resources: []string{resource}})
}
