package convert

import (
	"slices"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/opencode"
	"github.com/permshift/permshift/internal/tree"
	"github.com/permshift/permshift/permission"
)

// changesRules reports whether the block's list is other than what the file has.
func (b *block) changesRules() bool {
	hasList := false
	for _, part := range b.parts {
		list := part.Node.Get("permissions")
		if part.Node.Get("permission") != nil && !part.V2 || part.Node.Get("tools") != nil && !part.V2 || list != nil && !opencode.IsRuleList(list) {
			return true
		}
		hasList = hasList || list != nil
	}
	return b.marker && !hasList || slices.ContainsFunc(b.items, func(it *item) bool { return !it.own || len(it.rules()) == 0 })
}

// ruleList returns the block's "permissions" member, after any old value that has to stay as a comment.
func (p *plan) ruleList(b *block, from []*tree.Entry) []*tree.Entry {
	var elements, unusable []*tree.Entry
	for _, it := range b.items {
		elements = append(elements, it.entries()...)
	}
	array := tree.NewArray()
	for _, e := range from {
		if e.Key != "permissions" {
			continue
		}
		if opencode.IsRuleList(e.Value) {
			array = e.Value
		}
		for _, bad := range b.unusable(e) {
			off := tree.Member(bad.Key, bad.Value, bad)
			off.Off, off.Note = true, "Left out: OpenCode 2 cannot read this as a rule."
			p.note(golden.SeverityWarning, b.draft.file.At(bad.Pos), "dropped-value",
				"this part of permissions is no rule, and did nothing in OpenCode 1, so it is left out", "write it as { action, resource, effect }")
			if array == e.Value {
				elements = append(elements, off)
			} else {
				unusable = append(unusable, off)
			}
		}
	}
	return append(unusable, tree.Member("permissions", array.With(elements), from...))
}

// unusable returns the parts of an old "permissions" member that no item was made from.
func (b *block) unusable(e *tree.Entry) []*tree.Entry {
	used := map[*tree.Entry]bool{}
	for _, it := range b.items {
		if it.own {
			used[it.from.Entry()] = true
		}
	}
	if !opencode.IsRuleList(e.Value) && !e.Value.Is(tree.Object) {
		return []*tree.Entry{e}
	}
	return slices.DeleteFunc(slices.Clone(e.Value.Entries), func(inner *tree.Entry) bool {
		patterns := inner.Value.Members()
		return used[inner] || inner.Key != "" && inner.Value.Is(tree.Object) && !slices.ContainsFunc(patterns, func(r *tree.Entry) bool { return !used[r] })
	})
}

// entries returns the item as elements of a list.
func (it *item) entries() []*tree.Entry {
	rules, off := it.rules(), len(it.rules()) == 0
	switch {
	case it.own && it.from.Version == model.V2 && !off:
		if !it.gap {
			return []*tree.Entry{it.from.Entry()}
		}
		e := tree.Element(it.from.Entry().Value, it.from.Entry())
		e.Gap = true
		return []*tree.Entry{e}
	case off && (it.silent || !it.own):
		return nil
	case off:
		rules = []permission.Rule{{Action: intendedAction(it.from.Action), Resource: it.from.Pattern, Effect: it.from.Effect}}
	}
	entries := make([]*tree.Entry, len(rules))
	for i, r := range rules {
		node := tree.NewObject(
			tree.Member("action", tree.NewString(r.Action)),
			tree.Member("resource", tree.NewString(r.Resource)),
			tree.Member("effect", tree.NewString(string(r.Effect))),
		)
		node.Inline = true
		entries[i] = tree.Element(node)
		if i == 0 && it.own && !slices.Contains(ruleKeys, it.from.Entry().Key) {
			entries[i] = tree.Element(node, it.from.Trail...)
		}
	}
	first := entries[0]
	first.Note, first.Gap, first.Off = it.note, it.gap, off
	if off {
		first.Note = it.why
	} else if it.form > 0 && it.note == "" {
		entries[len(entries)-1].Note = "Outside the project, OpenCode 2 would match the rule above against other paths than OpenCode 1 did."
	}
	return entries
}
