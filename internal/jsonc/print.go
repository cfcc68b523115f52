package jsonc

import (
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/tree"
)

// printer writes planned boxes.
type printer struct {
	writer
	allowComments bool
}

// frame is the layout of the box being printed.
type frame struct {
	*box
	oneLine bool
	// shift moves the text copied from box.layout.
	shift shift
	// base is the indentation of the brackets, and indent that of the items.
	base, indent string
	// started is set once something stands below or after the head.
	started bool
}

// value prints n, planned as b, in a container that is on one line or not.
func (p *printer) value(n *tree.Node, b *box, oneLine bool) {
	switch span := p.doc.spanOf(n); {
	case span != nil && span.start == span.end:
		p.write("{}")
	case span != nil:
		p.copy(span.extent, p.shiftFor(span.extent))
	case b != nil:
		p.container(p.frame(b, oneLine))
	case n.Is(tree.String):
		p.write(p.style.quote(n.Text))
	case n.Is(tree.Null):
		p.write("null")
	case n.Is(tree.Number):
		p.write(strings.Replace(n.Text, "Infinity", "1e999", 1))
	default:
		p.write(n.Text)
	}
}

func (p *printer) frame(b *box, oneLine bool) *frame {
	f := &frame{box: b}
	if b.layout != nil {
		f.oneLine = !p.doc.hasBreak(b.layout.extent)
	} else {
		f.oneLine = (oneLine || b.node.Inline) && !p.needsLines(b)
	}
	if f.oneLine && !p.needsLines(b) {
		return f
	}
	f.base = lastIndent(p.out)
	f.indent = f.base + p.style.unit
	if b.layout != nil && !f.oneLine {
		f.shift = p.shiftFor(b.layout.extent)
		if indent, ok := b.layout.entryIndent(); ok {
			f.indent = f.shift.apply(indent)
		}
	}
	return f
}

// needsLines reports whether a // comment moves into b.
func (p *printer) needsLines(b *box) bool {
	return p.anyLineComment(b.head, b.intro, b.foot) ||
		slices.ContainsFunc(b.items, func(it *item) bool { return p.anyLineComment(it.above, it.beside, it.below) })
}

func (p *printer) anyLineComment(lists ...[]extent) bool {
	return slices.ContainsFunc(slices.Concat(lists...), p.doc.isLineComment)
}

func (p *printer) container(f *frame) {
	open, shut := "[", "]"
	if f.node.Is(tree.Object) {
		open, shut = "{", "}"
	}
	p.write(open)
	if f.layout != nil && !f.borrowed {
		p.copy(f.layout.head(), f.shift)
	}
	for i, c := range f.head {
		if i > 0 || f.oneLine {
			p.ownLine(f, c, false)
		} else {
			p.beside(c)
		}
	}
	p.ownLines(f, f.intro)

	trailingComma := p.style.trailingCommas && !f.oneLine
	if f.layout != nil {
		trailingComma = f.layout.hasTrailingComma()
	}
	lastLive := len(f.items) - 1
	for lastLive >= 0 && f.items[lastLive].off {
		lastLive--
	}
	for i, it := range f.items {
		p.item(f, it, i < lastLive || trailingComma)
	}
	p.ownLines(f, f.foot)
	p.finish(f)
	p.write(shut)
}

// finish writes what stands before the closing bracket.
func (p *printer) finish(f *frame) {
	switch c := f.layout; {
	case c != nil && !f.borrowed && (f.started || len(c.written) == 0 || len(p.doc.commentsIn(c.foot())) > 0):
		p.copy(c.foot(), f.shift)
	case c != nil && f.started:
		p.copy(p.doc.spaceBefore(c.end-1), f.shift)
	case !f.oneLine && (f.started || len(f.head) > 0):
		p.line(f.base)
	case f.started && f.node.Is(tree.Object):
		p.write(p.style.pad)
	}
	if p.inComment && !f.oneLine {
		p.line(f.base)
	}
}

// advance moves to where the next item or comment of f begins.
func (p *printer) advance(f *frame, gap bool) {
	switch {
	case !f.oneLine && gap && f.started:
		p.blankLine(f.indent)
	case !f.oneLine:
		p.line(f.indent)
	case f.layout != nil && !f.started && len(f.layout.written) > 0:
		p.copy(p.doc.spaceAfter(f.layout.start+1), shift{})
	case f.layout != nil && len(f.layout.written) > 1:
		p.copy(p.doc.spaceAfter(f.layout.at(1).lead().start), shift{})
	case f.started || f.node.Is(tree.Object):
		p.write(p.style.pad)
	}
	f.started = true
}

