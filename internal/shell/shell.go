// Package shell splits a bash command line into the commands it would run, and
// resolves the paths that they name. It executes nothing and reads no file.
//
// The package describes the line. Which commands a program checks, and by what
// text, is for that program's model to say.
package shell

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/permshift/permshift/internal/lazy"
)

// Command is a simple command, or the redirects of a compound one. All its
// texts are as typed.
type Command struct {
	// Text runs from the first word to the last, with assignments and redirects.
	Text string
	// Words are the name and the arguments. There are none if the command only
	// assigns or redirects.
	Words []string
	// Head is Text up to the first redirect to a file or here-document that
	// follows the name, and HeadWords counts the Words in it.
	Head      string
	HeadWords int
	// Full is Text and all that follows up to the end of its here-document, or
	// "" if it has none.
	Full string
	// Prefixed is set if an assignment or a redirect precedes the name.
	Prefixed bool
	// Redirected is set by any redirect, and Opens by any that does more than
	// copy or close a descriptor.
	Redirected, Opens bool
	// Compound is set if Text is just the redirects of a group, loop or test.
	Compound bool
	// Chained is set if |, &&, || or ! leads to the command.
	Chained bool
	// EndsLine is set if at most a comment follows on the same line.
	EndsLine bool

	offset int
}

// Script is a command line, split.
type Script struct {
	// Commands are in the order in which they start, substitutions included.
	Commands []Command
	// Traits are the line's constructs that parsers are known to read differently.
	Traits Trait
}

// Backticks says how the text between backticks is read.
type Backticks bool

const (
	// Verbatim leaves backslashes in place, so backticks do not nest.
	Verbatim Backticks = false
	// Unescaped removes one level of backslashes first, as bash does.
	Unescaped Backticks = true
)

// Error says why a line could not be split.
type Error struct {
	Reason string
	// Malformed is set if the line is certainly not valid shell. Otherwise it may
	// only be beyond this parser.
	Malformed bool
}

func (e *Error) Error() string { return e.Reason }

// maxLine bounds the work, and the parser's recursion, for hostile input.
const maxLine = 64 << 10

var parsers = sync.Pool{New: func() any { return syntax.NewParser(syntax.Variant(syntax.LangBash)) }}

// Every setup of a bulk run is put the same few golden lines, so the first lines split are kept.
var (
	known      sync.Map // knownLine to Script
	knownCount atomic.Int32
)

const maxKnown = 64

type knownLine struct {
	line      string
	backticks Backticks
}

// Split lists the commands of a line, which must not be modified. Any error is an *Error.
func Split(line string, backticks Backticks) (Script, error) {
	key := knownLine{line, backticks}
	if script, ok := known.Load(key); ok {
		return script.(Script), nil
	}
	script, err := split(line, backticks)
	if err == nil && knownCount.Load() < maxKnown {
		knownCount.Add(1)
		known.Store(key, script)
	}
	return script, err
}

func split(line string, backticks Backticks) (Script, error) {
	if len(line) > maxLine {
		return Script{}, &Error{Reason: "it is longer than 64 KiB"}
	}
	if strings.ContainsFunc(line, isOddSpace) {
		return Script{}, &Error{Reason: "it holds a control character or an unusual space"}
	}
	w := walker{backticks: backticks}
	w.parse(line, 0)
	if w.err != nil {
		return Script{}, w.err
	}
	slices.SortStableFunc(w.Commands, func(a, b Command) int { return cmp.Compare(a.offset, b.offset) })
	return w.Script, nil
}

// isOddSpace finds the characters that end a word for some parsers only.
func isOddSpace(r rune) bool {
	if r == ' ' || r == '\t' || r == '\n' {
		return false
	}
	return unicode.IsControl(r) || unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' || r == '\u2060'
}

// parse adds the commands of src, which starts at offset base of the line.
func (w *walker) parse(src string, base int) {
	parser := parsers.Get().(*syntax.Parser)
	file, err := parser.Parse(strings.NewReader(maskPrefixes(src)), "")
	parsers.Put(parser)
	if err != nil {
		w.err = &Error{Reason: err.Error(), Malformed: w.depth == 0 && !hasOwnGrammar(src)}
		return
	}
	outer, outerBase := w.src, w.base
	w.src, w.base = src, base
	w.Traits |= textTraits(src)
	w.walk(file)
	w.src, w.base = outer, outerBase
}

// maskPrefixes misspells the keywords that can also be read as a command's name,
// so that "time make" is one command. Offsets stay the same.
func maskPrefixes(src string) string {
	var masked []byte
	for _, keyword := range [...]string{"time", "coproc", "let", "nameref"} {
		for from := 0; ; {
			i := strings.Index(src[from:], keyword)
			if i < 0 {
				break
			}
			from += i + len(keyword)
			if opensCompound(src[from:]) {
				continue
			}
			if masked == nil {
				masked = []byte(src)
			}
			masked[from-1] = '_'
		}
	}
	if masked == nil {
		return src
	}
	return string(masked)
}

func opensCompound(rest string) bool {
	rest = strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(rest, " \t"), "-p "), " \t")
	for _, opener := range [...]string{"(", "{ ", "{\n", "[[ ", "if ", "for ", "while ", "until ", "case ", "select "} {
		if strings.HasPrefix(rest, opener) {
			return true
		}
	}
	return false
}

// hasOwnGrammar reports whether src may use one of bash's inner languages, which
// this parser checks more strictly than a scanner that only looks for their end.
func hasOwnGrammar(src string) bool {
	return redirectedKeyword.MatchString(src) ||
		slices.ContainsFunc(innerGrammars, func(s string) bool { return strings.Contains(src, s) })
}

// redirectedKeyword finds a keyword that a redirect before it makes a plain word.
var redirectedKeyword = lazy.Regexp(`[<>][&|]?\s*\S+\s+(if|while|until|then|elif|else|fi|do|done|esac)\b`)

var innerGrammars = []string{
	"((", "{", "[", "]]", "=(", "()", "!", "@(", "?(", "*(", "+(", "`", "<<", "\\\n", "\ufffd", ";&",
	"time", "coproc", "function", "for", "select", "case", "declare", "typeset", "export", "readonly", "local",
}
