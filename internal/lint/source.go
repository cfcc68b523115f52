package lint

import (
	"strings"

	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/secret"
)

// maxSource is the most of a line that a finding shows. Some files are one line.
const maxSource = 120

// addSources gives each finding the text that it is about, with secrets masked.
func (l *linter) addSources() {
	masked := map[string][]string{}
	for i, f := range l.findings {
		file := l.setup.File(f.at.Path)
		// The first line stands for the whole file, and has nothing to show.
		if file == nil || f.at.Pos == firstLine {
			continue
		}
		if masked[file.Path] == nil {
			masked[file.Path] = splitLines(secret.MaskFile(string(file.Data)))
		}
		if lines, last := masked[file.Path], l.lastLine(f.at); f.Line > 0 && last <= len(lines) {
			l.findings[i].Source = excerpt(lines[f.Line-1:last], func() int { return maskedColumn(file.Data, f.at) })
		}
	}
}

// excerpt joins the lines of a rule. Of a long first line, it keeps the part from the column.
func excerpt(lines []string, column func() int) string {
	parts := make([]string, len(lines))
	for i, line := range lines {
		parts[i] = strings.TrimSpace(line)
	}
	if len([]rune(parts[0])) > maxSource {
		first := []rune(lines[0])
		if at := min(column()-1, len(first)); strings.TrimSpace(string(first[:at])) != "" {
			parts[0] = "…" + string(first[at:])
		}
	}
	text := []rune(strings.ToValidUTF8(strings.Join(parts, " "), "\uFFFD"))
	if len(text) > maxSource {
		return string(text[:maxSource]) + "…"
	}
	return string(text)
}

// maskedColumn returns where a place is in its line once the secrets before it are masked.
func maskedColumn(data []byte, at model.Source) int {
	lines := splitLines(string(data))[:at.Line]
	last := []rune(lines[at.Line-1])
	lines[at.Line-1] = string(last[:min(max(at.Column-1, 0), len(last))])
	return len([]rune(splitLines(secret.MaskFile(strings.Join(lines, "\n")))[at.Line-1])) + 1
}

// lastLine returns the last line of the rule at a place, which in an array may take several.
func (b *subject) lastLine(at model.Source) int {
	last := at.Line
	if p, ok := b.ruleAt[at]; ok {
		for _, field := range p.Entry().Value.Members() {
			last = max(last, field.Pos.Line)
		}
	}
	return last
}

func splitLines(text string) []string {
	return strings.Split(strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n"), "\n")
}
