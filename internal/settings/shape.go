package settings

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/permshift/permshift/internal/tree"
)

// A shape lists what keeps an entry's value from being converted. OpenCode 2
// skips a malformed entry, so converting one could bring it to life.
type shape func(e *tree.Entry, path string) []flaw

// flaw is one reason to leave a setting alone.
type flaw struct {
	code   string
	at     *tree.Entry
	reason string
}

var placeholderPattern = regexp.MustCompile(`\{(env|file):[^}]+\}`)

func hasPlaceholder(s string) bool { return placeholderPattern.MatchString(s) }

// is accepts the values for which ok holds. Their new form depends on what
// they are, so it accepts no placeholder.
func is(what string, ok func(*tree.Node) bool) shape {
	return func(e *tree.Entry, path string) []flaw {
		switch {
		case hasPlaceholder(e.Value.Text):
			return []flaw{{codePlaceholder, e, "the new form depends on what the placeholder in " + path + " stands for"}}
		case !ok(e.Value):
			return []flaw{{codeInvalid, e, path + " is not " + what}}
		}
		return nil
	}
}

func kind(k tree.Kind) shape { return is(k.String(), func(n *tree.Node) bool { return n.Is(k) }) }

func matching(what, pattern string) shape {
	re := regexp.MustCompile(pattern)
	return is(what, func(n *tree.Node) bool { return n.Is(tree.String) && re.MatchString(n.Text) })
}

func oneOf(words ...string) shape {
	return is("one of "+strings.Join(words, ", "), func(n *tree.Node) bool { return n.Is(tree.String) && slices.Contains(words, n.Text) })
}

const maxSafe = 1<<53 - 1

func whole(what string, least, most float64) shape {
	return is(what, func(n *tree.Node) bool {
		f, err := strconv.ParseFloat(n.Text, 64)
		return n.Is(tree.Number) && err == nil && f == math.Trunc(f) && f >= least && f <= most
	})
}

// copied is s for a value that both forms hold alike, so that a placeholder may stand for it.
func copied(s shape) shape {
	return func(e *tree.Entry, path string) []flaw {
		if e.Value.Is(tree.Placeholder) {
			return nil
		}
		return s(e, path)
	}
}

// orFalse is s for a value that false turns off.
func orFalse(s shape) shape {
	return func(e *tree.Entry, path string) []flaw {
		if e.Value.Is(tree.Bool) && !e.Value.True() {
			return nil
		}
		return s(e, path)
	}
}

// byKind is s for a value of kind k, and otherwise for any other.
func byKind(k tree.Kind, s, otherwise shape) shape {
	return func(e *tree.Entry, path string) []flaw {
		if e.Value.Is(k) {
			return s(e, path)
		}
		return otherwise(e, path)
	}
}

func anything(*tree.Entry, string) []flaw { return nil }

// unused is the shape of a field that OpenCode 2 ignores.
func unused(e *tree.Entry, _ string) []flaw { return []flaw{{codeIgnored, e, e.Key}} }

var (
	object   = kind(tree.Object)
	array    = kind(tree.Array)
	boolean  = kind(tree.Bool)
	text     = copied(byKind(tree.String, anything, kind(tree.String)))
	flag     = copied(boolean)
	number   = copied(is("a number", func(n *tree.Node) bool { return n.Is(tree.Number) && !strings.HasSuffix(n.Text, "Infinity") }))
	positive = copied(whole("a whole number above 0", 1, maxSafe))
	count    = copied(whole("a whole number", 0, maxSafe))
	texts    = copied(listOf(text))
	textMap  = copied(each(object, text))
	anyMap   = copied(object)
)

func listOf(s shape) shape { return each(array, s) }

// each is a container whose every entry has shape s.
func each(container, s shape) shape {
	return func(e *tree.Entry, path string) []flaw {
		flaws := container(e, path)
		if len(flaws) > 0 {
			return flaws
		}
		for i, inner := range e.Value.Entries {
			switch {
			case inner.Off:
			case e.Value.Is(tree.Array):
				flaws = append(flaws, s(inner, fmt.Sprintf("%s[%d]", path, i))...)
			default:
				flaws = append(flaws, s(inner, path+"."+inner.Key)...)
			}
		}
		return flaws
	}
}

// fields are the shapes of an object's members.
type fields map[string]shape

// and returns the shape of an object that has these fields, needs the required
// ones, and whose other members have the shape rest.
func (f fields) and(rest shape, required ...string) shape {
	members := each(object, func(e *tree.Entry, path string) []flaw {
		if s, ok := f[e.Key]; ok {
			return s(e, path)
		}
		if flaws := keyFlaws(e, path); len(flaws) > 0 {
			return flaws
		}
		return rest(e, path)
	})
	return func(e *tree.Entry, path string) []flaw {
		flaws := members(e, path)
		for _, hidden := range e.Value.Shadowed {
			flaws = append(flaws, flaw{codeOverridden, hidden, path + " has " + hidden.Key + " twice"})
		}
		for _, key := range required {
			if e.Value.Is(tree.Object) && e.Value.Get(key) == nil {
				flaws = append(flaws, flaw{codeInvalid, e, path + " has no " + key})
			}
		}
		return flaws
	}
}

// keyFlaws reports a key that may not be what it seems.
func keyFlaws(e *tree.Entry, path string) []flaw {
	switch {
	case hasPlaceholder(e.Key):
		return []flaw{{codePlaceholder, e, "the new form depends on what the placeholder in the key " + path + " stands for"}}
	case e.Key == "__proto__":
		return []flaw{{codeInvalid, e, "JavaScript takes " + path + " for a prototype, not a key"}}
	}
	return nil
}
