package git

import (
	"path"
	"path/filepath"
	"strings"
)

// linkTargets holds the text of each symlink of a tree, by its path.
type linkTargets map[string]string

// destination says where a symlink leads.
type destination uint8

const (
	inside destination = iota
	outside
	nowhere
)

// maxHops is the number of links after which Linux gives up on a path.
const maxHops = 40

// resolve follows a path through the tree's links, as the system would in a checkout.
func (l linkTargets) resolve(name string) (string, destination) {
	at, rest := ".", strings.Split(name, "/")
	for hops := 0; len(rest) > 0; {
		next := path.Join(at, rest[0])
		rest = rest[1:]
		target, isLink := l[next]
		absolute := path.IsAbs(target) || filepath.IsAbs(target)
		switch {
		case next == "..", absolute, strings.EqualFold(path.Base(next), ".git"):
			return "", outside
		case !isLink:
			at = next
		case hops == maxHops, target == "", strings.ContainsRune(target, 0):
			return "", nowhere
		default:
			hops, rest = hops+1, append(strings.Split(target, "/"), rest...)
		}
	}
	return at, inside
}

// What a link out of the repository leads to in a copy. Whoever reads the copy
// finds there, as in a checkout, something that lies outside the project.
const (
	outsideFolder = "outside"
	outsideFile   = outsideFolder + "/opencode.json"
)

// standIn returns where a link leads in a copy whose root is top, or "" if there is no link to make.
func (l linkTargets) standIn(top, name string) string {
	if _, isLink := l[name]; !isLink {
		return ""
	}
	switch target, where := l.resolve(name); {
	case where == inside:
		return path.Join(top, target)
	case where == nowhere:
		return ""
	case strings.HasSuffix(name, ".md"), strings.HasPrefix(path.Ext(name), ".json"):
		return outsideFile
	}
	return outsideFolder
}
