package recipes

import (
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	v1 "github.com/permshift/permshift/internal/opencode/v1"
	"github.com/permshift/permshift/internal/tree"
	"github.com/permshift/permshift/permission"
)

// place is where a section goes among the rules that a file has.
type place uint8

// The places, in order of preference.
const (
	// asItIs is for a section that the file has already.
	asItIs place = iota
	// inPlace is where the file has one of the section's rules, or else last.
	inPlace
	last
	beforeLastDenies
	beforeFirstDeny
	afterCatchAll
	first
)

// layout has a place for each section. The user's entries in carried move down
// to stay after the section that would override them.
type layout struct {
	places  []place
	carried []*tree.Entry
}

// spot is the part of a layout that concerns one section.
type spot struct {
	place
	carried []*tree.Entry
}

// line is an entry of a list of rules, with the rule that it holds.
type line struct {
	permission.Rule
	entry *tree.Entry
}

// merge returns the entries of have with those of add at a place. An entry that
// stands in both is moved, with its comments; twin says which those are.
func merge(have, add []line, at spot, comment string, twin func(a, b permission.Rule) bool) []*tree.Entry {
	var rest []line
	cut := -1
	for _, l := range have {
		i := slices.IndexFunc(add, func(a line) bool { return twin(a.Rule, l.Rule) })
		if i < 0 || add[i].entry.Span != nil {
			rest = append(rest, l)
			continue
		}
		if cut < 0 {
			cut = len(rest)
		}
		if add[i].Rule == l.Rule {
			add[i].entry = l.entry
		} else {
			add[i].entry = tree.Member(add[i].entry.Key, add[i].entry.Value, l.entry)
		}
	}
	if at.place != inPlace || cut < 0 {
		cut = at.index(rest, add)
	}
	if head := add[0].entry; head.Span == nil && head.From == nil {
		head.Note = comment
	}
	var before []line
	for _, l := range rest[:cut] {
		if slices.Contains(at.carried, l.entry) && meets(l, add) {
			add = append(add, l)
		} else {
			before = append(before, l)
		}
	}
	var entries []*tree.Entry
	for _, l := range slices.Concat(before, add, rest[cut:]) {
		entries = append(entries, l.entry)
	}
	return entries
}

// meets reports whether l speaks of an action that one of others does.
func meets(l line, others []line) bool {
	return slices.ContainsFunc(others, func(o line) bool { return glob.Match(o.Action, l.Action) || glob.Match(l.Action, o.Action) })
}

// index returns where in have the place is, going by the rules that can meet those of add.
func (at place) index(have, add []line) int {
	var related []int
	for i, l := range have {
		if meets(l, add) {
			related = append(related, i)
		}
	}
	exceptions := related
	for n, i := range related {
		if glob.IsCatchAll(have[i].Resource) && (add[0].Action != "*" || have[i].Action == "*") {
			exceptions = related[n+1:]
		}
	}
	var before []int
	switch at {
	case first:
		before = related
	case afterCatchAll:
		before = exceptions
	case beforeFirstDeny:
		before = slices.DeleteFunc(exceptions, func(i int) bool { return have[i].Effect != deny })
	case beforeLastDenies:
		n := len(related)
		for n > 0 && have[related[n-1]].Effect == deny {
			n--
		}
		before = related[n:]
	}
	if len(before) == 0 {
		return len(have)
	}
	return before[0]
}

// spelt returns a section's rules as a version's file has them.
func (s section) spelt(v model.Version, policy bool) permission.Rules {
	out := slices.Clone(s.rules)
	for i, r := range out {
		if policy {
			out[i].Action, out[i].Resource = "tool.use", r.Action+":"+r.Resource
		} else if v == model.V1 {
			out[i].Action = v1.Name(r.Action)
		}
	}
	return out
}

func listKey(policy bool) string {
	if policy {
		return "policies"
	}
	return "permissions"
}

func linesV2(list *tree.Node) (lines []line) {
	for _, e := range list.Elements() {
		n := e.Value
		lines = append(lines, line{permission.Rule{Action: n.Str("action"), Resource: n.Str("resource"), Effect: permission.Effect(n.Str("effect"))}, e})
	}
	return lines
}

