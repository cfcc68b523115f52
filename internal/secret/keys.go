package secret

import (
	"iter"
	"slices"
	"strings"
)

// Most keys of a file have nothing to do with secrets. Finding the few that may
// is many times quicker than running the expressions over the whole text.

var (
	mapHints    = []string{"env", "headers"}
	listHints   = []string{"command", "args"}
	parentHints = slices.Concat(mapHints, listHints, nameHints)
)

const space = " \t\r\n\f"

// keysWith yields the offsets of each word before a colon that holds one of the hints, and of what follows the colon.
func keysWith(text string, hints []string) iter.Seq2[int, int] {
	return func(yield func(key, value int) bool) {
		if !containsAny(strings.ToLower(text), hints) {
			return
		}
		at := 0
		for part := range strings.SplitAfterSeq(text, ":") {
			head, isKey := strings.CutSuffix(part, ":")
			head = strings.TrimRight(head, space+`"'`)
			start := len(strings.TrimRightFunc(head, isNameCharacter))
			if isKey && containsAny(strings.ToLower(head[start:]), hints) {
				if !yield(at+start, len(text)-len(strings.TrimLeft(text[at+len(part):], space))) {
					return
				}
			}
			at += len(part)
		}
	}
}

func isNameCharacter(r rune) bool {
	return r > 0x7F || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '.' || r == '-'
}

func hasKey(text string, hints []string) bool {
	for range keysWith(text, hints) {
		return true
	}
	return false
}

// opensBlock reports whether a bracket, or a comment that may lead to one, follows such a key.
func opensBlock(text string, hints []string) bool {
	for _, value := range keysWith(text, hints) {
		if value < len(text) && strings.IndexByte("{[/", text[value]) >= 0 {
			return true
		}
	}
	return false
}
