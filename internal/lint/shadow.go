package lint

import (
	"maps"
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	v1 "github.com/permshift/permshift/internal/opencode/v1"
	v2 "github.com/permshift/permshift/internal/opencode/v2"
	"github.com/permshift/permshift/internal/tree"
)

// fate is what becomes of one rule in one version, over all starts, agents and tools.
type fate struct {
	rule *model.Rule
	wins bool
	// contests are the lists in which it loses every call.
	contests []contest
	// erased is set if merging takes the rule out before any call is checked.
	erased bool
}

// contest is the rules that a rule is up against for one tool.
type contest struct {
	action string
	rivals []*model.Rule
}

// fates holds the rules that one version reads, by the text they come from.
type fates map[*tree.Entry]*fate

func (fs fates) of(r *model.Rule) *fate {
	f := fs[r.Entry()]
	if f == nil {
		f = &fate{rule: r}
		fs[r.Entry()] = f
	}
	return f
}

// checkShadows finds the rules that never win. The last rule for a tool always
// does, so one that only keeps the tool from being hidden is never among them.
func (l *linter) checkShadows() {
	v1, v2 := fates{}, fates{}
	for _, st := range l.starts {
		if st.v1 != nil {
			l.contend(v1, st.v1)
		}
		if st.v2 != nil {
			l.contend(v2, st.v2)
			l.contendPolicies(v2, st.v2.Policies)
		}
	}
	for _, st := range l.starts {
		if st.reading != nil && st.v1 != nil {
			l.erased(v1, st, st.v1)
		} else if st.reading != nil {
			l.erased(v2, st, st.v2)
		}
	}
	all := maps.Clone(v2)
	maps.Copy(all, v1)
	for e := range all {
		if !l.explained[e] {
			l.reportLoser(v1[e], v2[e])
		}
	}
}

func (l *linter) contend(fs fates, c *model.Config) {
	for _, a := range c.Agents {
		open := func(r *model.Rule) bool { return !r.Builtin() && l.owns(r.Source) && !fs.of(r).wins }
		if !slices.ContainsFunc(a.Rules, open) {
			continue
		}
		for _, action := range l.toolNames(a.Rules) {
			l.judge(fs, action, rulesFor(a.Rules, action), open)
		}
	}
}

func (l *linter) contendPolicies(fs fates, policies []*model.Rule) {
	byAction := map[string][]*model.Rule{}
	for _, r := range policies {
		byAction[r.Action] = append(byAction[r.Action], r)
	}
	for action, list := range byAction {
		l.judge(fs, action, list, func(r *model.Rule) bool { return l.owns(r.Source) && !fs.of(r).wins })
	}
}

// judge settles, for each open rule of one tool's list, whether it decides some call.
func (l *linter) judge(fs fates, action string, list []*model.Rule, open func(*model.Rule) bool) {
	heads := make([]string, len(list))
	for i, r := range list {
		heads[i] = head(r.Resource)
	}
	for i, r := range list {
		if !open(r) {
			continue
		}
		var rivals []*model.Rule
		for j := i + 1; j < len(list); j++ {
			if n := min(len(heads[i]), len(heads[j])); heads[i][:n] != heads[j][:n] {
				continue
			}
			// The versions spell outside paths differently, so their patterns cannot be held against each other.
			if o := list[j]; o.Version == r.Version || !isFileAction(action) || glob.IsCatchAll(o.Resource) {
				rivals = append(rivals, o)
			}
		}
		f := fs.of(r)
		if _, found := l.prover.Find(glob.Region{In: l.set(r.Resource), Not: l.sets(rivals)}); found || l.prover.Spent() {
			f.wins = true
		} else {
			f.contests = append(f.contests, contest{action, rivals})
		}
	}
}

// head returns text that every resource of a pattern starts with. Most rules differ there.
func head(pattern string) string {
	if i := strings.IndexAny(pattern, "*?"); i >= 0 {
		pattern = strings.TrimSuffix(pattern[:i], " ")
	}
	return strings.ReplaceAll(pattern, `\`, "/")
}

// erased adds the rules in OpenCode 1's form that a later value for the same key replaces.
func (l *linter) erased(fs fates, st *start, c *model.Config) {
	for _, part := range slices.Concat(st.reading.Tops, st.reading.Parts) {
		a := c.Agent(part.ID)
		if part.ID == "" && len(c.Agents) > 0 {
			a = c.Agents[0]
		}
		// An agent that OpenCode 2 drops has lost its rules for another reason.
		if a == nil || !l.own[part.File.Path] || c.Version == model.V2 && !slices.ContainsFunc(a.Rules, func(r *model.Rule) bool {
			return r.Source.Path == part.File.Path && r.Agent == part.ID && !listed(r)
		}) {
			continue
		}
		for _, r := range slices.Concat(part.Tools.Rules(), part.Permission.Rules()) {
			if fs[r.Entry()] != nil || !glob.IsLiteral(r.Action) && r.Action != "*" {
				continue
			}
			action := v2.Rename(r.Action)
			if action == "*" {
				action = compare.AnyTool
			}
			rivals := slices.DeleteFunc(rulesFor(a.Rules, action), func(o *model.Rule) bool { return part.ID == "" && o.Agent != "" })
			*fs.of(r) = fate{rule: r, erased: true, contests: []contest{{action, rivals}}}
		}
	}
}

// toolNames returns one name, as OpenCode 2 has it, for each kind of tool that the rules tell apart.
func (l *linter) toolNames(rules []*model.Rule) []string {
	names, seen := compare.Actions(), map[string]bool{}
	for _, name := range names {
		seen[name] = true
	}
	var wild []glob.Set
	for _, r := range rules {
		name := r.Action
		if renamed := actionOf(r); v1.Name(renamed) == name {
			name = renamed
		}
		switch {
		case seen[name]:
		case glob.IsLiteral(name):
			names = append(names, name)
		default:
			wild = append(wild, l.set(name))
		}
		seen[name] = true
	}
	return append(names, l.prover.Samples(wild, glob.Literal(names...))...)
}

func rulesFor(rules []*model.Rule, action string) []*model.Rule {
	var out []*model.Rule
	for _, r := range rules {
		if compare.AppliesTo(r, action) {
			out = append(out, r)
		}
	}
	return out
}

func (l *linter) sets(rules []*model.Rule) []glob.Set {
	sets := make([]glob.Set, len(rules))
	for i, r := range rules {
		sets[i] = l.set(r.Resource)
	}
	return sets
}

// win is the calls of one tool that one rule decides.
type win struct {
	by     *model.Rule
	action string
	region glob.Region
}

// winners returns each rule of a tool's list that decides some resource of a region.
func (l *linter) winners(action string, rules []*model.Rule, in glob.Region) []win {
	list := glob.List{Sets: append([]glob.Set{glob.All}, l.sets(rules)...)}
	var out []win
	for _, part := range l.prover.Split(list, in) {
		if part.Rule > 0 {
			out = append(out, win{rules[part.Rule-1], action, part.Region})
		}
	}
	return out
}
