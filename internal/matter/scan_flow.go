package matter

// A flowLevel is an open bracket and the state of its current entry.
type flowLevel struct {
	id     int
	closer byte
	// line and first are the line and the piece that the entry starts with.
	line, first     int
	started, paired bool
	// filled is set once the key, or after a colon the value, has been read.
	filled bool
}

// flow reads a collection in brackets, which js-yaml lets stand at any indentation.
func (s *scanner) flow(props properties, indent int) *fault {
	levels := []flowLevel{s.openFlow(props)}
	for len(levels) > 0 {
		if f := s.checkLimits(len(s.open) + len(levels)); f != nil {
			return f
		}
		top, after := &levels[len(levels)-1], s.pos
		s.skipSpace(true)
		if !top.started {
			top.line, top.first = s.lineStart, len(s.pieces)
		}
		var props properties
		for !top.filled && s.atProperty() {
			if f := s.property(&props); f != nil {
				return f
			}
			if s.skipSpace(true) > 0 {
				return unsupportedAt(props.written.start, "an anchor or tag that ends a line inside brackets", "put it on the line of its value")
			}
		}
		c := s.peek(0)
		colon := c == ':' && (top.filled || s.endsPlain(true))
		if (colon || c == ',' || c == top.closer) && !top.filled && (c != top.closer || top.started || props.present()) {
			s.addEmpty(after, props)
		}
		switch {
		case s.done():
			return invalidAt(s.pieces[top.id].start, "this bracket is never closed", "close it, or "+quoteIt)
		case c == top.closer:
			s.pos++
			s.pieces[top.id].end = s.pos
			s.outline = append(s.outline, c)
			levels = levels[:len(levels)-1]
		case c == ',':
			s.pos++
			s.outline = append(s.outline, c)
			*top = flowLevel{id: top.id, closer: top.closer}
		case colon && !top.paired && top.line == s.lineStart:
			if f := checkKeySize(s.pos, len(s.pieces)-top.first); f != nil {
				return f
			}
			s.pos++
			s.outline = append(s.outline, " :"...)
			top.started, top.paired, top.filled = true, true, false
		case top.filled || colon:
			return invalidAt(s.pos, "a comma or a closing bracket is missing before this", "add it, or "+quoteIt)
		case s.atMark('?') && !top.started:
			return s.explicitKey()
		case c == '[' || c == '{':
			top.started, top.filled = true, true
			levels = append(levels, s.openFlow(props))
		default:
			top.started, top.filled = true, true
			if f := s.value(props, indent, true); f != nil {
				return f
			}
		}
	}
	return nil
}

func (s *scanner) openFlow(props properties) flowLevel {
	level := flowLevel{closer: ']', id: s.add(piece{extent: extent{start: s.pos}, properties: props, style: styleFlow})}
	if s.peek(0) == '{' {
		level.closer = '}'
	}
	s.outline = append(s.outline, s.peek(0))
	s.pos++
	return level
}
