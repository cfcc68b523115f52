package yamlfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/typo"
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
	for slips := range min(3, len(word)) {
		for _, k := range known {
			if typo.Within(strings.ToLower(word), strings.ToLower(k), slips) {
				return fmt.Sprintf("did you mean %q?", k)
			}
		}
	}
	return "choose from " + strings.Join(known, ", ")
}
