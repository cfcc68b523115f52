// Package matter reads and splices the front matter of a Markdown file as
// OpenCode does: gray-matter finds it, js-yaml 3 reads it, and if that fails,
// top-level values that hold a colon are taken as text and it is read again.
//
// Parse gives OpenCode's answer or an error, never another answer. yaml.v3 and
// js-yaml disagree on scalars, tabs and indentation, so a scanner settles those
// by js-yaml's rules, and yaml.v3 nests an outline in which each value is a number.
package matter

import (
	"encoding/json"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/permshift/permshift/internal/jsonc"
	"github.com/permshift/permshift/internal/tree"
)

const (
	bom       = "\ufeff"
	delimiter = "---"

	maxMatterBytes = 2 << 20
	maxValues      = 150_000
	// maxWeight bounds a value with its aliases expanded. A value weighs its
	// text and valueWeight more.
	maxWeight   = 8 << 20
	valueWeight = 64
	// maxMerges and maxMergeList are OpenCode 2's own limits on <<.
	maxMerges    = 10_000
	maxMergeList = 100
)

// Doc is a parsed Markdown file.
type Doc struct {
	// Root is never nil. It is an empty object if the front matter is missing,
	// empty or null, and need not be an object otherwise.
	Root *tree.Node
	// Present reports whether the file has front matter.
	Present bool
	// Body is the text after the front matter, untrimmed.
	Body string
	// Fallback reports that the file parsed only through the colon fallback.
	Fallback bool
	// BOM reports that the file starts with a byte order mark.
	BOM bool

	src string
	// The front matter is src[start:end]: from the end of the opening line's
	// text to the line feed before the closing line, or to the end of the file.
	start, end int
	lines      *lineIndex
	comments   []extent
	references []reference
	json       *jsonc.Doc
}

// Error says why the front matter cannot be read.
type Error struct {
	tree.Error
	// Script is set for ---js, which OpenCode runs and this package never does.
	Script bool
	// Dropped is set when the colon fallback changed the text and still failed.
	// OpenCode 1 then drops the agent, where it otherwise runs it with no rules.
	Dropped bool
	// Unsupported is set for rare YAML that OpenCode may well read.
	Unsupported bool
}

// Parse reads the front matter of src.
func Parse(src []byte) (*Doc, *Error) {
	if len(src) > tree.MaxBytes {
		return nil, &Error{Error: tree.Error{Pos: tree.Pos{Line: 1, Column: 1}, Cause: "the file is larger than 8 MiB", Remedy: "make it smaller", Limit: true}}
	}
	d := &Doc{src: string(src), Root: &tree.Node{Kind: tree.Object, Pos: tree.Pos{Line: 1, Column: 1}}}
	language := d.split()
	if !d.Present {
		return d, nil
	}
	if d.end > maxMatterBytes {
		return nil, &Error{Error: tree.Error{Pos: d.Root.Pos, Cause: "the front matter is larger than 2 MiB", Remedy: "close it with a --- line, and keep long text below that", Limit: true}}
	}
	d.lines = newLineIndex(d.src[:d.end])
	var err *Error
	switch lower := strings.ToLower(language); {
	case lower == "" || lower == "yaml" || lower == "yml":
		err = d.readYAML()
	case isEmpty(d.src[d.start:d.end]):
	case language == "json":
		err = d.readJSON()
	case lower == "js" || lower == "javascript":
		err = d.errorAt(d.start-len(language), "the front matter is JavaScript, which is never run here", "write it as YAML")
		err.Script = true
	default:
		err = d.errorAt(d.start-len(language), "OpenCode takes the text after --- for the name of a language it does not know", "leave --- alone on its line, and write YAML below it")
	}
	if err != nil {
		return nil, err
	}
	if d.Root.Is(tree.Null) {
		d.Root.Kind = tree.Object
	}
	return d, nil
}

