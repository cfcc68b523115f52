package explain

import (
	"slices"
	"strings"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/model"
)

// mcp is the table's name for all MCP and plugin tools.
const mcp = "mcp"

// tableActions are the actions of a table, in the order of its cells.
var tableActions = []string{"shell", "read", "edit", compare.Gate, "glob", "grep", "webfetch", "websearch", "skill", "subagent", "question", mcp}

// nameless is a command, path and tool name that no rule is likely to single out.
const nameless = "zqj0"

// Tables returns each version's agents against actions: all of them, or the one named.
func (s *Start) Tables(only string) (*Report, error) {
	if only != "" {
		if err := s.checkAgent(only); err != nil {
			return nil, err
		}
	}
	r := s.report()
	if s.pi != nil {
		r.Tables = append(r.Tables, s.piTable(only))
	}
	for _, v := range s.versions {
		c := v.Config
		problems := slices.Concat(c.Opaque, c.Ignored)
		if only != "" {
			problems = model.Concerning(problems, only)
		}
		t := Table{Program: v.Program(), Agents: []Row{}, Notes: golden.NotesOf(problems)}
		for _, a := range c.Agents {
			listed := only == "" && !a.Internal
			if !listed && a.ID != only {
				continue
			}
			row, err := s.row(v, a)
			if err != nil {
				return nil, err
			}
			t.Agents = append(t.Agents, row)
		}
		slices.SortFunc(t.Agents, func(a, b Row) int { return strings.Compare(a.ID, b.ID) })
		r.Tables = append(r.Tables, t)
	}
	return r, nil
}

func (s *Start) row(v *golden.Start, a *model.Agent) (Row, error) {
	// The prover knows a project by its real paths.
	proved := *v.Config
	proved.Place = s.setup.Started()
	row := Row{ID: a.ID, Mode: a.Mode}
	for _, action := range tableActions {
		call, claim := golden.Call{Agent: a.ID, Action: action, Resource: nameless}, action
		switch action {
		case compare.Gate:
			call.Resource = "/" + nameless
		case mcp:
			call.Action, claim = nameless, "*"
		}
		d, err := v.Decide(call)
		if err != nil {
			return Row{}, err
		}
		cell := Cell{Action: action, Effect: d.Effect}
		cases, decided := compare.Every(&proved, a, claim, "*")
		if !decided {
			cell.Effect = golden.Unknown
		}
		cell.Exceptions = cell.Effect != golden.Unknown && slices.ContainsFunc(cases, func(k compare.Case) bool { return excepts(cell, k) })
		row.Actions = append(row.Actions, cell)
	}
	return row, nil
}

// excepts reports whether a case is an exception to a cell. What would mark
// the cell for every setup is not: the gate has a cell of its own, and a line
// that raises no check and the browser skill are OpenCode's doing.
func excepts(cell Cell, k compare.Case) bool {
	effect := k.Effect
	switch {
	case cell.Action == mcp && compare.IsBuiltinName(k.Call.Action),
		cell.Action == "shell" && k.Call.Resource == compare.UncheckedLine,
		cell.Action == "skill" && k.Call.Resource == "browser" && k.Rule != nil && k.Rule.Builtin():
		return false
	case (cell.Action == "read" || cell.Action == "edit") && k.Own != nil:
		effect = k.Own.Effect
	}
	return effect != cell.Effect
}
