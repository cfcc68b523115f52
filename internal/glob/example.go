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

// Gap is a star of a pattern, with the text that stands on each side of it.
type Gap struct{ Before, After string }

// Example returns a string of the region in which each star is filled with one
// of the words offered for it, the earlier the better. It tries only a few.
func (r Region) Example(words func(Gap) []string) (string, bool) {
	const mostTries = 48
	tries, not := 0, newRun(r.Not)
	var try func(done string, rest []string) (string, bool)
	try = func(done string, rest []string) (string, bool) {
		if len(rest) == 0 {
			tries++
			v := subject(encode(done))
			return done, r.In.has(v.text) && !not.has(&v)
		}
		for _, word := range words(Gap{done, rest[0]}) {
			if v, ok := try(done+word+rest[0], rest[1:]); ok || tries >= mostTries {
				return v, ok
			}
		}
		return "", false
	}
	for _, in := range r.In {
		parts := strings.Split(strings.ReplaceAll(string(in), "\xfe", "x"), stars)
		for i := range parts {
			parts[i] = decode(parts[i])
		}
		if v, ok := try(parts[0], parts[1:]); ok || tries >= mostTries {
			return v, ok
		}
	}
	return "", false
}