func addV2(holder *tree.Node, s section, at spot, policy bool) *tree.Node {
	var add []line
	for _, r := range s.spelt(model.V2, policy) {
		n := tree.NewObject(
			tree.Member("action", tree.NewString(r.Action)),
			tree.Member("resource", tree.NewString(r.Resource)),
			tree.Member("effect", tree.NewString(string(r.Effect))),
		)
		n.Inline = true
		add = append(add, line{r, tree.Element(n)})
	}
	list := holder.Get(listKey(policy))
	if !list.Is(tree.Array) {
		list = tree.NewArray()
	}
	entries := merge(linesV2(list), add, at, s.comment, func(a, b permission.Rule) bool { return a == b })
	return holder.Set(listKey(policy), list.With(entries))
}

// spread returns the object that an OpenCode 1 value stands for: "ask" is {"*": "ask"}.
func spread(n *tree.Node) *tree.Node {
	if n.Is(tree.String) {
		return tree.NewObject(tree.Member("*", tree.NewString(n.Text)))
	}
	return object(n)
}

func linesV1(action string, value *tree.Node) (lines []line) {
	for _, e := range spread(value).Members() {
		lines = append(lines, line{permission.Rule{Action: action, Resource: e.Key, Effect: permission.Effect(e.Value.Text)}, e})
	}
	return lines
}

// addV1 works one action at a time, since OpenCode 1 keeps an action's rules together.
func addV1(holder *tree.Node, s section, at spot) *tree.Node {
	block, comment := spread(holder.Get("permission")), s.comment
	for todo := s.spelt(model.V1, false); len(todo) > 0; comment = "" {
		action := todo[0].Action
		var add []line
		for ; len(todo) > 0 && todo[0].Action == action; todo = todo[1:] {
			add = append(add, line{todo[0], tree.Member(todo[0].Resource, tree.NewString(string(todo[0].Effect)))})
		}
		old := block.Entry(action)
		member := tree.Member(action, nil)
		if old == nil {
			member.Note, comment = comment, ""
		} else {
			member = tree.Member(action, nil, old)
		}
		entries := merge(linesV1(action, block.Get(action)), add, at, comment, func(a, b permission.Rule) bool { return a.Resource == b.Resource })
		if member.Value = spread(block.Get(action)).With(entries); len(entries) == 1 && entries[0].Key == "*" && !block.Get(action).Is(tree.Object) {
			member.Value = tree.NewString(entries[0].Value.Text)
		}
		block = block.With(withAction(block.Entries, old, member, at.place))
	}
	return holder.Set("permission", block)
}

// withAction puts member in the place of old, unless a later key would override it there.
func withAction(keys []*tree.Entry, old, member *tree.Entry, at place) []*tree.Entry {
	keys = slices.Clone(keys)
	i := slices.Index(keys, old)
	if i >= 0 {
		keys = slices.Delete(keys, i, i+1)
	}
	overrides := func(e *tree.Entry) bool { return strings.ContainsAny(e.Key, "*?") && glob.Match(e.Key, member.Key) }
	switch {
	case member.Key == "*" && at != last && at != inPlace:
		i = max(i, 0)
	case i < 0, member.Key == "*" && at == last, slices.ContainsFunc(keys[i:], overrides):
		i = len(keys)
	}
	return slices.Insert(keys, i, member)
}

// has reports whether a holder has all of a section's rules, in their order.
func (r *Recipe) has(holder *tree.Node, s section) bool {
	lines := linesV2(holder.Get(listKey(r.draft.policy)))
	if r.version == model.V1 {
		lines = nil
		for _, e := range spread(holder.Get("permission")).Members() {
			lines = append(lines, linesV1(e.Key, e.Value)...)
		}
	}
	for _, rule := range s.spelt(r.version, r.draft.policy) {
		i := slices.IndexFunc(lines, func(l line) bool { return l.Rule == rule })
		if i < 0 {
			return false
		}
		if r.version == model.V2 {
			lines = lines[i+1:]
		}
	}
	return true
}
