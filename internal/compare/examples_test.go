package compare_test

import (
	"testing"

	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/glob"
)

func TestTypicalCommandsHaveTheirSpaces(t *testing.T) {
	for pattern, want := range map[string]string{
		"*git*push*--force*main*": "git push --force main",
		"*rm*-*r*f*/*":            "rm -rf /notes",
		"*curl*|*sh*":             "curl | sh",
		"npm*publish*":            "npm publish",
	} {
		if got := compare.Typical("shell", glob.Region{In: glob.Parse(pattern)}, ""); got != want {
			t.Errorf("%s: %q, want %q", pattern, got, want)
		}
	}
}
