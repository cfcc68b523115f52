package matter

import (
	"strconv"
	"strings"

	"github.com/permshift/permshift/internal/tree"
)

// A style is the way a value is written.
type style uint8

const (
	styleEmpty style = iota
	stylePlain
	styleQuoted
	styleLiteral // | or >
	styleRescued // text only to the colon fallback
	styleAlias
	styleFlow
	styleMap
	styleList
)

// A piece is a value as the scanner found it. The outline calls it by its index.
type piece struct {
	extent
	properties
	style style
	// text is a scalar's content or an alias's name.
	text string
	// indent is the column of a block collection's entries, from 0.
	indent int
	// dashes are the offsets of a block list's entries.
	dashes []int
}

// properties are the anchor and tag before a value.
type properties struct {
	anchor, tag string
	written     extent
}

func (p properties) present() bool { return p.written.end > 0 }

// A scanner cuts YAML into pieces, and writes an outline of how they stand
// that every YAML parser reads alike.
type scanner struct {
	text string
	pos  int
	// indent counts the spaces, and not the tabs, that start the current line.
	lineStart, indent int

	pieces   []piece
	comments []extent
	outline  []byte
	anchors  map[string]bool
	// open holds the block collections that have not ended, by index.
	open []int
}

const quoteIt = "put the text in quotes"

func (s *scanner) peek(n int) byte {
	if s.pos+n < len(s.text) {
		return s.text[s.pos+n]
	}
	return 0
}

func isBlank(c byte) bool     { return c == ' ' || c == '\t' }
func isBreak(c byte) bool     { return c == '\n' || c == '\r' }
func isSpace(c byte) bool     { return isBlank(c) || isBreak(c) }
func isFlowMark(c byte) bool  { return c == ',' || c == '[' || c == ']' || c == '{' || c == '}' }
func (s *scanner) done() bool { return s.pos >= len(s.text) }

// atMark reports whether c stands here with white space after it.
func (s *scanner) atMark(c byte) bool { return s.peek(0) == c && isSpace(s.peek(1)) }

func (s *scanner) atDocumentEnd() bool {
	return s.pos == s.lineStart && strings.HasPrefix(s.text[s.pos:], "...") && isSpace(s.peek(3))
}

func (s *scanner) skipBlanks() {
	for isBlank(s.peek(0)) {
		s.pos++
	}
}

func (s *scanner) skipLine() { s.pos += strings.IndexAny(s.text[s.pos:], "\r\n") }

func (s *scanner) skipComment() {
	if start := s.pos; s.peek(0) == '#' {
		s.skipLine()
		s.comments = append(s.comments, extent{start, s.pos})
	}
}

// nextLine steps over a line break and the spaces after it.
func (s *scanner) nextLine() {
	if s.peek(0) == '\r' {
		s.pos++
	}
	s.pos++
	for s.lineStart = s.pos; s.peek(0) == ' '; {
		s.pos++
	}
	s.indent = s.pos - s.lineStart
}

// skipSpace steps over white space, and returns how many lines ended in it.
func (s *scanner) skipSpace(comments bool) int {
	for breaks := 0; ; breaks++ {
		s.skipBlanks()
		if comments {
			s.skipComment()
		}
		if !isBreak(s.peek(0)) {
			return breaks
		}
		s.nextLine()
	}
}

// add records a piece and writes its index to the outline.
func (s *scanner) add(p piece) int {
	id := len(s.pieces)
	s.pieces = append(s.pieces, p)
	before, after := " '", "'"
	if p.style >= styleFlow {
		before, after = " &", " "
	}
	s.outline = append(strconv.AppendInt(append(s.outline, before...), int64(id), 10), after...)
	return id
}

func (s *scanner) addEmpty(at int, props properties) {
	at = max(at, props.written.end)
	s.add(piece{extent: extent{at, at}, properties: props})
}

func (s *scanner) checkLimits(depth int) *fault {
	switch {
	case depth > tree.MaxDepth:
		return limitAt(s.pos, "values are nested more than 100 deep")
	case len(s.pieces) > maxValues:
		return limitAt(s.pos, "the front matter holds more than 150,000 keys and values")
	}
	return nil
}

// checkCharacters refuses what the rest of the scanner takes to be absent.
func (s *scanner) checkCharacters() *fault {
	if i := strings.IndexByte(s.text, 0); i >= 0 {
		return invalidAt(i, "the front matter holds a NUL byte", "remove it")
	}
	if strings.HasPrefix(s.text, bom) {
		return unsupportedAt(0, "a byte order mark after ---", "remove it")
	}
	for i := range len(s.text) {
		if s.text[i] == '\r' && s.text[i+1] != '\n' {
			return unsupportedAt(i, "a carriage return with no line feed after it", "end lines with LF or CRLF")
		}
	}
	return nil
}

// name reads the name of an anchor or alias.
func (s *scanner) name() string {
	s.pos++
	start := s.pos
	for !isSpace(s.peek(0)) && !isFlowMark(s.peek(0)) {
		s.pos++
	}
	return s.text[start:s.pos]
}

func (s *scanner) atProperty() bool { return s.peek(0) == '&' || s.peek(0) == '!' }

// property reads one anchor or tag into p.
func (s *scanner) property(p *properties) *fault {
	start := s.pos
	if s.peek(0) == '&' {
		name := s.name()
		if name == "" || p.anchor != "" {
			return invalidAt(start, "YAML reads an unquoted & as the start of an anchor", quoteIt)
		}
		p.anchor, s.anchors[name] = name, true
	} else {
		s.pos += strings.IndexAny(s.text[s.pos:], " \t\r\n")
		tag := s.text[start:s.pos]
		switch {
		case p.tag != "" || len(tag) > 1 && tag[1] != '!' && tag[1] != '<':
			return invalidAt(start, "YAML reads an unquoted ! as the start of a tag", quoteIt)
		case tag != "!" && tag != "!!str":
			return unsupportedAt(start, "a YAML tag other than !!str", "remove the tag, or "+quoteIt)
		}
		p.tag = tag
	}
	if !p.present() {
		p.written.start = start
	}
	p.written.end = s.pos
	return nil
}

// value reads a scalar, an alias or a flow collection. Plain text goes on over
// lines that have at least indent spaces.
func (s *scanner) value(props properties, indent int, inFlow bool) *fault {
	p := piece{extent: extent{start: s.pos}, properties: props, style: styleQuoted}
	var f *fault
	switch c := s.peek(0); {
	case c == '[' || c == '{':
		return s.flow(props, indent)
	case c == '"' || c == '\'':
		p.text, f = s.quoted()
	case c == '*':
		if p.style, p.text = styleAlias, s.name(); p.text == "" || props.present() || !s.anchors[p.text] {
			return invalidAt(p.start, "YAML reads an unquoted * as the start of an alias, and there is no such anchor", `put it in quotes, as in "*": ask`)
		}
	case s.atDocumentEnd():
		return invalidAt(s.pos, "... ends the YAML too early", "remove the line")
	case isFlowMark(c) || strings.IndexByte("|>%@`", c) >= 0 || (c == '-' || c == '?') && s.endsPlain(inFlow):
		return invalidAt(s.pos, "unquoted text cannot start with "+string(c), quoteIt)
	case c == ':' && s.endsPlain(inFlow):
		return invalidAt(s.pos, "this colon has no key, or stands in unquoted text", "put text that holds a colon in quotes")
	default:
		p.style = stylePlain
		p.text, f = s.plain(indent, inFlow)
	}
	p.end = s.pos
	s.add(p)
	return f
}
