package matter

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// endsPlain reports whether the next byte turns this one into punctuation.
func (s *scanner) endsPlain(inFlow bool) bool {
	return isSpace(s.peek(1)) || inFlow && isFlowMark(s.peek(1))
}

// folded returns what a run of line breaks stands for inside a value.
func folded(breaks int) string {
	if breaks == 1 {
		return " "
	}
	return strings.Repeat("\n", breaks-1)
}

func isUnprintable(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r >= 0x7f && r <= 0x9f && r != 0x85 || r == 0xfffe || r == 0xffff
}

func (s *scanner) checkPrintable(start, end int) *fault {
	if i := strings.IndexFunc(s.text[start:end], isUnprintable); i >= 0 {
		return controlCharacter(start + i)
	}
	return nil
}

func controlCharacter(at int) *fault {
	return invalidAt(at, "the text holds a control character", `remove it, or write it as an escape such as \x1b in double quotes`)
}

// plain reads unquoted text, and stops right after its last character.
func (s *scanner) plain(indent int, inFlow bool) (string, *fault) {
	var earlier []byte
	start := s.pos
	line := s.plainLine(inFlow)
	for {
		pos, lineStart, lineIndent := s.pos, s.lineStart, s.indent
		breaks, next := s.skipSpace(false), ""
		if breaks > 0 && s.indent >= indent && !s.done() && !s.atDocumentEnd() {
			next = s.plainLine(inFlow)
		}
		if next == "" {
			s.pos, s.lineStart, s.indent = pos, lineStart, lineIndent
			return string(earlier) + line, s.checkPrintable(start, pos)
		}
		earlier, line = append(append(earlier, line...), folded(breaks)...), next
	}
}

func (s *scanner) plainLine(inFlow bool) string {
	start, end := s.pos, s.pos
	for ; ; s.pos++ {
		c := s.text[s.pos]
		if isBreak(c) || c == ':' && s.endsPlain(inFlow) || c == '#' && isSpace(s.text[s.pos-1]) || inFlow && isFlowMark(c) {
			s.pos = end
			return s.text[start:end]
		}
		if !isBlank(c) {
			end = s.pos + 1
		}
	}
}

// quoted reads text in single or double quotes.
func (s *scanner) quoted() (string, *fault) {
	start, quote := s.pos, s.peek(0)
	var text []byte
	for s.pos++; !s.done() && !s.atDocumentEnd(); {
		switch c := s.peek(0); {
		case c == '\'' && c == quote && s.peek(1) == c:
			text = append(text, c)
			s.pos += 2
		case c == quote:
			s.pos++
			return string(text), nil
		case c == '\\' && quote == '"' && isBreak(s.peek(1)):
			s.pos++
			s.skipSpace(false)
		case c == '\\' && quote == '"':
			r, f := s.escape()
			if f != nil {
				return "", f
			}
			text = utf8.AppendRune(text, r)
		case isBreak(c):
			// Unlike other parsers, js-yaml keeps the blanks before the break.
			text = append(text, folded(s.skipSpace(false))...)
		case c < ' ' && c != '\t':
			return "", controlCharacter(s.pos)
		default:
			text = append(text, c)
			s.pos++
		}
	}
	return "", invalidAt(start, "this quote is never closed", "add the closing quote")
}

var (
	escapes = map[byte]rune{
		'0': 0, 'a': '\a', 'b': '\b', 't': '\t', '\t': '\t', 'n': '\n', 'v': '\v', 'f': '\f', 'r': '\r', 'e': 0x1b,
		' ': ' ', '"': '"', '/': '/', '\\': '\\', 'N': 0x85, '_': 0xa0, 'L': 0x2028, 'P': 0x2029,
	}
	hexDigits = map[byte]int{'x': 2, 'u': 4, 'U': 8}
)

func (s *scanner) escape() (rune, *fault) {
	start := s.pos
	if r, ok := escapes[s.peek(1)]; ok {
		s.pos += 2
		return r, nil
	}
	r, ok := s.hexEscape()
	if !ok {
		return 0, invalidAt(start, "in double quotes a backslash starts an escape, and this is not one", "double the backslash, or use single quotes")
	}
	if utf8.ValidRune(r) {
		return r, nil
	}
	if low, ok := s.hexEscape(); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
		return utf16.DecodeRune(r, low), nil
	}
	return 0, unsupportedAt(start, "an escape that is not a Unicode character", "write the character itself")
}

func (s *scanner) hexEscape() (rune, bool) {
	end := s.pos + 2 + hexDigits[s.peek(1)]
	if s.peek(0) != '\\' || end > len(s.text) {
		return 0, false
	}
	n, err := strconv.ParseUint(s.text[s.pos+2:end], 16, 32)
	s.pos = end
	return rune(n), err == nil
}

// literal reads text marked with | or >, whose lines have at least indent spaces.
func (s *scanner) literal(props properties, indent int) *fault {
	p := piece{extent: extent{start: s.pos}, properties: props, style: styleLiteral}
	fold := s.peek(0) == '>'
	var chomp byte
	known := false
	for s.pos++; ; s.pos++ {
		if c := s.peek(0); (c == '+' || c == '-') && chomp == 0 {
			chomp = c
		} else if c >= '1' && c <= '9' && !known {
			indent, known = indent+int(c-'1'), true
		} else {
			break
		}
	}
	p.end = s.pos
	if s.skipBlanks(); s.pos > p.end {
		s.skipComment()
	}
	if !isBreak(s.peek(0)) {
		return invalidAt(p.start, "unquoted text cannot start with "+s.text[p.start:p.start+1], quoteIt+", or start it on the next line")
	}
	if indent == 0 {
		return unsupportedAt(p.start, "front matter that is one block of text", `write "key: value" lines`)
	}

	var text strings.Builder
	breaks, wasIndented := 0, false
	for {
		if chomp == '+' {
			p.end = s.pos
		}
		s.nextLine()
		if !known {
			indent = max(indent, s.indent)
		}
		if isBreak(s.peek(0)) && s.indent <= indent {
			breaks++
			continue
		}
		if s.done() || s.indent < indent {
			break
		}
		s.skipLine()
		if f := s.checkPrintable(s.lineStart, s.pos); f != nil {
			return f
		}
		line := s.text[s.lineStart+indent : s.pos]
		if fold && text.Len() > 0 && !wasIndented && !isBlank(line[0]) {
			text.WriteString(folded(breaks))
		} else {
			text.WriteString(strings.Repeat("\n", breaks))
		}
		text.WriteString(line)
		p.end, breaks, known, wasIndented = s.pos, 1, true, isBlank(line[0])
	}
	if chomp == '+' {
		text.WriteString(strings.Repeat("\n", breaks))
	} else if chomp == 0 && text.Len() > 0 {
		text.WriteByte('\n')
	}
	p.text = text.String()
	s.add(p)
	return nil
}
