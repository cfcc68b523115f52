package glob

// Subject is a value to be held against many patterns. It knows which pairs of
// bytes it holds, and so turns most patterns down by their last two letters.
type Subject struct {
	text  string
	pairs [8]uint64
}

// NewSubject prepares a value.
func NewSubject(value string) Subject {
	s := subject(encode(value))
	s.text = value
	return s
}

func subject(encoded string) Subject {
	s := Subject{text: encoded}
	for i := 1; i < len(encoded); i++ {
		word, bit := pair(encoded[i-1], encoded[i])
		s.pairs[word] |= bit
	}
	return s
}

func pair(a, b byte) (word int, bit uint64) {
	h := (uint(a)*37 + uint(b)) % 512
	return int(h / 64), 1 << (h % 64)
}

// lacks reports whether the two letters that end a pattern, before any last
// star and its space, stand nowhere side by side in the subject.
func (s *Subject) lacks(p string, star byte) bool {
	n := len(p)
	if n > 0 && p[n-1] == star {
		n--
	}
	if n > 0 && p[n-1] == ' ' {
		n--
	}
	if n < 2 || !plainBytes[p[n-2]] || !plainBytes[p[n-1]] {
		return false
	}
	word, bit := pair(p[n-2], p[n-1])
	return s.pairs[word]&bit == 0
}

var plainBytes = func() (table [256]bool) {
	for c := range table {
		table[c] = plain(byte(c))
	}
	return table
}()

// Matches is Match for the subject's value.
func (s *Subject) Matches(pattern string) bool {
	return !s.lacks(pattern, '*') && Match(pattern, s.text)
}

// in is match for a subject made of encoded text.
func (s *Subject) in(p pattern) bool {
	return !s.lacks(string(p), star) && match(string(p), s.text, star, one)
}
