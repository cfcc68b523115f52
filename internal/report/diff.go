package report

import (
	"cmp"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Diff returns a unified diff that is safe to show: values that may be secrets
// are hidden, and control characters escaped. from is the old name of a file
// that moves, and before is nil for a new file.
func Diff(name, from string, before, after []byte, color bool) string {
	label := func(side, name string) string {
		if strings.HasPrefix(name, "/") || strings.HasPrefix(name, "~/") {
			return Clean(name)
		}
		return side + Clean(name)
	}
	old, now := label("a/", cmp.Or(from, name)), label("b/", name)
	if before == nil {
		old = "/dev/null"
	}
	diff := udiff.Unified(old, now, hideSecrets(string(before)), hideSecrets(string(after)))
	if diff == "" && from != "" {
		return "rename from " + Clean(from) + "\nrename to " + Clean(name) + "\n"
	}

	var b strings.Builder
	for line := range strings.Lines(diff) {
		text := strings.TrimRight(line, "\r\n")
		end := line[len(text):]
		// Tabs and a byte order mark are harmless, and a patch needs them as they are.
		cells := strings.Split(text, "\t")
		for i, cell := range cells {
			if rest, marked := strings.CutPrefix(cell[min(1, len(cell)):], "\uFEFF"); marked && i == 0 {
				cells[i] = cell[:1] + "\uFEFF" + Clean(rest)
			} else {
				cells[i] = Clean(cell)
			}
		}
		text = strings.Join(cells, "\t")
		if code, ok := diffColors[line[0]]; ok && color {
			text = "\x1b[" + code + "m" + text + "\x1b[0m"
		}
		b.WriteString(text + end)
	}
	return b.String()
}

var diffColors = map[byte]string{'+': "32", '-': "31", '@': "36"}
