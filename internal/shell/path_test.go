package shell

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/permshift/permshift/internal/model"
)

func TestRelativeAgreesWithFilepath(t *testing.T) {
	paths := []string{"/", "/a", "/ab", "/a/b", "/a/b/c", "/a/..b", "/c/b"}
	for _, dir := range paths {
		for _, name := range paths {
			want, err := filepath.Rel(filepath.FromSlash(dir), filepath.FromSlash(name))
			if err != nil {
				t.Fatal(err)
			}
			if want = filepath.ToSlash(want); want == "." {
				want = ""
			}
			if got := Relative(dir, name); got != want || Resolve(dir, got) != name {
				t.Errorf("Relative(%q, %q) = %q, want %q", dir, name, got, want)
			}
			if got := Within(dir, name); got == strings.HasPrefix(want+"/", "../") {
				t.Errorf("Within(%q, %q) = %v", dir, name, got)
			}
		}
	}
}

func TestFolderWithNoIsDir(t *testing.T) {
	p := model.Place{Home: "/home/u", Root: "/w/repo", Dir: "/w/repo"}
	for typed, want := range map[string]string{
		"/o/f": "/o/*", "/o/d/": "/o/d/*", "..": "/w/*", "/": "/*", "/f": "/*", "~": "/home/u/*", "~/f": "/home/u/*",
	} {
		if got := Contents(Folder(p, typed, Resolve(p.Dir, ExpandHome(p.Home, typed)))); got != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}