// split finds the front matter and the body, and returns the language named
// on the opening line.
func (d *Doc) split() string {
	d.Body, d.BOM = strings.CutPrefix(d.src, bom)
	rest, ok := strings.CutPrefix(d.Body, delimiter)
	if !ok || strings.HasPrefix(rest, "-") {
		return ""
	}
	d.Present = true
	line, _, found := strings.Cut(rest, "\n")
	if found {
		line = strings.TrimSuffix(line, "\r")
	} else {
		// gray-matter loses the last character of a file with one line.
		_, size := utf8.DecodeLastRuneInString(line)
		line = line[:len(line)-size]
	}
	language := strings.TrimFunc(line, isJSSpace)
	if language != "" {
		rest = rest[len(line):]
	}
	block, body, _ := strings.Cut(rest, "\n"+delimiter)
	d.start = len(d.src) - len(rest)
	d.end = d.start + len(block)
	d.Body = strings.TrimPrefix(strings.TrimPrefix(body, "\r"), "\n")
	return language
}

// isEmpty reports whether gray-matter sees nothing but comments in block. To
// it, a # with nothing after it is not one.
func isEmpty(block string) bool {
	for line := range strings.SplitSeq(block, "\n") {
		if line = strings.TrimLeftFunc(line, isJSSpace); line != "" && (line[0] != '#' || line == "#") {
			return false
		}
	}
	return true
}

func isJSSpace(r rune) bool { return r == '\ufeff' || r != '\u0085' && unicode.IsSpace(r) }

func (d *Doc) readYAML() *Error {
	block := d.src[d.start:d.end]
	if isEmpty(block) {
		for at := d.start; at < d.end; at = d.lineEnd(at) {
			line := strings.TrimRight(d.src[at:d.lineEnd(at)], "\r\n")
			if i := strings.IndexByte(line, '#'); i >= 0 {
				d.comments = append(d.comments, extent{at + i, at + len(line)})
			}
		}
		return nil
	}
	f := d.load(source{text: block, segments: []segment{{0, d.start, d.end}}})
	if f == nil {
		return nil
	}
	if f.kind == invalid {
		if second, changed := d.colonFallback(); changed {
			d.Fallback = true
			if f = d.load(second); f == nil {
				return nil
			}
		}
	}
	err := d.errorAt(f.at, f.cause, f.remedy)
	err.Limit, err.Unsupported = f.kind == overLimit, f.kind == unsupported
	err.Dropped = d.Fallback && f.kind == invalid
	return err
}

func (d *Doc) readJSON() *Error {
	// Blanks in place of the opening line keep every position the file's own.
	text := []byte(strings.Repeat(" ", d.start) + d.src[d.start:d.end])
	doc, err := jsonc.Parse(text)
	if err != nil {
		return &Error{Error: *err}
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		return d.errorAt(max(int(syntax.Offset)-1, 0), "---json front matter must be strict JSON", "remove comments and trailing commas, and put placeholders in quotes")
	}
	d.json, d.Root = doc, doc.Root
	return nil
}

func (d *Doc) errorAt(offset int, cause, remedy string) *Error {
	return &Error{Error: tree.Error{Pos: d.lines.pos(offset), Cause: cause, Remedy: remedy}}
}

// A fault is a reason to stop reading, at an offset.
type fault struct {
	kind          faultKind
	at            int
	cause, remedy string
}

type faultKind uint8

const (
	// invalid means that js-yaml is sure to fail too. Only then is the colon
	// fallback tried: on text that js-yaml accepts it would change values.
	invalid faultKind = iota
	unsupported
	overLimit
)

func invalidAt(at int, cause, remedy string) *fault { return &fault{invalid, at, cause, remedy} }

func unsupportedAt(at int, what, remedy string) *fault {
	return &fault{unsupported, at, what + " is not supported", remedy}
}

func limitAt(at int, cause string) *fault {
	return &fault{overLimit, at, cause, "simplify the front matter"}
}
