package setup

import (
	"bytes"
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/jsonc"
	"github.com/permshift/permshift/internal/tree"
	"github.com/permshift/permshift/permission"
)

// IsBareValue reports whether JSON is what would stand under "permission", as the value of OPENCODE_PERMISSION is.
func IsBareValue(root *tree.Node) bool {
	isEffect := func(n *tree.Node) bool {
		return n.Is(tree.String) && permission.Effect(strings.ToLower(n.Text)).Valid()
	}
	isRule := func(e *tree.Entry) bool {
		hasEffect := isEffect(e.Value) || slices.ContainsFunc(e.Value.Members(), func(p *tree.Entry) bool { return isEffect(p.Value) })
		return hasEffect && !slices.Contains([]string{"permission", "permissions", "tools", "agent", "agents", "mode"}, e.Key)
	}
	// A key that only an action has makes a rule of a value that is not valid, too.
	mayBeRule := func(e *tree.Entry) bool {
		return isRule(e) || slices.Contains([]string{"*", "bash", "read", "edit", "webfetch", "external_directory", "task"}, e.Key)
	}
	members := root.Members()
	return isEffect(root) || slices.ContainsFunc(members, isRule) && !slices.ContainsFunc(members, func(e *tree.Entry) bool { return !mayBeRule(e) })
}

// AsConfig returns a bare value as a config with those rules, and reports whether text is one. The lines keep their numbers.
func AsConfig(text []byte) ([]byte, bool) {
	doc, err := jsonc.Parse(text)
	if err != nil || !IsBareValue(doc.Root) {
		return text, false
	}
	value := bytes.TrimRight(bytes.TrimPrefix(text, []byte("\uFEFF")), " \t\r\n")
	end := "}\n"
	if doc.HasComments {
		end = "\n}\n"
	}
	return slices.Concat([]byte(`{"permission": `), value, []byte(end)), true
}
