// Package lazy compiles regular expressions when they are first used. Compiling
// them all at start-up would make a typical migration a tenth slower.
package lazy

import (
	"regexp"
	"sync"
)

// Expression is a regular expression that may not have been compiled yet.
type Expression func() *regexp.Regexp

// Regexp is regexp.MustCompile, put off.
func Regexp(expr string) Expression {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// MatchString reports whether s holds a match.
func (e Expression) MatchString(s string) bool { return e().MatchString(s) }
