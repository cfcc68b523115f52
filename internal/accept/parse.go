// Package accept decides which differences a team's file of accepted
// differences covers. An entry accepts what it names, and nothing wider.
package accept

import (
	"path"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/yamlfile"
)

// List is the entries of a file, and what became of them. The zero List accepts nothing.
type List struct {
	entries []*Entry
	prover  *glob.Prover
	// drafts are entries that would accept the differences that remain.
	drafts []draft
}

// Entry is one accepted difference.
type Entry struct {
	Line   int
	reason string
	used   bool
	subject
}

// subject is what an entry accepts.
type subject struct {
	// agent is an id or "*". cwd is "" for every start.
	agent, cwd string
	// action and resource are patterns, and both "" for an agent or its mode.
	// With tool set, action matches no built-in name.
	action, resource string
	tool             bool
	before, after    string
}

const absent = "absent"

var (
	effects = []string{"allow", "ask", "deny"}
	modes   = []string{"primary", "subagent", "all", absent}
)

// Parse reads the entries of a file. The error is a yamlfile.Problems.
func (l *List) Parse(name string, data []byte) error {
	f := &yamlfile.File{Name: name}
	for _, n := range f.Entries(data, "accept") {
		l.entries = append(l.entries, parseEntry(f, n))
	}
	return f.Err()
}

func parseEntry(f *yamlfile.File, n *yaml.Node) *Entry {
	members, complete := f.Map(n, "an entry", "agent", "action", "resource", "tool", "before", "after", "reason", "cwd", "kind")
	text := func(key string) string { return f.Text(members[key], key) }
	need := func(key, hint string) {
		if complete && members[key] == nil {
			f.Errorf(n, "the entry has no %s; %s", key, hint)
		}
	}
	need("agent", `name one, or "*" for all`)
	need("before", "say what the report shows before the arrow")
	need("after", "say what the report shows after the arrow")
	need("reason", "say why the difference is fine")

	e := &Entry{Line: n.Line, reason: text("reason")}
	e.subject = subject{agent: text("agent"), action: text("action"), resource: text("resource")}
	if cwd := text("cwd"); cwd != "" {
		e.cwd = path.Clean(cwd)
	}
	kind, words := golden.KindCall, effects
	switch {
	case members["tool"] != nil && (members["action"] != nil || members["resource"] != nil):
		f.Errorf(members["tool"], "tool takes the place of action and resource; remove one or the other")
	case members["tool"] != nil:
		e.action, e.resource, e.tool = text("tool"), "*", true
	case members["action"] != nil, members["resource"] != nil, members["before"] != nil && slices.Contains(effects, members["before"].Value):
		need("action", "name one, such as shell")
		need("resource", `give a pattern, or "*" for all calls`)
	default:
		kind, words = golden.KindMode, modes
	}
	if name := yamlfile.NewName(e.action); name != "" {
		f.Errorf(n, "%s is called %s in OpenCode 2; write action: %[2]s", e.action, name)
	}
	e.before, e.after = f.OneOf(members["before"], "before", words...), f.OneOf(members["after"], "after", words...)
	if e.before != "" && e.before == e.after {
		f.Errorf(members["after"], "before and after are both %s, which is no difference", e.after)
	}
	if e.before == absent || e.after == absent {
		kind = golden.KindAgent
	}
	if given := text("kind"); given != "" && given != string(kind) {
		f.Errorf(members["kind"], "the rest of the entry is of kind %s, not %q", kind, given)
	}
	return e
}

// Actions returns the entries' action patterns. A comparison must tell them
// apart, or one tool's name could stand for others that no entry names.
func (l *List) Actions() []string {
	var patterns []string
	for _, e := range l.entries {
		if e.action != "" {
			patterns = append(patterns, e.action)
		}
	}
	return patterns
}

// Unused returns the entries that have matched no part of any difference.
func (l *List) Unused() []*Entry {
	return slices.DeleteFunc(slices.Clone(l.entries), func(e *Entry) bool { return e.used })
}
