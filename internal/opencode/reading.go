package opencode

import (
	"slices"

	"github.com/permshift/permshift/internal/model"
	v1 "github.com/permshift/permshift/internal/opencode/v1"
	v2 "github.com/permshift/permshift/internal/opencode/v2"
	"github.com/permshift/permshift/internal/setup"
)

// Reading is a start's files as their authors meant them, part by part:
// OpenCode 1 blocks with OpenCode 1's meaning, and native blocks with OpenCode
// 2's. That is the "before" of a migration. For a setup with no native block it
// is what OpenCode 1 does.
type Reading struct {
	*Start
	Files []*setup.File
	// Tops are the top levels of the JSON files, and Parts the agents.
	Tops, Parts []*v1.Part
	// Unused are the agent files that lose their name to another.
	Unused []*v1.Part
	// Broken are the files that cannot be used, each with the reasons. They
	// have no parts.
	Broken map[*setup.File][]model.Problem
	// Ignored are the files that both versions pass over.
	Ignored []model.Problem
}

// Reading returns the parts of the start's files, in the order they are merged.
func (st *Start) Reading() *Reading {
	if st.reading != nil {
		return st.reading
	}
	r := &Reading{Start: st, Files: st.Files(model.V1), Broken: map[*setup.File][]model.Problem{}}
	if st.Native {
		r.Files = st.Files(model.V2)
	}
	st.reading = r
	for _, f := range r.Files {
		legacy := !f.IsAgent() || f.Err != nil || f.Markdown.Overlooked != nil || legacyMarkdown(f, r.Native)
		var problems []model.Problem
		switch {
		case !legacy:
			problems = v1.Hazards(f)
		case r.Native || NativeJSON(f):
			problems = v1.CheckRules(f)
		default:
			problems = v1.Check(f)
		}
		switch {
		case len(problems) == 0:
			r.read(f, legacy)
		case f.Kind == setup.Command && f.Err != nil: // it holds no rule, and OpenCode 1 starts all the same
		case f.Unknown():
			r.Broken[f] = problems
		case f.Path == setup.EnvPermission && f.Err != nil, f.Kind == setup.Mode && !v1.RulesLost(f):
			r.Ignored = append(r.Ignored, problems...)
		default:
			r.Broken[f] = problems
		}
	}
	r.Parts, r.Unused = v1.Settle(r.Parts)
	return r
}

func (r *Reading) read(f *setup.File, legacy bool) {
	if f.Kind == setup.Command {
		return
	}
	reader := v2.Reader{File: f, Home: r.Place.Home}
	withNative := func(p *v1.Part) *v1.Part {
		if list := p.Node.Get("permissions"); IsRuleList(list) {
			p.Native = reader.Native(list, p.ID)
		}
		return p
	}
	if f.Kind == setup.JSON {
		r.Tops = append(r.Tops, withNative(v1.Top(f, r.Place.Home)))
	}
	if legacy {
		for _, p := range v1.Parts(f, r.Place.Home) {
			r.Parts = append(r.Parts, withNative(p))
		}
	}
	if legacy && (f.IsAgent() || f.Root.Get("agents") == nil) {
		return
	}
	for _, m := range reader.Agents() {
		if !m.Native {
			continue
		}
		p := &v1.Part{ID: m.ID, File: f, Node: m.Node, Entry: m.Entry, Mode: m.Mode, Native: m.Rules, V2: true}
		if m.Disabled {
			p.Disable = &m.Disabled
		}
		// Beside a namesake in OpenCode 1's form, the two are one entry. And where
		// OpenCode 1 starts, it reads the entry too, with its own default mode.
		if m.Entry != nil && (f.Root.Get("agent").Get(m.ID) != nil || f.Root.Get("mode").Get(m.ID) != nil || !r.Native && !v1.Refuses(f)) {
			p.V2 = false
		}
		r.Parts = append(r.Parts, p)
	}
}

