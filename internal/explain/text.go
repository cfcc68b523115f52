package explain

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/history"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/report"
	"github.com/permshift/permshift/permission"
)

// TextOptions say how to lay out a report.
type TextOptions struct {
	// Width is the room for decisions side by side. If they need more, they go below each other.
	Width int
	// Verbose lifts the caps on lists.
	Verbose bool
	// Allow are the commands that stop the call from asking.
	Allow []string
}

// shownItems caps the lists of beaten rules and of notes.
const shownItems = 4

// WriteJSON writes the report in the form of explain.schema.json.
func (r *Report) WriteJSON(w io.Writer) error { return writeJSON(w, r) }

func writeJSON(w io.Writer, v any) error {
	data, err := report.Marshal(v)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s\n", data)
	return err
}

// WriteText writes the report for a person.
func (r *Report) WriteText(w io.Writer, o TextOptions) error {
	p := page{r, o}
	var lines []string
	if r.Call == nil {
		lines = p.tables()
	} else {
		lines = slices.Concat(p.headline(), p.decisions())
	}
	if len(o.Allow) > 0 {
		lines = append(lines, "", "To let it run without asking:")
	}
	for _, command := range o.Allow {
		lines = append(lines, "  "+command)
	}
	for _, u := range r.Unread {
		if u.outgrown && !o.Verbose {
			continue
		}
		lines = slices.Concat(lines, []string{"", u.Name + " does not start with this setup:"}, p.notes(u.Notes))
	}
	if len(r.PassedOver) > 0 {
		lines = slices.Concat(lines, []string{"", "Passed over:"}, p.notes(r.PassedOver))
	}
	return writeLines(w, append(lines, "", "Started "+r.Start+"."))
}

func writeLines(w io.Writer, lines []string) error {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(strings.TrimRight(report.Clean(line), " ") + "\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

type page struct {
	*Report
	TextOptions
}

// callText puts a call into words, such as: run "git push".
func callText(c *golden.Call) string {
	call := report.Attempt(c.Action, c.Resource)
	for _, file := range c.Also {
		call += fmt.Sprintf(", %q", file)
	}
	for _, file := range c.MoveTo {
		call += fmt.Sprintf(", moved to %q", file)
	}
	if c.Dir != "" {
		call += fmt.Sprintf(" in %q", c.Dir)
	}
	return call
}

// headline asks the question, and answers it in one sentence.
func (p page) headline() []string {
	question := "Can " + p.Call.Agent + " " + callText(p.Call) + "?"
	var programs, each []string
	first, same := p.Decisions[0].Effect, true
	for _, d := range p.Decisions {
		programs, each = append(programs, d.Name), append(each, answers[d.Effect]+" in "+d.Name)
		same = same && d.Effect == first
	}
	if same {
		each = []string{answers[first] + " in " + strings.Join(programs, " and ")}
	}
	answer := strings.Join(each, "; ")
	if p.Differs {
		answer += direction(p.Decisions)
	}
	return []string{question, strings.ToUpper(answer[:1]) + answer[1:] + "."}
}

// answers put the effects into words.
var answers = map[permission.Effect]string{
	permission.Allow: "yes, without asking,",
	permission.Ask:   "only after asking,",
	permission.Deny:  "no, it is denied",
	golden.Unknown:   "it cannot be told",
	golden.Absent:    "there is no such agent",
}

func direction(ds []golden.Decision) string {
	before, after := ds[0].Effect, ds[len(ds)-1].Effect
	switch {
	case len(ds) != 2 || !before.Valid() || !after.Valid():
		return ""
	case after.Strictness() < before.Strictness():
		return " (looser)"
	}
	return " (stricter)"
}

// decisions puts the programs' checks side by side if they fit, and their notes below.
func (p page) decisions() []string {
	const gap = 4
	var stacked, notes []string
	var beside [][]string
	total, height := -gap, 0
	for _, d := range p.Decisions {
		block := p.block(d)
		stacked = slices.Concat(stacked, []string{""}, block)
		beside, total, height = append(beside, block), total+widest(block)+gap, max(height, len(block))
		if len(d.Notes) > 0 {
			notes = slices.Concat(notes, []string{"", "Notes on " + d.Name + ":"}, p.notes(d.Notes))
		}
	}
	if total > p.Width {
		return append(stacked, notes...)
	}
	lines := make([]string, 1+height)
	for _, block := range beside {
		width := widest(block) + gap
		for i, line := range append(block, make([]string, height-len(block))...) {
			lines[1+i] += pad(line, width)
		}
	}
	return append(lines, notes...)
}

func (p page) block(d golden.Decision) []string {
	lines := []string{fmt.Sprintf("%s: %s", d.Name, d.Effect)}
	if d.Reason != "" {
		lines = append(lines, "  "+d.Reason)
	}
	if d.Hidden {
		lines = append(lines, "    by    "+p.rule(*d.Rule))
	}
	for _, check := range d.Checks {
		for _, a := range check.Resources {
			what := fmt.Sprintf("%s %q", check.Action, a.Resource)
			if check.Action == compare.Gate {
				what += " (outside the project)"
			}
			lines = append(lines, fmt.Sprintf("  %-5s %s", a.Effect, what), "    by    "+p.rule(a.Rule))
			var beat []string
			for _, r := range a.Beat {
				if !isDefault(r) || p.Verbose {
					beat = append(beat, "    over  "+p.rule(r))
				}
			}
			lines = append(lines, p.capped("    ", beat)...)
		}
	}
	return lines
}

// isDefault reports whether a rule is OpenCode's first, which allows whatever no other speaks of.
func isDefault(r golden.Rule) bool {
	return r.Source == builtIn && r.Action == "*" && r.Resource == "*" && r.Effect == string(permission.Allow)
}

var builtIn = model.Source{}.String()

func (p page) rule(r golden.Rule) string {
	if isDefault(r) {
		return "OpenCode's default"
	}
	return ruleText(r) + " (" + p.source(r.Source) + ")"
}

func ruleText(r golden.Rule) string {
	if r.Policy {
		return "policy " + r.Text
	}
	return r.Text
}

// source spells a place from the working folder, so that an editor can open it.
func (p page) source(source string) string {
	if source == builtIn || source == history.ApprovalSource || p.Root == "-" || strings.IndexAny(source, "/~$") == 0 || strings.HasPrefix(source[min(1, len(source)):], ":/") {
		return source
	}
	return path.Join(p.Root, source)
}

func (p page) notes(notes []golden.Note) []string {
	const indent = "  "
	var lines []string
	for _, n := range notes {
		if n.Source != "" {
			n.Message = p.source(n.Source) + ": " + n.Message
		}
		lines = append(lines, indent+n.Message)
	}
	return p.capped(indent, lines)
}

func (p page) capped(indent string, lines []string) []string {
	if p.Verbose || len(lines) <= shownItems+1 {
		return lines
	}
	return append(lines[:shownItems], fmt.Sprintf("%sand %d more (--verbose lists them)", indent, len(lines)-shownItems))
}

// width is that of the text once it is cleaned.
func width(s string) int { return utf8.RuneCountInString(report.Clean(s)) }

func widest(lines []string) (n int) {
	for _, line := range lines {
		n = max(n, width(line))
	}
	return n
}

func pad(s string, n int) string { return s + strings.Repeat(" ", max(0, n-width(s))) }
