package glob

import "strings"

// example turns v, an instance of in that a region has, into text that a person
// might have typed and that it has as well.
func example(in pattern, v string, has func(string) bool) string {
	if natural := natural(in); has(natural) {
		return decode(natural)
	}
	return respell(v, has)
}

// natural fills a star that is a word of its own with x, and others with nothing.
func natural(in pattern) string {
	edge := func(i int) bool { return i < 0 || i >= len(in) || strings.IndexByte(" /_=:", in[i]) >= 0 }
	var b []byte
	for i := range len(in) {
		switch c := in[i]; {
		case c == one, c == star && edge(i-1) && edge(i+1), c == star && i == len(in)-1 && in[i-1] == '.':
			b = append(b, 'x')
		case c != star:
			b = append(b, c)
		}
	}
	return string(b)
}

// respell replaces fresh by the first real character that ok accepts. One that
// no pattern names behaves as fresh does, so the search ends there at the latest.
func respell(v string, ok func(string) bool) string {
	if !strings.Contains(v, freshChar) {
		return decode(v)
	}
	for _, c := range "xzqy7_" {
		if w := strings.ReplaceAll(v, freshChar, string(c)); ok(w) {
			return decode(w)
		}
	}
	w := v
	for c := rune(0xC0); c < 0xD800; c++ {
		if w = strings.ReplaceAll(v, freshChar, string(c)); ok(w) {
			break
		}
	}
	return decode(w)
}