func (r *Reading) config() *model.Config {
	c := v1.Base(r.Setup, r.Place, r.Files)
	own := v1.Builtins(r.Place, v1.Open(c))
	switches := v2.ReadSwitches(r.Files)
	c.ToolsOff = switches.ToolsOff()
	c.Limits = readLimits(model.V1, r.Files)
	if !r.Native {
		c.Hooks = r.hooks()
	} else {
		loaded := v2.Load(r.Setup, r.Place)
		c.Version, c.Todo, c.Policies, own = model.V2, loaded.Todo, loaded.Policies, switches.Builtins(r.Place)
		if r.HasV1Blocks() {
			own = withLimitsOf(v1.Builtins(r.Place, v1.Open(c)), own)
		}
	}
	for _, f := range r.Files {
		c.Errors = append(c.Errors, r.Broken[f]...)
		if r.Broken[f] == nil {
			c.Opaque = append(c.Opaque, v1.Opaque(f)...)
		}
	}
	for _, top := range r.Tops {
		if !r.Native && top.Node != nil {
			c.Policies = append((&v2.Reader{File: top.File, Home: r.Place.Home}).Policies(), c.Policies...)
		}
	}
	c.Ignored, c.Agents = r.Ignored, v1.Agents(own, r.Tops, r.appliedParts())
	for _, a := range c.Agents {
		a.Rules = mergedOverNative(a.Rules)
	}
	return c
}

// appliedParts returns the agents' parts without the native rules that stand
// beside a block in OpenCode 1's form, where OpenCode 1 ran and never applied them.
func (r *Reading) appliedParts() []*v1.Part {
	parts := slices.Clone(r.Parts)
	for i, p := range parts {
		if r.IsMixed(p) {
			applied := *p
			applied.Native, parts[i] = nil, &applied
		}
	}
	return parts
}

// IsMixed reports whether OpenCode 1 applied a part's rules in its own form, and passed over its native ones.
func (r *Reading) IsMixed(p *v1.Part) bool {
	return !r.Native && p.File.IsAgent() && p.Native != nil && len(p.Permission)+len(p.Tools) > 0
}

// withLimitsOf adds to OpenCode 2's built-in rules those with which OpenCode 1
// guarded the outside of the project and kept plan from starting general.
func withLimitsOf(was, is model.Builtins) model.Builtins {
	limits := func(rules []*model.Rule, actions ...string) []*model.Rule {
		return slices.DeleteFunc(slices.Clone(rules), func(r *model.Rule) bool { return !slices.Contains(actions, r.Action) })
	}
	gate := limits(was.Defaults, "external_directory")
	is.Defaults = slices.Concat(is.Defaults, gate)
	for i, a := range is.Agents {
		for _, old := range was.Agents {
			if old.ID == a.ID {
				is.Agents[i].Rules = slices.Concat(a.Rules, limits(old.Rules, "external_directory", "task"))
			}
		}
	}
	return is
}

// mergedOverNative puts back what OpenCode 1's merge did before an earlier file
// was migrated. A rule that repeats one of that file took its place, so the
// stricter rules after that place still won.
func mergedOverNative(rules []*model.Rule) []*model.Rule {
	type key struct{ agent, action, pattern string }
	places := map[key]*model.Rule{}
	for i, r := range rules {
		switch {
		case r.Builtin():
		case r.Version == model.V2:
			places[key{r.Agent, r.Action, r.Pattern}] = r
		case len(places) > 0 && len(r.Trail) == 2: // a lone effect replaces all the rules of its key
			first := places[key{r.Agent, v2.Rename(r.Action), r.Pattern}]
			if first == nil || first.Source.Path == r.Source.Path {
				continue
			}
			at := slices.Index(rules, first) + 1
			if slices.ContainsFunc(rules[at:i], func(later *model.Rule) bool {
				return later.Version == model.V2 && later.Action == first.Action && later.Effect.Strictness() > r.Effect.Strictness()
			}) {
				copy(rules[at+1:i+1], rules[at:i])
				rules[at] = r
			}
		}
	}
	return rules
}
