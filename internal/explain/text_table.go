package explain

import (
	"slices"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/permission"
)

// textActions are the actions that text has room for within 100 characters.
var textActions = []string{"shell", "read", "edit", compare.Gate, "grep", "webfetch", "skill", "subagent", mcp}

func columnTitle(action string) string {
	if action == compare.Gate {
		return "outside"
	}
	return action
}

const legend = "* has exceptions, ? cannot be told. outside: any path outside the project. mcp: any other tool."

const (
	// A longer id gets a line of its own.
	maxID = 22
	// The titles are repeated, so that some are always on the screen.
	rowsPerTitle = 30
)

// tables gives each agent a line for the last program, and below it what is
// different in each of the others.
func (p page) tables() []string {
	main, others := p.Tables[len(p.Tables)-1], p.Tables[:len(p.Tables)-1]
	var ids, labels []string
	for _, t := range p.Tables {
		for _, row := range t.Agents {
			ids = append(ids, row.ID)
		}
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	for _, t := range others {
		labels = append(labels, "  in "+t.Name)
	}
	room := min(maxID, widest(slices.Concat(ids, labels, []string{"agent"})))

	titles := []string{"mode"}
	for _, action := range textActions {
		titles = append(titles, columnTitle(action))
	}
	line := func(label string, cells []string) string {
		text := pad(label, room) + "  " + pad(cells[0], len("subagent "))
		for i, cell := range cells[1:] {
			text += pad(cell, max(len("allow*"), len(titles[1+i]))+1)
		}
		return text
	}

	lines, since := []string{"Agents in " + main.Name}, rowsPerTitle
	for _, id := range ids {
		if since >= rowsPerTitle {
			lines, since = append(lines, "", line("agent", titles)), 0
		}
		before, label, own := len(lines), id, main.cells(id)
		if width(id) > room {
			lines, label = append(lines, id), ""
		}
		lines = append(lines, line(label, own))
		for i, t := range others {
			if cells := t.cells(id); !slices.Equal(cells, own) {
				for j := range cells {
					if cells[j] == own[j] {
						cells[j] = ""
					}
				}
				lines = append(lines, line(labels[i], cells))
			}
		}
		since += len(lines) - before
	}

	lines = append(lines, "", legend)
	if len(others) > 0 {
		lines = append(lines, "A second line shows the cells that differ. permshift verify finds every difference.")
	}
	for _, t := range p.Tables {
		if len(t.Notes) > 0 {
			lines = slices.Concat(lines, []string{"", "Notes on " + t.Name + ":"}, p.notes(t.Notes))
		}
	}
	return lines
}

// cells returns an agent's mode, and its text for each column.
func (t Table) cells(id string) []string {
	cells := make([]string, 1+len(textActions))
	i := slices.IndexFunc(t.Agents, func(r Row) bool { return r.ID == id })
	if i < 0 {
		cells[0] = string(golden.Absent)
		return cells
	}
	cells[0] = t.Agents[i].Mode
	for j, action := range textActions {
		cells[1+j] = cellText(t.Agents[i].Actions, action, "")
	}
	return cells
}

// cellText returns the text of an action's cell, or otherwise if there is none.
func cellText(cells []Cell, action string, otherwise permission.Effect) string {
	i := slices.IndexFunc(cells, func(c Cell) bool { return c.Action == action })
	switch {
	case i < 0:
		return string(otherwise)
	case cells[i].Effect == golden.Unknown:
		return "?"
	case cells[i].Exceptions:
		return string(cells[i].Effect) + "*"
	}
	return string(cells[i].Effect)
}
