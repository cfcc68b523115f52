package v2

import (
	"testing"

	"github.com/permshift/permshift/internal/setup"
)

func TestLoadCannotKnowPlaceholders(t *testing.T) {
	for text, want := range map[string]int{
		`{"permissions": [{"action": "shell", "resource": "*", "effect": "{env:E}"}]}`:                   1,
		`{"experimental": {"policies": [{"action": "tool.use", "resource": "*", "effect": "{env:E}"}]}}`: 1,
		`{"permission": {"bash": "{env:E}"}}`:                                                            1,
		`{"permissions": [{"action": "shell", "resource": "{env:R}", "effect": "ask"}]}`:                 0,
	} {
		s := (&setup.Loader{}).Text("opencode.json", []byte(text), setup.Options{})
		if got := Load(s, s.Place).Opaque; len(got) != want {
			t.Errorf("%s: opaque parts are %v, want %d", text, got, want)
		}
	}
}
