package matter

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/tree"
)

// Rewrite returns the file with root as its front matter. It copies the text
// of the parsed entries and values that root reuses, and keeps every comment.
// It reads its own output back, and fails rather than change anything else.
func (d *Doc) Rewrite(root *tree.Node) ([]byte, error) {
	out, _, err := d.Rewritten(root)
	return out, err
}

// Rewritten is Rewrite, and also returns what Parse makes of the output.
func (d *Doc) Rewritten(root *tree.Node) ([]byte, *Doc, error) {
	switch {
	case root == d.Root:
		return []byte(d.src), d, nil
	case !root.Is(tree.Object):
		return nil, nil, errors.New("front matter must be an object")
	case len(d.Root.Entries) == 0 && len(root.Entries) == 0 && d.Root.Is(tree.Object):
		return []byte(d.src), d, nil
	case d.json != nil:
		block, err := d.json.Rewrite(root, false)
		if err != nil {
			return nil, nil, err
		}
		out := slices.Concat([]byte(d.src[:d.start]), block[d.start:], []byte(d.src[d.end:]))
		again, err := d.check(out, root)
		if err != nil {
			return nil, nil, err
		}
		return out, again, nil
	}
	var again *Doc
	var err error
	for _, reuse := range []reuse{reuseAll, reuseUnrescued, reuseOneLine, reuseNone} {
		out := []byte(d.print(root, reuse))
		if again, err = d.check(out, root); err == nil {
			return out, again, nil
		}
	}
	return nil, nil, err
}

// reuse says which parsed values keep their text. Text can change its meaning
// with its neighbours, so Rewrite gives up as little as it must to read back right.
type reuse uint8

const (
	reuseAll reuse = iota
	// reuseUnrescued quotes the values that need the colon fallback.
	reuseUnrescued
	// reuseOneLine also quotes text that spans lines, which can swallow a comment.
	reuseOneLine
	reuseNone
)

// check reads out back, and returns an error unless it holds root, and d's body and comments.
func (d *Doc) check(out []byte, root *tree.Node) (*Doc, error) {
	again, err := Parse(out)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the new front matter would not load: %w", &err.Error)
	case !tree.Equal(again.Root, root) || again.Fallback && !d.Fallback:
		return nil, errors.New("the new front matter would not read back as intended")
	case again.Body != d.Body:
		return nil, errors.New("the new front matter would change the text below it")
	}
	return again, d.checkComments(again)
}

// checkComments returns an error unless each of d's comments is one of again's,
// or ends one, as the comment of an entry that was turned off does.
func (d *Doc) checkComments(again *Doc) error {
	wanted, lengths := map[string]int{}, map[int]bool{}
	for _, c := range d.comments {
		wanted[d.text(c)]++
		lengths[c.end-c.start] = true
	}
	for _, c := range again.comments {
		for rest := again.text(c); rest != ""; rest = rest[1:] {
			if rest[0] == '#' && lengths[len(rest)] && wanted[rest] > 0 {
				wanted[rest]--
				break
			}
		}
	}
	for _, c := range slices.Backward(d.comments) {
		if wanted[d.text(c)] > 0 {
			return fmt.Errorf("the comment on line %d would be lost", d.lines.line(c.start))
		}
	}
	return nil
}

func (d *Doc) text(e extent) string { return d.src[e.start:e.end] }

// print returns the whole file.
func (d *Doc) print(root *tree.Node, reuse reuse) string {
	p := newPrinter(d, reuse)
	top := p.plan(root)
	if !d.Present {
		p.root(top)
		head := strings.TrimSuffix(d.src, d.Body)
		return head + delimiter + p.eol + p.out.String() + delimiter + p.eol + d.Body
	}
	if top.spliced {
		return d.src[:spanOf(d.Root).start] + p.inline(root, false) + d.src[spanOf(d.Root).end:]
	}
	p.out.WriteString(d.src[:p.region.start])
	p.endLine()
	p.root(top)
	out := p.out.String()
	if d.end == len(d.src) && !strings.HasSuffix(d.src, "\n") {
		return strings.TrimSuffix(out, p.eol)
	}
	return out + d.src[p.region.end:]
}
