package matter

import (
	"slices"
	"strings"
)

// scan reads the whole text, which ends in a line feed.
func (s *scanner) scan() *fault {
	if f := s.checkCharacters(); f != nil {
		return f
	}
	for pending := true; ; {
		f := s.checkLimits(len(s.open))
		if f == nil && pending {
			pending, f = s.blockValue()
		} else if f == nil {
			s.skipSpace(true)
			if s.done() || s.atDocumentEnd() {
				return s.finish()
			}
			pending, f = true, s.nextEntry()
		}
		if f != nil {
			return f
		}
	}
}

func (s *scanner) finish() *fault {
	if end := s.pos; !s.done() {
		s.pos += len("...")
		if s.skipSpace(true); !s.done() {
			return invalidAt(end, "... ends the YAML too early", "remove the line")
		}
	}
	return nil
}

func (s *scanner) innermost() *piece { return &s.pieces[s.open[len(s.open)-1]] }

// blockValue reads what follows a key, a dash or the start of the text. If
// that is another key or dash, it stops there and reports a value pending.
func (s *scanner) blockValue() (pending bool, f *fault) {
	after := s.pos
	newLine := s.skipSpace(true) > 0
	root := len(s.open) == 0
	parent := piece{indent: s.indent - 1}
	if !root {
		parent = *s.innermost()
	} else if s.indent == 0 && strings.HasPrefix(s.text[s.pos:], delimiter) {
		return false, unsupportedAt(s.pos, "a second --- before the first key", "remove it")
	}
	if newLine && parent.style == styleList && s.indent <= parent.indent && s.atMark('-') {
		// After an empty item, js-yaml keeps the next in the same list however far left it stands.
		s.addEmpty(after, properties{})
		s.dash()
		return true, nil
	}
	mayOpen := newLine || parent.style != styleMap
	deeper := func() bool { return !s.done() && (!newLine || s.indent > parent.indent) }

	var props properties
	for deeper() && s.atProperty() {
		if f := s.property(&props); f != nil {
			return false, f
		}
		mayOpen = s.skipSpace(true) > 0
		newLine = newLine || mayOpen
	}
	collection := piece{extent: extent{start: s.pos}, properties: props, indent: s.pos - s.lineStart}
	switch {
	case mayOpen && s.atMark('-') && (deeper() || s.indent == parent.indent && parent.style != styleList):
		collection.style = styleList
		s.open = append(s.open, s.add(collection))
		s.dash()
		return true, nil
	case !deeper() || s.atDocumentEnd():
		s.addEmpty(after, props)
		return false, nil
	case s.peek(0) == '|' || s.peek(0) == '>':
		return false, s.literal(props, parent.indent+1)
	case s.atMark('?'):
		return false, s.explicitKey()
	case !mayOpen:
		return false, s.value(props, parent.indent+1, false)
	}

	first, mark, line := len(s.pieces), len(s.outline), s.lineStart
	if f := s.value(props, parent.indent+1, false); f != nil {
		return false, f
	}
	if s.skipBlanks(); s.lineStart != line || s.peek(0) != ':' {
		if props.present() {
			// js-yaml gives such an anchor an empty map in place of the value.
			return false, unsupportedAt(props.written.start, "an anchor or tag on the line above its value", "put them on one line")
		}
		return false, nil
	}
	// The value was a first key: its map goes before it, and takes its properties.
	key := slices.Clone(s.outline[mark:])
	s.outline, s.pieces[first].properties = s.outline[:mark], properties{}
	collection.style = styleMap
	s.open = append(s.open, s.add(collection))
	s.startOutlineLine()
	s.outline = append(s.outline, key...)
	return true, s.colon(collection.start, first)
}

// nextEntry closes the collections that end here, and reads a key or a dash.
// Like js-yaml, it goes by the line's indentation even in the middle of a line.
func (s *scanner) nextEntry() *fault {
	midLine := !isIndentation(s.text[s.lineStart:s.pos])
	if midLine && s.atMark(':') {
		return invalidAt(s.pos, "this colon stands in unquoted text, or its key is indented too far", "put text that holds a colon in quotes, or line the key up with its neighbours")
	}
	for len(s.open) > 0 {
		top := s.innermost()
		if s.indent > top.indent {
			break
		}
		if s.indent == top.indent && top.style == styleMap {
			return s.key(midLine)
		}
		if s.indent == top.indent && s.atMark('-') {
			if midLine {
				return unsupportedAt(s.pos, "a list item in the middle of a line", "start a new line")
			}
			s.dash()
			return nil
		}
		s.open = s.open[:len(s.open)-1]
	}
	if midLine {
		return trailingText(s.pos)
	}
	return invalidAt(s.pos, "this line does not line up with those above", "indent it like its neighbours, with spaces")
}

func trailingText(at int) *fault {
	return invalidAt(at, "text goes on after the end of the value", `put the whole value in quotes, and write a " inside them as \"`)
}

func isIndentation(text string) bool {
	for i := len(text) - 1; i >= 0; i-- {
		if !isBlank(text[i]) {
			return false
		}
	}
	return true
}

func (s *scanner) key(midLine bool) *fault {
	start, line, first := s.pos, s.lineStart, len(s.pieces)
	switch {
	case s.atMark('?'):
		return s.explicitKey()
	case s.atMark('-'):
		return invalidAt(start, "a list item stands among keys", "indent it under a key that has no other value, with spaces")
	}
	var props properties
	for s.atProperty() {
		if f := s.property(&props); f != nil {
			return f
		}
		if s.skipBlanks(); s.atMark(':') || isBreak(s.peek(0)) || s.peek(0) == '#' {
			return unsupportedAt(start, "an anchor or tag in place of a key", quoteIt)
		}
	}
	s.startOutlineLine()
	// A key cannot span lines, so no indentation lets one go on.
	if f := s.value(props, len(s.text), false); f != nil {
		return f
	}
	if s.skipBlanks(); s.lineStart == line && s.peek(0) == ':' {
		return s.colon(start, first)
	}
	if midLine {
		return trailingText(start)
	}
	return invalidAt(start, `this line is not of the form "key: value"`, "add the colon and a space, indent text that goes on from above, or close the front matter with ---")
}

func (s *scanner) explicitKey() *fault {
	return unsupportedAt(s.pos, `a key marked with "? "`, `write it as "key": value`)
}

// colon reads the colon after the key that is piece key and starts at start.
func (s *scanner) colon(start, key int) *fault {
	if !s.atMark(':') {
		return invalidAt(s.pos, "the colon after this key has no space after it", "add one")
	}
	s.pos++
	s.outline = append(s.outline, " :"...)
	return checkKeySize(start, len(s.pieces)-key)
}

// checkKeySize keeps a key made of that many pieces within the 1,024
// characters that yaml.v3 allows it in the outline.
func checkKeySize(at, pieces int) *fault {
	if pieces > 50 {
		return unsupportedAt(at, "a long list or map as a key", quoteIt)
	}
	return nil
}

func (s *scanner) dash() {
	list := s.innermost()
	list.dashes = append(list.dashes, s.pos)
	s.pos++
	s.startOutlineLine()
	s.outline = append(s.outline, " -"...)
}

func (s *scanner) startOutlineLine() {
	s.outline = append(s.outline, '\n')
	for range s.open {
		s.outline = append(s.outline, ' ')
	}
}
