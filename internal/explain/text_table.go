package explain

import (
	"slices"
	"strings"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
)

// columns are the actions that text has room for within 100 characters.
var columns = []struct{ action, title string }{
	{"shell", "shell"}, {"read", "read"}, {"edit", "edit"}, {compare.Gate, "outside"}, {"grep", "grep"},
	{"webfetch", "webfetch"}, {"skill", "skill"}, {"subagent", "subagent"}, {mcp, "mcp"},
}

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
	for _, c := range columns {
		titles = append(titles, c.title)
	}
	line := func(label string, cells []string) string {
		text := pad(label, room) + "  " + pad(cells[0], len("subagent "))
		for i, cell := range cells[1:] {
			text += pad(cell, max(len("allow*"), len(columns[i].title))+1)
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

	lines = append(lines, "", "* has exceptions, ? cannot be told. outside: any path outside the project. mcp: any other tool.")
	if len(others) > 0 {
		lines = append(lines, "A second line shows the cells that differ. permshift verify finds every difference.")
	}
	for _, t := range p.Tables {
		if len(t.Notes) > 0 {
			lines = slices.Concat(lines, []string{"", "Notes on " + t.Name + ":"}, p.notes("  ", t.Notes))
		}
	}
	return lines
}

// cells returns an agent's mode, and its text for each column.
func (t Table) cells(id string) []string {
	cells := make([]string, 1+len(columns))
	i := slices.IndexFunc(t.Agents, func(r Row) bool { return r.ID == id })
	if i < 0 {
		cells[0] = string(golden.Absent)
		return cells
	}
	cells[0] = t.Agents[i].Mode
	for j, column := range columns {
		for _, cell := range t.Agents[i].Actions {
			if cell.Action != column.action {
				continue
			}
			cells[1+j] = strings.Replace(string(cell.Effect), string(golden.Unknown), "?", 1)
			if cell.Exceptions {
				cells[1+j] += "*"
			}
		}
	}
	return cells
}
