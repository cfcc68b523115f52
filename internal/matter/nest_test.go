package matter

import (
	"slices"
	"testing"

	"gopkg.in/yaml.v3"
)

func sameNodes(a, b *yaml.Node) bool {
	return a.Kind == b.Kind && a.Anchor == b.Anchor && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, sameNodes)
}

// nestBothWays reports whether the short way nests the text's outline, and fails if yaml.v3 then differs.
func nestBothWays(t *testing.T, text string) bool {
	s := scanner{text: "\n" + text + "\n", anchors: map[string]bool{}}
	if s.scan() != nil {
		return false
	}
	got := nestUsual(string(s.outline), len(s.pieces))
	var want yaml.Node
	if err := yaml.Unmarshal(s.outline, &want); got != nil && (err != nil || !sameNodes(got, want.Content[0])) {
		t.Errorf("%q: the outline %q is nested otherwise by yaml.v3 (%v)", text, s.outline, err)
	}
	return got != nil
}

var outlines = map[string]bool{
	"a: b":                                 true,
	"a:\n  b:\n    c: d\n  e:\nf: [g, []]": true,
	"a:\n- b\n- c: d\n  e: f\n- - g\n-":    true,
	"p:\n  - { a: b, c: \"d\" }\n  - {}":   true,
	"a: &x [1]\nb: *x":                     true,
	"a: [b: c]":                            false,
	"a: [b, ]":                             false,
	"a: {b}":                               false,
	"[a]: b":                               false,
}

func TestUsualOutlinesTakeTheShortWay(t *testing.T) {
	for text, want := range outlines {
		if got := nestBothWays(t, text); got != want {
			t.Errorf("%q: short way %v, want %v", text, got, want)
		}
	}
}

func FuzzNest(f *testing.F) {
	for text := range outlines {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { nestBothWays(t, text) })
}
