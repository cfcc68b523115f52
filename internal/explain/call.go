package explain

import (
	"errors"
	"fmt"
	"slices"

	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/oc2"
)

// resources says what the actions that need a resource take for one.
var resources = map[string]string{
	"shell": "a command line", "read": "a path", "edit": "a path", compare.Gate: "a folder", "glob": "a pattern", "grep": "a pattern",
	"webfetch": "a URL", "websearch": "a query", "skill": "a skill's name", "subagent": "an agent's id",
	compare.ReadMCP: "SERVER:URI", compare.ListMCP: "an MCP server's name",
}

// normal returns the call in OpenCode 2's names, or what is wrong with it.
func (c Call) normal() (Call, error) {
	typed := c.Action
	c.Action = oc2.Rename(typed)
	switch what, needed := resources[c.Action]; {
	case typed == "":
		return c, errors.New("the action is empty: give one such as shell, read or edit")
	case needed && c.Resource == "":
		return c, fmt.Errorf("%s needs %s after it", typed, what)
	case c.Dir != "" && !slices.Contains([]string{"shell", "glob", "grep"}, c.Action):
		return c, fmt.Errorf("--dir is for shell, glob and grep, not for %s; --cwd sets where OpenCode starts", typed)
	case len(c.Also)+len(c.MoveTo) > 0 && c.Action != "edit":
		return c, fmt.Errorf("--also and --move-to are for edit and patch, not for %s", typed)
	case len(c.MoveTo) > 1+len(c.Also):
		return c, errors.New("a patch cannot have more --move-to targets than files")
	}
	return c, nil
}

func (c Call) model() model.Call {
	return model.Call{Action: c.Action, Resource: c.Resource, Dir: c.Dir, More: c.Also, MoveTo: c.MoveTo}
}
