package explain

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/report"
	"github.com/permshift/permshift/permission"
)

// Formats lists the formats of explain, the default first.
var Formats = []string{"text", "json", "csv", "markdown"}

// Write writes the overview in one of the Formats.
func (o *Overview) Write(w io.Writer, format string) error {
	switch format {
	case "json":
		return writeJSON(w, o)
	case "csv":
		return o.table(tableActions, true).WriteCSV(w)
	case "markdown":
		return o.writeMarkdown(w)
	}
	return o.writeText(w)
}

// table lays the rows out. actions are the columns if there is no call.
func (o *Overview) table(actions []string, withNotes bool) report.Table {
	titles := []string{"repository", "folder", "agent", "mode"}
	if o.Call != nil {
		titles = append(titles, "effect", "rule", "source", "program", "differs")
	} else {
		for _, action := range actions {
			titles = append(titles, columnTitle(action))
		}
		titles = append(titles, "program")
	}
	t := report.Table{append(titles, "notes")}
	for _, row := range o.Rows {
		cells := []string{row.Repository, row.Folder, row.Agent, row.Mode}
		if o.Call != nil {
			var rule, source string
			if row.Rule != nil {
				rule, source = ruleText(*row.Rule), row.Rule.Source
			}
			cells = append(cells, string(row.Effect), rule, source, row.Program, strings.Join(row.Differs, ", "))
		} else {
			for _, action := range actions {
				cells = append(cells, cellText(row.Actions, action, row.Effect))
			}
			cells = append(cells, row.Program)
		}
		var notes []string
		if withNotes {
			notes = row.noteTexts()
		}
		t = append(t, append(cells, strings.Join(notes, "; ")))
	}
	return t
}

func (row OverviewRow) noteTexts() []string {
	var texts []string
	for _, n := range row.Notes {
		if n.Source != "" {
			n.Message = n.Source + ": " + n.Message
		}
		texts = append(texts, n.Message)
	}
	return texts
}

// headline says what was asked, and counts the answers to a call.
func (o *Overview) headline() string {
	repositories, effects := map[string]bool{}, map[permission.Effect]int{}
	for _, row := range o.Rows {
		repositories[row.Repository] = true
		effects[row.Effect]++
	}
	where := fmt.Sprintf("in %d repositories", len(repositories))
	if len(repositories) == 1 {
		where = "in 1 repository"
	}
	if o.Call == nil {
		return "What each agent may do, " + where
	}
	var counts []string
	for _, e := range []permission.Effect{permission.Allow, permission.Ask, permission.Deny, golden.Unknown, golden.Absent, Failed} {
		if effects[e] > 0 {
			counts = append(counts, fmt.Sprint(effects[e], " ", e))
		}
	}
	return fmt.Sprintf("Who can %s, %s? %s.", callText(o.Call), where, strings.Join(counts, ", "))
}

func (o *Overview) writeMarkdown(w io.Writer) error {
	if _, err := fmt.Fprintf(w, "### %s\n\n", report.MarkdownText(o.headline())); err != nil {
		return err
	}
	if err := o.table(tableActions, true).WithoutEmptyColumns().WriteMarkdown(w); err != nil || o.Call != nil {
		return err
	}
	_, err := fmt.Fprintf(w, "\n%s\n", report.MarkdownText(legend))
	return err
}

// writeText puts the notes below the table, each once, as they would make its lines too long.
func (o *Overview) writeText(w io.Writer) error {
	if _, err := fmt.Fprintf(w, "%s\n\n", report.Clean(o.headline())); err != nil {
		return err
	}
	if err := o.table(textActions, false).WithoutEmptyColumns().WriteText(w); err != nil {
		return err
	}
	var lines []string
	if o.Call == nil {
		lines = []string{"", legend}
	}
	var notes []string
	seen := map[string]bool{}
	for _, row := range o.Rows {
		for i, text := range row.noteTexts() {
			if row.Notes[i].Source != "" || row.Effect == Failed {
				text = row.Repository + ": " + text
			}
			if !seen[text] {
				seen[text], notes = true, append(notes, "  "+text)
			}
		}
	}
	if len(notes) > 0 {
		lines = slices.Concat(lines, []string{"", "Notes:"}, notes)
	}
	return writeLines(w, lines)
}
