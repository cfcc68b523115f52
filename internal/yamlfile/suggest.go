package yamlfile

import (
	"fmt"
	"slices"
	"strings"
)

// NewName returns OpenCode 2's name for an action that only OpenCode 1 calls so, or "".
func NewName(action string) string {
	switch action {
	case "bash":
		return "shell"
	case "task":
		return "subagent"
	case "write", "patch", "apply_patch":
		return "edit"
	}
	return ""
}

// Suggest says which of the known words was probably meant, or lists them.
func Suggest(word string, known []string) string {
	if name := NewName(word); slices.Contains(known, name) {
		return fmt.Sprintf("write %q, its name in OpenCode 2", name)
	}
	best, nearest := "", 3
	for _, k := range known {
		if len(word) > len(k)+2 {
			continue
		}
		if d := distance(strings.ToLower(word), strings.ToLower(k)); d < nearest && d < len(word) {
			best, nearest = k, d
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "choose from " + strings.Join(known, ", ")
}

// distance is the number of bytes to add, drop or change to make b of a.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
