package report

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff"

	"github.com/permshift/permshift/internal/parallel"
	"github.com/permshift/permshift/internal/secret"
	"github.com/permshift/permshift/internal/setup"
)

// Diff returns a unified diff that is safe to show: secrets are masked, and
// control characters escaped. A diff that needs neither applies with git apply,
// and any other says that it does not. from is the old name of a file that moves,
// and before is nil for a new file.
func Diff(name, from string, before, after []byte, color bool) string {
	return fileDiff(setup.Edit{Name: name, FromName: from, Before: before, After: after}, from != "", color, &secret.Lines{})
}

// Diffs is [Diff] for all the edits of the setup at root, and ends with an empty line.
// Paths are relative to o.Dir. Only git's own form can move a file, and git apply
// reads that from the git root, so with a move they are relative to o.Base.
func (o Options) Diffs(root string, edits []setup.Edit, color bool) string {
	gitForm := slices.ContainsFunc(edits, func(e setup.Edit) bool { return e.FromName != "" })
	var lines secret.Lines
	diffs := make([]string, len(edits))
	parallel.Each(len(edits), func(i int) {
		e := edits[i]
		e.Name, e.FromName = under(root, e.Name), under(root, e.FromName)
		if gitForm && root != "-" {
			e.Name, e.FromName = o.resolve(e.Name), o.resolve(e.FromName)
		}
		diffs[i] = fileDiff(e, gitForm, color, &lines)
	})
	if len(diffs) == 0 {
		return ""
	}
	return strings.Join(diffs, "") + "\n"
}

func fileDiff(e setup.Edit, gitForm, color bool, lines *secret.Lines) string {
	oldLabel, newLabel := diffLabel("a/", cmp.Or(e.FromName, e.Name)), diffLabel("b/", e.Name)
	header := ""
	if gitForm {
		header = "diff --git " + oldLabel + " " + newLabel + "\n"
		if e.FromName != "" {
			header += "rename from " + withoutSide(oldLabel) + "\nrename to " + withoutSide(newLabel) + "\n"
		} else if e.Before == nil {
			header += "new file mode 100644\n"
		}
	}
	if e.Before == nil {
		oldLabel = "/dev/null"
	}

	old := secret.MaskStructure(string(e.Before))
	edits := udiff.Lines(old, secret.MaskStructure(string(e.After)))
	diff, exact := "", false
	// Less context may leave out the line with the secret. git apply needs one line of it.
	for context := udiff.DefaultContextLines; context > 0 && !exact; context-- {
		// It fails only for edits that were not made from old.
		raw, _ := udiff.ToUnified(endLabel(oldLabel), endLabel(newLabel), old, edits, context)
		raw = maskDiff(raw, lines)
		diff = escapeDiff(raw)
		exact = diff == raw && !strings.Contains(raw, secret.Hidden)
	}
	diff = header + diff
	if !exact {
		diff += "# Some text is hidden or escaped above, so this diff does not apply as a patch.\n"
	}
	if color {
		return colorDiff(diff)
	}
	return diff
}

// maskDiff masks the files' lines in a unified diff, which follow its two labels.
func maskDiff(diff string, lines *secret.Lines) string {
	var b strings.Builder
	b.Grow(len(diff))
	mask, n := lines.Masker(diff), 0
	for line := range strings.Lines(diff) {
		if n++; n > 2 && strings.IndexByte(" +-", line[0]) >= 0 {
			b.WriteByte(line[0])
			line = mask(line[1:])
		}
		b.WriteString(line)
	}
	return b.String()
}

func diffLabel(side, name string) string {
	if isAbs(name) || strings.HasPrefix(name, "~/") {
		return escape(name)
	}
	return side + escape(name)
}

// withoutSide drops the first element of a label, as git apply does: a/ or b/, and ~/ for a patch to apply at home.
func withoutSide(label string) string {
	_, name, _ := strings.Cut(label, "/")
	return name
}

// endLabel marks the end of a name with spaces, as patch requires.
func endLabel(label string) string {
	if strings.Contains(label, " ") {
		return label + "\t"
	}
	return label
}

func escapeDiff(diff string) string {
	var b strings.Builder
	b.Grow(len(diff))
	for line := range strings.Lines(diff) {
		text := strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		b.WriteString(defuse(escapeUnless(text, neededInPatch)))
		b.WriteString(line[len(text):])
	}
	return b.String()
}

// neededInPatch reports whether a character is harmless on a terminal and usual in
// people's files: tabs, odd spaces, a byte order mark, and the joiners of emoji and some scripts.
func neededInPatch(r rune) bool {
	return unicode.IsGraphic(r) || strings.ContainsRune("\t\uFEFF\u200C\u200D", r)
}

func colorDiff(diff string) string {
	var b strings.Builder
	for line := range strings.Lines(diff) {
		text := strings.TrimRight(line, "\r\n")
		code := diffColors[line[0]]
		if strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ") {
			code = colors[strong]
		}
		b.WriteString(paint(text, code) + line[len(text):])
	}
	return b.String()
}

var diffColors = map[byte]string{'+': "32", '-': "31", '@': "36", '#': colors[dim], 'd': colors[strong], 'n': colors[strong], 'r': colors[strong]}
