package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/permshift/permshift/internal/lazy"
	"github.com/permshift/permshift/internal/secret"
)

// Clean makes a user's text safe to print as part of one line, on a terminal or
// in a CI log. Secrets are masked. Control characters (line ends and tabs too),
// bidirectional and invisible characters and invalid UTF-8 become Go escapes, and
// so does one character of anything that a CI runner would take for a command.
func Clean(s string) string { return escape(secret.Mask(s)) }

// escape is Clean for a path, which must stay whole.
func escape(s string) string { return defuse(escapeUnless(s, strconv.IsPrint)) }

func escapeUnless(s string, keep func(rune) bool) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case keep(r):
			b.WriteString(s[:size])
		default:
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
		s = s[size:]
	}
	return b.String()
}

// logCommand opens a command anywhere in a line of a GitHub or Azure job's log.
var logCommand = lazy.Regexp(`(?i)(##(?:vso)?)\[`)

// defuse keeps a line from being read as a workflow command. Whole lines go
// through it again, as two harmless pieces can add up to one.
func defuse(s string) string {
	if strings.Contains(s, "##") {
		s = logCommand().ReplaceAllString(s, `${1}\x5b`)
	}
	// The runner trims a line before it looks for "::".
	if strings.HasPrefix(strings.TrimLeft(s, " "), "::") {
		s = strings.Replace(s, ":", `\x3a`, 1)
	}
	return s
}

// clip shortens s to at most limit characters and an ellipsis.
func clip(s string, limit int) string {
	n := 0
	for i := range s {
		if n == limit {
			return s[:i] + "…"
		}
		n++
	}
	return s
}
