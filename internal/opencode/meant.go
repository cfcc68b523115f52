package opencode

import (
	"path"
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	v1 "github.com/permshift/permshift/internal/opencode/v1"
	v2 "github.com/permshift/permshift/internal/opencode/v2"
	"github.com/permshift/permshift/permission"
)

// config returns the rules of a reading, as their authors meant them.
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
	c.Ignored, c.Agents = r.Ignored, v1.Agents(own, r.mergedTops(), r.appliedParts())
	var tools []*model.Rule
	for _, top := range r.Tops {
		tools = append(tools, top.Tools.Rules()...)
	}
	for _, a := range c.Agents {
		a.Rules = slices.DeleteFunc(a.Rules, r.IsFolderTwin)
		putGuardFirst(a.Rules, r.Place.Release(model.V2).Output)
		putToolsFirst(a.Rules, tools)
		mergeOverNative(a.Rules)
	}
	return c
}

// mergedTops returns the top levels as they are to be merged. Native rules that
// were added by hand beside a block do not end OpenCode 1's merge: they follow it,
// unless a later file is stricter about their action.
func (r *Reading) mergedTops() []*v1.Part {
	var tops []*v1.Part
	var first, last []*model.Rule
	for i, top := range r.Tops {
		if top.Native == nil || len(top.Permission)+len(top.Tools) == 0 || i == len(r.Tops)-1 {
			tops = append(tops, top)
			continue
		}
		later := v1.Merge(r.Tops[i+1:]).Rules
		for _, added := range top.Native {
			if slices.ContainsFunc(later, func(o *model.Rule) bool {
				return isStricter(o, added) && (glob.Match(v2.Rename(o.Action), added.Action) || glob.Match(added.Action, v2.Rename(o.Action)))
			}) {
				first = append(first, added)
			} else {
				last = append(last, added)
			}
		}
		block := *top
		block.Native = nil
		tops = append(tops, &block)
	}
	if first != nil {
		tops = slices.Insert(tops, 0, &v1.Part{File: tops[0].File, Native: first})
	}
	if last != nil {
		tops = append(tops, &v1.Part{File: tops[0].File, Native: last})
	}
	return tops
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
	hasBoth := p.File.IsAgent() && p.Native != nil && len(p.Permission)+len(p.Tools) > 0
	// A list that is in no file stands for Claude Code's lists of tools, which limit the rules beside them.
	list := p.Node.Get("permissions")
	return hasBoth && (list.Span != nil || list.From != nil) && (!r.Native || r.HasV1Blocks())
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

func isStricter(r, than *model.Rule) bool { return r.Effect.Strictness() > than.Effect.Strictness() }

// putGuardFirst moves a migrated file's guard ahead of an earlier file's denies in
// OpenCode 1's form. The guard stands for OpenCode 1's defaults, which came before every rule.
func putGuardFirst(rules []*model.Rule, output []string) {
	const gate = "external_directory"
	opensOwnFolder := func(r *model.Rule) bool {
		return r.Action == gate && r.Effect == permission.Allow && strings.Contains(r.Pattern, "opencode/")
	}
	// OpenCode 1 opened the folder for tool output after every rule, so those allows stay last.
	opensOutput := func(r *model.Rule) bool {
		return slices.ContainsFunc(output, func(folder string) bool { return strings.HasSuffix(r.Pattern, "/"+path.Base(folder)+"/*") })
	}
	isGuard := func(r *model.Rule) bool {
		asks := r.Effect == permission.Ask && (r.Action == gate && r.Pattern == "*" || r.Action == "shell" && mayBeAdded(r))
		return r.Version == model.V2 && !r.Builtin() && r.Agent == "" && (asks || opensOwnFolder(r) && !opensOutput(r))
	}
	hasGuard := map[string]bool{}
	for _, r := range rules {
		if isGuard(r) && opensOwnFolder(r) {
			hasGuard[r.Source.Path] = true
		}
	}
	for i, r := range rules {
		if !hasGuard[r.Source.Path] || !isGuard(r) {
			continue
		}
		to := i
		for at, o := range slices.Backward(rules[:i]) {
			if o.Builtin() || !glob.Match(v2.Rename(o.Action), r.Action) {
				continue
			}
			if o.Version == model.V2 || o.Source.Path == r.Source.Path {
				break // that rule had the say over what came before it
			}
			if o.Effect == permission.Deny {
				to = at
			}
		}
		moveBack(rules, i, to)
	}
}

// putToolsFirst moves the top level's tools ahead of an earlier file's stricter native
// rules. OpenCode 1 put the keys under tools before those under permission, of whichever file.
func putToolsFirst(rules, tools []*model.Rule) {
	for i, r := range rules {
		isTool := slices.Contains(tools, r)
		hasToolsKey := r.Version == model.V1 && !r.Builtin() && r.Agent == "" && slices.ContainsFunc(tools, func(t *model.Rule) bool { return t.Action == r.Action })
		if !hasToolsKey {
			continue
		}
		action := v2.Rename(r.Action)
		at := slices.IndexFunc(rules[:i], func(o *model.Rule) bool {
			// A rule under permission replaced one of the same key, wherever that stood.
			overlaps := (isTool || o.Action != action) && (glob.Match(o.Action, action) || glob.Match(action, o.Action))
			return overlaps && o.Version == model.V2 && !o.Builtin() && o.Source.Path != r.Source.Path && isStricter(o, r) && !mayBeAdded(o)
		})
		if at >= 0 {
			moveBack(rules, i, at)
		}
	}
}

// moveBack moves the rule at one index to an earlier one.
func moveBack(rules []*model.Rule, from, to int) {
	r := rules[from]
	copy(rules[to+1:from+1], rules[to:from])
	rules[to] = r
}

// mergeOverNative puts back the order that OpenCode 1's merge gave while an
// earlier file, now native, was still in its form. A repeated key kept its first
// place, so the rules after that place still won. It moves a rule only where that is stricter.
func mergeOverNative(rules []*model.Rule) {
	type key struct{ agent, action, pattern string }
	byPattern, byAction := map[key]*model.Rule{}, map[key]*model.Rule{}
	migrated := map[string]bool{}
	for i, r := range rules {
		if r.Builtin() {
			continue
		}
		if r.Version == model.V2 {
			byPattern[key{r.Agent, r.Action, r.Pattern}] = r
			migrated[r.Source.Path] = migrated[r.Source.Path] || r.Action == "opencode_session_move"
			if !mayBeAdded(r) {
				byAction[key{r.Agent, r.Action, ""}] = r
			}
			continue
		}
		// moveAfter moves r to just after a native rule, if it then gives way to a stricter one.
		moveAfter := func(native *model.Rule, wins func(*model.Rule) bool) bool {
			at := slices.Index(rules, native) + 1
			if at > i || native.Source.Path == r.Source.Path || !slices.ContainsFunc(rules[at:i], func(o *model.Rule) bool { return isStricter(o, r) && wins(o) }) {
				return false
			}
			moveBack(rules, i, at)
			return true
		}
		action := v2.Rename(r.Action)
		// A lone effect replaced all the rules of its key, and a pattern only its namesake.
		same := byPattern[key{r.Agent, action, r.Pattern}]
		if same != nil && len(r.Trail) == 2 && moveAfter(same, func(o *model.Rule) bool { return o.Version == model.V2 && o.Action == action }) {
			continue
		}
		// Only the guard shows that a native file ever had keys.
		if last := byAction[key{r.Agent, action, ""}]; last != nil && migrated[last.Source.Path] {
			moveAfter(last, func(o *model.Rule) bool { return !glob.IsLiteral(o.Action) && glob.Match(o.Action, r.Action) })
		}
	}
}

// mayBeAdded reports whether a native rule looks like one that a migration adds, which no key stood for.
func mayBeAdded(r *model.Rule) bool {
	switch r.Action {
	case "external_directory", "opencode_session_move", "opencode_worktree_create":
		return true
	case "subagent":
		return r.Agent == "plan"
	case "shell":
		return strings.ContainsAny(r.Pattern, "/~") || strings.Contains(r.Pattern, "..")
	}
	return false
}
