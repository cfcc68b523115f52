package v1

import (
	"strings"

	"github.com/permshift/permshift/internal/model"
)

// Builtins returns OpenCode 1's own rules and agents. Agents may enter the
// folders in opened, those of skills and references, without asking.
func Builtins(p model.Place, opened []string) model.Builtins {
	own := p.Builtins(model.V1, opened)
	for _, a := range own.Agents {
		for _, r := range a.Rules {
			// An edit rule for one of OpenCode's own folders is spelt as its files will be.
			if r.Action == "edit" && strings.HasPrefix(r.Resource, p.Data) {
				r.Resource = FileResource(p, r.Resource)
				r.Pattern = r.Resource
			}
		}
	}
	return own
}

// Name returns OpenCode 1's name for the action that OpenCode 2 calls action.
func Name(action string) string {
	switch action {
	case "shell":
		return "bash"
	case "subagent":
		return "task"
	case "opencode_read_mcp_resource", "opencode_list_mcp_resources":
		return "read"
	}
	return action
}