func (p *printer) ownLines(f *frame, comments []extent) {
	for _, c := range comments {
		p.ownLine(f, c, p.doc.breaksBefore(c.start) > 1)
	}
}

func (p *printer) ownLine(f *frame, c extent, gap bool) {
	if f.oneLine && p.doc.isLineComment(c) {
		p.line(f.indent)
		f.started = true
	} else {
		p.advance(f, gap)
	}
	p.comment(c)
}

func (p *printer) item(f *frame, it *item, comma bool) {
	p.lead(f, it)
	p.above(f, it)
	if it.off {
		p.off(f, it, comma)
	} else {
		p.member(it, f.shift, f.oneLine)
		p.trail(f, it, comma)
	}
	p.ownLines(f, it.below)
}

// lead moves to where it begins, with the text that stood there if it has a slot.
func (p *printer) lead(f *frame, it *item) {
	if it.slot == nil {
		p.advance(f, it.gap)
		return
	}
	d, lead := p.doc, it.slot.lead()
	white := d.spaceAfter(lead.start)
	switch wasFirst := it.slot.index == 0; {
	case wasFirst == f.started && (f.oneLine || !f.started || !d.hasBreak(white)):
		// The space after a bracket is not that between entries.
		p.advance(f, false)
	case it.gap && f.started && !f.oneLine:
		p.advance(f, true)
	default:
		p.copy(white, f.shift)
	}
	f.started = true
	p.copy(extent{white.end, lead.end}, f.shift)
}

// above writes the comments that move above it, and its note.
func (p *printer) above(f *frame, it *item) {
	for _, c := range it.above {
		if p.doc.isLineComment(c) {
			p.line(f.indent)
		}
		p.comment(c)
		switch after := p.doc.breaksAfter(c.end); {
		case p.doc.isLineComment(c) && f.oneLine:
			p.line(f.indent)
		case f.oneLine || after == 0:
			p.write(" ")
		default:
			p.advance(f, after > 1)
		}
	}
	switch {
	case it.Note == "" || !p.allowComments:
	case f.oneLine:
		p.blockRemark(it.Note)
		p.write(" ")
	default:
		p.lineRemark(it.Note, f.indent)
		p.line(f.indent)
	}
}

// member writes the key, if any, and the value.
func (p *printer) member(it *item, sh shift, oneLine bool) {
	switch s := it.slot; {
	case !it.parent.node.Is(tree.Object):
	case it.moved != nil:
		x := extent{it.moved.key.start, it.moved.colon().end}
		p.copy(x, p.shiftFor(x))
	case s == nil:
		p.write(p.style.quote(it.Key) + ":" + p.style.pad)
	case s.entry().Key == it.Key:
		p.copy(extent{s.key.start, s.colon().end}, sh)
	default:
		p.write(p.style.quote(it.Key))
		p.copy(s.colon(), sh)
	}
	p.value(it.Value, it.box, oneLine)
}

// trail writes the comma and the comments on the item's last line.
func (p *printer) trail(f *frame, it *item, comma bool) {
	s, beside := it.slot, it.beside
	if s != nil && (comma || len(p.doc.commentsIn(s.pause())) > 0) {
		p.copy(s.pause(), f.shift)
	}
	if f.oneLine && !p.anyLineComment(beside) {
		// After the comma they would seem to describe the next item.
		for _, c := range beside {
			p.beside(c)
		}
		beside = nil
	}
	if comma {
		p.write(",")
	}
	if s != nil {
		p.copy(s.tail(), f.shift)
	}
	for _, c := range beside {
		p.beside(c)
	}
}

// off writes it as a comment that would be right if it were made live again.
func (p *printer) off(f *frame, it *item, comma bool) {
	sub := printer{writer{doc: p.doc, style: p.style}, p.allowComments}
	sub.member(it, shift{}, f.oneLine)
	if comma {
		sub.write(",")
	}
	text := string(sub.out)
	if holdsPlaceholder(it.Value) {
		// Outside a string, a variable may hold several lines.
		text = disarm.Replace(text)
	}
	if f.oneLine && !sub.hasComments {
		p.blockRemark(text)
	} else {
		p.lineRemark(text, f.indent)
	}
	for _, c := range it.beside {
		absorbed := p.inComment && !p.doc.hasBreak(c)
		p.inComment = p.inComment && !absorbed
		p.beside(c)
		p.inComment = p.inComment || absorbed
	}
}

func holdsPlaceholder(n *tree.Node) bool {
	return n.Is(tree.Placeholder) || slices.ContainsFunc(n.Entries, func(e *tree.Entry) bool { return holdsPlaceholder(e.Value) })
}
