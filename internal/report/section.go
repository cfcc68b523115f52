package report

import (
	"cmp"
	"slices"
)

// A section is a heading and a list of entries, of which a report that is not
// verbose may show only some.
type section struct {
	head   span
	weight weight
	// most and mostAlike cap the entries shown, in all and of one kind. Zero is no cap.
	most, mostAlike int

	// keepHead shows the heading even if there are no entries.
	keepHead bool

	entries []entry
	// footer, if it has any text, follows the entries and is never hidden.
	footer line
	// ranks says for each entry how many of its kind come before it.
	ranks  []int
	ofKind map[string]int
	// hidden is set for the entries that are only counted.
	hidden map[int]bool
}

// weight says which sections give way first when a page is too long.
type weight int

const (
	weightAdvice weight = iota
	weightWarning
	weightFailure
)

// An entry is an item of a list, with its details.
type entry []line

func item(spans ...span) line { return line{role: roleItem, spans: spans} }

// detail adds a labelled line, unless there is nothing to say.
func (e *entry) detail(label, text string, st style) {
	if text != "" {
		*e = append(*e, line{role: roleDetail, spans: []span{{label + ": ", dim}, {text, st}}})
	}
}

// add appends an entry. kind is its code, or "" if it is like no other.
func (s *section) add(kind string, lines ...line) {
	if s.ofKind == nil {
		s.ofKind, s.hidden = map[string]int{}, map[int]bool{}
	}
	s.entries, s.ranks = append(s.entries, lines), append(s.ranks, s.ofKind[kind])
	if kind != "" {
		s.ofKind[kind]++
	}
}

// height is the number of lines that the section takes.
func (s *section) height() int {
	n := 0
	for i, e := range s.entries {
		if !s.hidden[i] {
			n += len(e)
		}
	}
	if len(s.hidden) > 0 {
		n++
	}
	if len(s.footer.spans) > 0 {
		n++
	}
	if (n > 0 || s.keepHead) && s.head.text != "" {
		n += 2
	}
	return n
}

// shown returns the entries that are not hidden, in the order in which they are
// worth keeping: the first of each kind comes before the second of any.
func (s *section) shown() []int {
	var shown []int
	for i := range s.entries {
		if !s.hidden[i] {
			shown = append(shown, i)
		}
	}
	slices.SortStableFunc(shown, func(a, b int) int { return cmp.Compare(s.ranks[a], s.ranks[b]) })
	return shown
}

// applyCaps hides what exceeds the section's own caps, and what could not fit even on a page of its own.
func (s *section) applyCaps(room int) {
	for n, i := range s.shown() {
		if n >= cmp.Or(s.most, room) || s.ranks[i] >= cmp.Or(s.mostAlike, room) {
			s.hidden[i] = true
		}
	}
	// "and 1 more" is no shorter than a line.
	for i := range s.hidden {
		if len(s.hidden) == 1 && len(s.entries[i]) == 1 {
			delete(s.hidden, i)
		}
	}
}

// fit hides entries until the sections take at most room lines. Every section
// first shrinks to a few entries, the lightest first, before any shrinks to one.
func fit(sections []*section, room int) {
	height := 0
	for _, s := range sections {
		s.applyCaps(room)
		height += s.height()
	}
	lightestFirst := slices.SortedStableFunc(slices.Values(sections), func(a, b *section) int { return cmp.Compare(a.weight, b.weight) })
	for _, keep := range []int{3, 1, 0} {
		for _, s := range lightestFirst {
			for shown := s.shown(); height > room && len(shown) > keep; shown = shown[:len(shown)-1] {
				height -= s.height()
				s.hidden[shown[len(shown)-1]] = true
				height += s.height()
			}
		}
	}
}

func (s *section) addTo(p *page) {
	if len(s.entries) == 0 && !s.keepHead {
		return
	}
	if s.head.text != "" {
		p.paragraph()
		p.entry(s.head)
	}
	for i, e := range s.entries {
		if !s.hidden[i] {
			p.lines = append(p.lines, e...)
		}
	}
	if isFiles := s.head.text == ""; isFiles && len(s.hidden) > 0 && len(s.hidden) < len(s.entries) {
		last := &p.lines[len(p.lines)-1]
		last.spans = append(slices.Clip(last.spans), span{" and " + number(len(s.hidden)) + " more", dim})
	} else {
		p.more(len(s.hidden))
	}
	if len(s.footer.spans) > 0 {
		p.lines = append(p.lines, s.footer)
	}
}
