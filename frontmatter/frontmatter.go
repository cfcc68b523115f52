// Package frontmatter reads and edits the front matter of a Markdown file as
// OpenCode reads it, which is not quite as other YAML parsers do: yes is a
// string, 010 is 8, and a top-level value may hold an unquoted colon.
//
// [Parse] gives the values that OpenCode 2 sees, or an error. An edit keeps
// the body, the line ends, every comment and the text of every other key, and
// is read back before it is accepted. Other keys are respelled only where they
// would otherwise change their value or lose a comment: an alias whose anchor
// goes, a top-level << merge, an unquoted colon that would no longer read the
// same, and top-level braces with comments inside them.
package frontmatter

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/permshift/permshift/internal/jsonc"
	"github.com/permshift/permshift/internal/matter"
	"github.com/permshift/permshift/internal/tree"
)

// A File is a Markdown file, with or without front matter. [Parse] makes one.
type File struct {
	src []byte
	doc *matter.Doc
}

// A ParseError says where front matter cannot be read, why, and what to do.
type ParseError struct {
	// Line and Column start at 1, at the top of the file. Columns count runes.
	Line, Column  int
	Cause, Remedy string
}

func (e *ParseError) Error() string {
	return fmt.Sprintf("%d:%d: %s; %s", e.Line, e.Column, e.Cause, e.Remedy)
}

// Parse reads a Markdown file. Front matter must be YAML or ---json, and a map;
// ---js is never run. Any error is a [*ParseError].
func Parse(src []byte) (*File, error) {
	doc, err := matter.Parse(src)
	if err != nil {
		return nil, &ParseError{err.Pos.Line, err.Pos.Column, err.Cause, err.Remedy}
	}
	if root := doc.Root; !root.Is(tree.Object) {
		return nil, &ParseError{root.Pos.Line, root.Pos.Column, "the front matter is " + root.Kind.String(), `write "key: value" lines`}
	}
	return &File{slices.Clone(src), doc}, nil
}

// Bytes returns the whole file, with the edits made so far.
func (f *File) Bytes() []byte { return slices.Clone(f.src) }

// Body returns the text after the front matter, untrimmed.
func (f *File) Body() string { return f.doc.Body }

// Keys returns the top-level keys in the order OpenCode sees them: as written,
// but with keys like "1" first.
func (f *File) Keys() []string {
	var keys []string
	for _, e := range f.doc.Root.Entries {
		keys = append(keys, e.Key)
	}
	return keys
}

// Decode stores the front matter in v, as [json.Unmarshal] does. Dates, .nan
// and .inf, which JSON lacks, arrive as strings, spelled as in the file.
func (f *File) Decode(v any) error {
	if err := json.Unmarshal(appendJSON(nil, f.doc.Root), v); err != nil {
		return fmt.Errorf("decode front matter: %w", err)
	}
	return nil
}

// Set gives a top-level key the value that [json.Marshal] makes of value. A
// new key goes last, and a file with no front matter gets some. After an error
// the file is as it was.
func (f *File) Set(key string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("set %q: %w", key, err)
	}
	parsed, perr := jsonc.Parse(text)
	if perr != nil {
		return fmt.Errorf("set %q: %s", key, perr.Cause)
	}
	node := detach(parsed.Root)
	if old := f.doc.Root.Get(key); old != nil && slices.Equal(appendJSON(nil, old), appendJSON(nil, node)) && tree.Equal(old, node) {
		return nil
	}
	if err := f.replace(f.doc.Root.Set(key, node)); err != nil {
		return fmt.Errorf("set %q: %w", key, err)
	}
	return nil
}

// Delete removes a top-level key, if it is there, and keeps its comments. After
// an error the file is as it was.
func (f *File) Delete(key string) error {
	if err := f.replace(f.doc.Root.Delete(key)); err != nil {
		return fmt.Errorf("delete %q: %w", key, err)
	}
	return nil
}

func (f *File) replace(root *tree.Node) error {
	src, err := f.doc.Rewrite(root)
	if err != nil {
		return err
	}
	next, err := Parse(src)
	if err != nil {
		return err
	}
	*f = *next
	return nil
}
