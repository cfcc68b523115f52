package matter

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"gopkg.in/yaml.v3"

	"github.com/permshift/permshift/internal/tree"
)

// A nodeSpan is the Span of a parsed node. Offsets are the file's.
type nodeSpan struct {
	// extent covers the value with its anchor and tag.
	extent
	doc    *Doc
	style  style
	inFlow bool
	// indent is the column of a block collection's entries.
	indent int
	// entries are those written in a collection, in the file's order.
	entries []*entrySpan
	// owner is the entry that has this value.
	owner *entrySpan
	// weight and height measure the value with its aliases expanded.
	weight, height int
}

// An entrySpan is the Span of a parsed entry.
type entrySpan struct {
	// extent runs from the key or dash to the end of the value.
	extent
	key           extent
	parent, value *nodeSpan
}

// A reference is an anchor or an alias. An anchor is its own target.
type reference struct {
	name       string
	at, target int
}

// A builder turns the outline's nodes and the pieces they name into a tree.
type builder struct {
	source
	doc        *Doc
	pieces     []piece
	anchors    map[string]*tree.Node
	references []reference
	merges     int
}

// load reads src into d. A fault's offset is the file's.
func (d *Doc) load(src source) *fault {
	if !strings.HasSuffix(src.text, "\n") {
		src.text += "\n"
	}
	s := scanner{text: src.text, anchors: map[string]bool{}}
	// Most values stand beside a colon, and pieces are too large to copy as the list grows.
	s.pieces = make([]piece, 0, min(5*strings.Count(src.text, ":")/2+2, maxValues))
	if f := s.scan(); f != nil {
		f.at = src.fileOffset(f.at)
		return f
	}
	outline, err := nest(s.outline, len(s.pieces))
	if err != nil {
		return unsupportedAt(d.start, "this arrangement of YAML", `write plain "key: value" lines`)
	}
	b := builder{source: src, doc: d, pieces: s.pieces, anchors: map[string]*tree.Node{}}
	root, f := b.node(outline, false, 0)
	if f != nil {
		return f
	}
	d.Root, d.references, d.comments = root, b.references, s.comments
	for i, c := range d.comments {
		d.comments[i] = b.inFile(c)
	}
	return nil
}

func (b *builder) inFile(e extent) extent { return extent{b.fileOffset(e.start), b.fileOffset(e.end)} }

func spanOf(n *tree.Node) *nodeSpan {
	span, _ := n.Span.(*nodeSpan)
	return span
}

// piece returns the piece that y names. The map in [a: b] has none.
func (b *builder) piece(y *yaml.Node) (piece, bool) {
	id, err := strconv.Atoi(y.Anchor + y.Value)
	if err != nil {
		return piece{}, false
	}
	return b.pieces[id], true
}

// node builds y. One that the text leaves out, like the value in {a}, is at offset.
func (b *builder) node(y *yaml.Node, inFlow bool, offset int) (*tree.Node, *fault) {
	p, written := b.piece(y)
	span := &nodeSpan{extent: extent{offset, offset}, doc: b.doc, style: p.style, inFlow: inFlow, indent: p.indent}
	if written {
		span.extent = b.inFile(p.extent)
	} else if y.Kind == yaml.MappingNode {
		key, _ := b.piece(y.Content[0])
		span.start, span.style = b.fileOffset(key.start), styleFlow
	}
	n := &tree.Node{Pos: b.doc.lines.pos(span.start), Span: span}
	if p.present() {
		span.start = b.fileOffset(p.written.start)
	}
	if p.anchor != "" {
		b.anchors[p.anchor] = n
		b.references = append(b.references, reference{p.anchor, span.start, span.start})
	}
	switch {
	case p.tag != "" && (y.Kind != yaml.ScalarNode || p.style == styleEmpty):
		return nil, unsupportedAt(span.start, "a tag on anything but text", "remove the tag")
	case y.Kind != yaml.ScalarNode:
		return n, b.collection(n, y, p)
	case p.style == styleAlias:
		return n, b.alias(n, p.text)
	case p.style == styleEmpty || p.style == stylePlain && p.tag == "":
		n.Kind, n.Text = resolve(validText(p.text))
	default:
		n.Kind, n.Text = tree.String, validText(p.text)
	}
	if p.style == styleLiteral && b.rescued[p.start] {
		span.style = styleRescued
	}
	span.weight = valueWeight + len(n.Text)
	return n, nil
}

// validText replaces bytes that are not UTF-8 as JavaScript's decoder does.
func validText(text string) string {
	if !utf8.ValidString(text) {
		text, _ = unicode.UTF8.NewDecoder().String(text) // It replaces, and so cannot fail.
	}
	return text
}

