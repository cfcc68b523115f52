package git

import (
	"slices"
	"testing"
)

func TestLinksNeverLeaveTheCopy(t *testing.T) {
	links := linkTargets{
		"a/in": "../b", "a/chain": "in/c", "root": ".", "a/loop": "loop", "a/empty": "",
		"a/up": "../..", "abs.json": "/etc/passwd", "a/back": "../../repo/b", "git.md": ".git/config",
		// Read as text, this stays inside.
		"a/through": "../root/..",
	}
	for name, want := range map[string]string{
		"a/in": "top/b", "a/chain": "top/b/c", "root": "top", "a/loop": "", "a/empty": "", "b": "",
		"a/up": outsideFolder, "abs.json": outsideFile, "a/back": outsideFolder, "git.md": outsideFile, "a/through": outsideFolder,
	} {
		if got := links.standIn("top", name); got != want {
			t.Errorf("%s leads to %q, want %q", name, got, want)
		}
	}
}

func TestEntriesThatGitWouldRefuse(t *testing.T) {
	for name, want := range map[string]bool{"a/b": true, "..a": true, "../a": false, "a/../b": false, "/a": false, ".GIT/config": false} {
		if checksOut(name) != want {
			t.Errorf("checksOut(%q) is %v", name, !want)
		}
	}
}

func TestHolders(t *testing.T) {
	got := holders([]string{"opencode.json", "a/.opencode/opencode.json", "b/c/opencode.jsonc", "d/.opencode", "e/main.go", "node_modules/x/opencode.json", ""})
	if want := []string{".", "a", "b/c", "d"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
