// Package mixed reads a setup as its authors meant it, part by part: OpenCode 1
// blocks with OpenCode 1's meaning, and native blocks with OpenCode 2's. That is
// the "before" of a migration. For a setup with no native block it is what
// OpenCode 1 does.
package mixed

import (
	"slices"

	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/oc1"
	"github.com/permshift/permshift/internal/oc2"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/internal/tree"
)

// Reading is the parts of a setup for one start, in the order they are merged.
type Reading struct {
	Setup *setup.Setup
	Place model.Place
	// Native is set when the setup's own JSON is already OpenCode 2's. Only
	// OpenCode 2 can be running it, so its built-in rules and file order apply.
	Native bool
	Files  []*setup.File
	// Tops are the top levels of the JSON files, and Parts the agents.
	Tops, Parts []*oc1.Part
	// Unused are the agent files that lose their name to another.
	Unused []*oc1.Part
	// Broken are the files that cannot be used, each with the reasons. They
	// have no parts.
	Broken map[*setup.File][]model.Problem
	// Ignored are the files that both versions pass over.
	Ignored []model.Problem
}

// Read reads a setup for a start at p.
func Read(s *setup.Setup, p model.Place) *Reading {
	r := &Reading{Setup: s, Place: p, Files: oc1.Files(s, p), Broken: map[*setup.File][]model.Problem{}}
	own := setup.Project
	if !slices.ContainsFunc(r.Files, func(f *setup.File) bool { return f.Scope == setup.Project }) {
		own = setup.Global
	}
	r.Native = slices.ContainsFunc(r.Files, func(f *setup.File) bool { return f.Scope == own && NativeJSON(f) })
	if r.Native {
		r.Files = oc2.Files(s, p)
	}

	for _, f := range r.Files {
		legacy := !f.IsAgent() || f.Err != nil || legacyMarkdown(f, r.Native)
		var problems []model.Problem
		switch {
		case !legacy:
			problems = oc1.Hazards(f)
		case r.Native || NativeJSON(f):
			problems = oc1.CheckRules(f)
		default:
			problems = oc1.Check(f)
		}
		switch {
		case len(problems) == 0:
			r.read(f, legacy)
		case f.Kind == setup.Command && f.Err != nil: // it holds no rule, and OpenCode 1 starts all the same
		case f.Unknown():
			r.Broken[f] = problems
		case f.Path == setup.EnvPermission && f.Err != nil, f.Kind == setup.Mode && !oc1.RulesLost(f):
			r.Ignored = append(r.Ignored, problems...)
		default:
			r.Broken[f] = problems
		}
	}
	r.Parts, r.Unused = oc1.Settle(r.Parts)
	return r
}

func (r *Reading) read(f *setup.File, legacy bool) {
	if f.Kind == setup.Command {
		return
	}
	v2 := oc2.Reader{File: f, Home: r.Place.Home}
	withNative := func(p *oc1.Part) *oc1.Part {
		if list := p.Node.Get("permissions"); IsRuleList(list) {
			p.Native = v2.Native(list, p.ID)
		}
		return p
	}
	if f.Kind == setup.JSON {
		r.Tops = append(r.Tops, withNative(oc1.Top(f, r.Place.Home)))
	}
	if legacy {
		for _, p := range oc1.Parts(f, r.Place.Home) {
			r.Parts = append(r.Parts, withNative(p))
		}
	}
	if legacy && (f.IsAgent() || f.Root.Get("agents") == nil) {
		return
	}
	for _, m := range v2.Agents() {
		if !m.Native {
			continue
		}
		p := &oc1.Part{ID: m.ID, File: f, Node: m.Node, Entry: m.Entry, Mode: m.Mode, Native: m.Rules, V2: true}
		if m.Disabled {
			p.Disable = &m.Disabled
		}
		// Beside a namesake in OpenCode 1's form, the two are one entry. And where
		// OpenCode 1 starts, it reads the entry too, with its own default mode.
		if m.Entry != nil && (f.Root.Get("agent").Get(m.ID) != nil || f.Root.Get("mode").Get(m.ID) != nil || !r.Native && !oc1.Refuses(f)) {
			p.V2 = false
		}
		r.Parts = append(r.Parts, p)
	}
}

// NativeJSON reports whether a file is JSON whose rules are in OpenCode 2's form.
func NativeJSON(f *setup.File) bool {
	if f.Kind != setup.JSON || f.Path == setup.EnvPermission {
		return false
	}
	return f.Root.Get("permissions").Is(tree.Array) || !HasV1Block(f) &&
		slices.ContainsFunc(f.Root.Get("agents").Members(), func(e *tree.Entry) bool { return e.Value.Get("permissions") != nil })
}

// HasV1Block reports whether a JSON file has rules or agents in OpenCode 1's form.
func HasV1Block(f *setup.File) bool {
	return slices.ContainsFunc(f.Root.Members(), func(e *tree.Entry) bool {
		return e.Key == "permission" || e.Key == "tools" || e.Key == "agent" || e.Key == "mode" ||
			e.Key == "permissions" && e.Value.Is(tree.Object)
	})
}

// IsRuleList reports whether n is meant as an OpenCode 2 "permissions" array,
// as against a map or a list of words that somebody put under that key.
func IsRuleList(n *tree.Node) bool {
	return n.Is(tree.Array) && (len(n.Entries) == 0 || slices.ContainsFunc(n.Entries, func(e *tree.Entry) bool {
		return e.Value.Get("action") != nil || e.Value.Get("effect") != nil
	}))
}

// legacyMarkdown reports whether an agent file is to be read with OpenCode 1's
// meaning. Many files are valid in both forms; they go with the setup's JSON.
func legacyMarkdown(f *setup.File, nativeSetup bool) bool {
	has := func(key string) bool { return f.Root.Get(key) != nil }
	foreign := slices.ContainsFunc(f.Root.Members(), func(e *tree.Entry) bool { return !slices.Contains(oc2.NativeKeys, e.Key) })
	switch {
	case has("permission") || has("tools") || has("permissions") && !IsRuleList(f.Root.Get("permissions")):
		return true
	case has("permissions") || f.Root.Get("request").Get("body") != nil:
		return foreign && !nativeSetup
	case has("disabled") && nativeSetup:
		return false
	}
	return oc2.IsLegacy(f.Root) || !nativeSetup
}

// Config returns the agents and rules of the reading.
func (r *Reading) Config() *model.Config {
	c := oc1.Base(r.Setup, r.Place, r.Files)
	own := oc1.Builtins(r.Place, oc1.Open(c))
	switches := oc2.ReadSwitches(r.Files)
	c.ToolsOff = switches.ToolsOff()
	if r.Native {
		v2 := oc2.Load(r.Setup, r.Place)
		c.Version, c.Todo, c.Policies, own = model.V2, v2.Todo, v2.Policies, switches.Builtins(r.Place)
	}
	for _, f := range r.Files {
		c.Errors = append(c.Errors, r.Broken[f]...)
		if r.Broken[f] == nil {
			c.Opaque = append(c.Opaque, oc1.Opaque(f)...)
		}
	}
	for _, top := range r.Tops {
		if !r.Native && top.Node != nil {
			c.Policies = append((&oc2.Reader{File: top.File, Home: r.Place.Home}).Policies(), c.Policies...)
		}
	}
	c.Ignored, c.Agents = r.Ignored, oc1.Agents(own, r.Tops, r.Parts)
	return c
}