func (b *builder) alias(n *tree.Node, name string) *fault {
	span, target := spanOf(n), b.anchors[name]
	if target == nil || spanOf(target).weight == 0 {
		return unsupportedAt(span.start, "an alias inside its own anchor", "write the value out")
	}
	if spanOf(target).style == styleEmpty {
		// js-yaml makes it null or an empty list, depending on the next line.
		return unsupportedAt(span.start, "an alias of an empty value", "write the value out")
	}
	n.Kind, n.Text, n.Entries = target.Kind, target.Text, target.Entries
	span.weight, span.height = spanOf(target).weight, spanOf(target).height
	b.references = append(b.references, reference{name, span.start, spanOf(target).start})
	return nil
}

func (b *builder) collection(n *tree.Node, y *yaml.Node, p piece) *fault {
	span := spanOf(n)
	inFlow := span.style == styleFlow
	n.Kind = tree.Array
	var object members
	if y.Kind == yaml.MappingNode {
		n.Kind, object.places = tree.Object, map[string]place{}
	}
	weight, height := valueWeight, 1
	for i := 0; i < len(y.Content); i++ {
		es := &entrySpan{parent: span}
		e := &tree.Entry{Span: es}
		var f *fault
		merge := false
		if n.Kind == tree.Object {
			if merge, f = b.key(e, y.Content[i], inFlow); f != nil {
				return f
			}
			i++
		}
		if e.Value, f = b.node(y.Content[i], inFlow, es.key.end); f != nil {
			return f
		}
		es.value = spanOf(e.Value)
		es.value.owner, es.extent = es, es.value.extent
		switch {
		case n.Kind == tree.Array:
			if !inFlow {
				es.start = b.fileOffset(p.dashes[i])
			}
			e.Pos, n.Entries = e.Value.Pos, append(n.Entries, e)
		case merge:
			es.start, f = es.key.start, b.merge(&object, e.Value, es.key.start)
		default:
			es.start, f = es.key.start, object.set(e, es.key.start)
		}
		weight, height = weight+len(e.Key)+es.value.weight, max(height, es.value.height+1)
		switch {
		case f != nil:
			return f
		case weight > maxWeight:
			return limitAt(es.start, "aliases expand to too many values")
		case height > tree.MaxDepth:
			return limitAt(es.start, "values are nested more than 100 deep")
		}
		span.entries, span.end = append(span.entries, es), max(span.end, es.end)
	}
	if n.Kind == tree.Object {
		n.Entries = object.entries
		tree.SortKeys(n.Entries, func(e *tree.Entry) string { return e.Key })
	}
	span.weight, span.height = weight, height
	return nil
}

// key fills in e's key, and reports whether it is the merge key.
func (b *builder) key(e *tree.Entry, y *yaml.Node, inFlow bool) (bool, *fault) {
	key, f := b.node(y, inFlow, 0)
	if f != nil {
		return false, f
	}
	text, ok := keyText(key)
	if !ok {
		return false, unsupportedAt(spanOf(key).start, "a time or a list as a key", "put the key in quotes")
	}
	e.Key, e.Pos, e.Span.(*entrySpan).key = text, key.Pos, spanOf(key).extent
	p, _ := b.piece(y)
	return text == "<<" && p.style == stylePlain && p.tag == "", nil
}

// members collects an object's entries.
type members struct {
	entries []*tree.Entry
	places  map[string]place
}

type place struct {
	index int
	// merged entries came from <<, and may be replaced once.
	merged bool
}

func (m *members) set(e *tree.Entry, at int) *fault {
	old, seen := m.places[e.Key]
	switch {
	case !seen:
		old.index, m.entries = len(m.entries), append(m.entries, e)
	case old.merged:
		m.entries[old.index] = e
	default:
		return invalidAt(at, fmt.Sprintf("the key %.60q is there twice", e.Key), "keep one of them")
	}
	m.places[e.Key] = place{index: old.index}
	return nil
}

func (b *builder) merge(m *members, value *tree.Node, at int) *fault {
	sources := value.Elements()
	if !value.Is(tree.Array) {
		sources = []*tree.Entry{{Value: value}}
	}
	for _, src := range sources {
		switch b.merges += 1 + len(src.Value.Entries); {
		case src.Value.Is(tree.Array) || src.Value.Is(tree.Other):
			return unsupportedAt(at, "merging anything but maps with <<", "give it a map, or a list of maps")
		case !src.Value.Is(tree.Object):
			return invalidAt(at, "<< merges only maps", "give it a map, or put the key in quotes")
		case b.merges > maxMerges || len(sources) > maxMergeList:
			return limitAt(at, "<< merges too many keys")
		}
		for _, e := range src.Value.Entries {
			if _, seen := m.places[e.Key]; !seen {
				m.places[e.Key], m.entries = place{len(m.entries), true}, append(m.entries, e)
			}
		}
	}
	return nil
}
