package report

import (
	"encoding/csv"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/permshift/permshift/internal/lazy"
)

// Table is rows of users' text, the first of which holds the titles. Every format
// masks its secrets and keeps it from being taken for anything but text.
type Table [][]string

// cleaned returns a copy in which each cell is cleaned, and then passed through escape.
func (t Table) cleaned(escape func(string) string) Table {
	out := make(Table, len(t))
	for i, row := range t {
		for _, cell := range row {
			out[i] = append(out[i], escape(Clean(cell)))
		}
	}
	return out
}

// formulaStart matches where a spreadsheet would begin a formula: at the start of
// a cell, or after a semicolon, at which some locales split the line.
var formulaStart = lazy.Regexp(`(^|;)([ "]*[=+@-])`)

// WriteCSV writes the table as RFC 4180 has it. An apostrophe goes before what starts like a formula.
func (t Table) WriteCSV(w io.Writer) error {
	return csv.NewWriter(w).WriteAll(t.cleaned(func(cell string) string { return formulaStart().ReplaceAllString(cell, "$1'$2") }))
}

// cellPipes escapes the pipes in a cell. Renderers disagree on a backslash before one, so that is spelt out.
var cellPipes = strings.NewReplacer(`\|`, `\x5c\|`, `|`, `\|`)

// WriteMarkdown writes the table in GitHub's Markdown.
func (t Table) WriteMarkdown(w io.Writer) error {
	rows := t.cleaned(func(cell string) string { return cellPipes.Replace(markdownProse(cell)) })
	rows = slices.Insert(rows, 1, slices.Repeat([]string{"---"}, len(t[0])))
	var b strings.Builder
	for _, row := range rows {
		b.WriteString(defuse("| "+strings.Join(row, " | ")+" |") + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// maxColumn is the most room that a column of text gets. A longer cell pushes the rest of its own row.
const maxColumn = 48

// WriteText writes the table in columns.
func (t Table) WriteText(w io.Writer) error {
	rows := t.cleaned(func(cell string) string { return cell })
	widths := make([]int, len(t[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = min(max(widths[i], utf8.RuneCountInString(cell)), maxColumn)
		}
	}
	var b strings.Builder
	for _, row := range rows {
		for i, cell := range row {
			row[i] += strings.Repeat(" ", max(widths[i]-utf8.RuneCountInString(cell), 0))
		}
		b.WriteString(defuse(strings.TrimRight(strings.Join(row, "  "), " ")) + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// WithoutEmptyColumns returns the table without the columns that have only a title.
func (t Table) WithoutEmptyColumns() Table {
	out := make(Table, len(t))
	for column := range t[0] {
		if len(t) == 1 || slices.ContainsFunc(t[1:], func(row []string) bool { return row[column] != "" }) {
			for i, row := range t {
				out[i] = append(out[i], row[column])
			}
		}
	}
	return out
}

// MarkdownText returns a line that holds users' text as Markdown in which it stays text.
func MarkdownText(line string) string { return defuse(markdownProse(Clean(line))) }

// Attempt puts a call into words, such as: run "git push". They still need to be cleaned.
func Attempt(action, resource string) string { return plain(attempt(action, resource)) }
