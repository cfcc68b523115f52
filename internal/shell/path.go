package shell

import (
	"path"
	"strings"

	"github.com/permshift/permshift/internal/model"
)

// Resolve returns the clean absolute form of name as seen from dir.
func Resolve(dir, name string) string {
	switch {
	case name == "":
		return dir
	case name[0] == '/':
		return path.Clean(name)
	}
	return path.Clean(dir + "/" + name)
}

// ExpandHome replaces a leading ~ that stands for the user's own home.
func ExpandHome(home, name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		return home + name[1:]
	}
	return name
}

// Within reports whether name is dir or lies below it. Both are clean and absolute.
func Within(dir, name string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// Relative returns the way from dir to name, which is "" if they are the same.
// Both are clean and absolute.
func Relative(dir, name string) string {
	ups := 0
	for ; len(dir) > 1 && !Within(dir, name); ups++ {
		dir = path.Dir(dir)
	}
	down := strings.TrimPrefix(strings.TrimPrefix(name, dir), "/")
	if ups == 0 {
		return down
	}
	return strings.TrimSuffix(strings.Repeat("../", ups)+down, "/")
}

// Contents returns the pattern for all that is in a folder.
func Contents(dir string) string {
	return strings.TrimSuffix(dir, "/") + "/*"
}

// Folder returns abs if it is a folder, and else its parent. Besides those that
// p.IsDir knows, a path is a folder if it was typed with a trailing slash or
// leads to the start folder or to home.
func Folder(p model.Place, typed, abs string) string {
	if strings.HasSuffix(typed, "/") || Within(abs, p.Dir) || Within(abs, p.Root) || Within(abs, p.Home) ||
		p.IsDir != nil && p.IsDir(abs) {
		return abs
	}
	return path.Dir(abs)
}
