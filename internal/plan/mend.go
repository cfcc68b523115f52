package plan

import (
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/mixed"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/oc1"
	"github.com/permshift/permshift/internal/oc2"
	"github.com/permshift/permshift/internal/setup"
)

// compare proves each start against the setup as it would be written.
func (p *planner) compare(after *setup.Setup, o compare.Options) {
	for _, st := range p.starts {
		st.after = oc2.Load(after, st.place)
		st.proof = compare.Configs(st.before, st.after, o)
	}
}

// blame is whose doing a difference is.
type blame uint8

const (
	// ours counts towards the verdict.
	ours blame = iota
	// outsiders is what files outside the migration change on their own.
	outsiders
	// rootPattern is a path pattern from above that no longer matches from a nested start.
	rootPattern
	// unasked concerns an agent that was not asked about, or has been proved from another start.
	unasked
)

func (p *planner) blame(st *start, d compare.Difference) blame {
	switch {
	case p.agentOnly != nil && !p.about(st, p.agentOnly, d), p.restoredAbove(st, d), st.idle && builtinsOnly(d):
		return unasked
	case p.isOutsiders(st, d):
		return outsiders
	case d.Kind == compare.CallKind && isFileAction(d.Call.Action) && st.place.Dir != st.place.Root &&
		!(p.setup.Judged && st.place.Dir == p.setup.Place.Dir) && (p.fromAbove(st, d, d.Before.Own) || p.fromAbove(st, d, d.After.Own)):
		return rootPattern
	}
	return ours
}

// restoredAbove reports whether a start that is already native differs only by
// what a file above it gets back from OpenCode 1, such as the guard.
func (p *planner) restoredAbove(st *start, d compare.Difference) bool {
	is := p.written(d.After.Own)
	return st.reading.Native && is != nil && !st.owns(is.block.draft.file) && (is.from == nil || is.patch && d.Before.Own.Builtin())
}

// builtinsOnly reports whether no rule of the user's has a say in a difference.
func builtinsOnly(d compare.Difference) bool {
	return d.Kind == compare.CallKind && !slices.ContainsFunc([]*model.Rule{d.Before.Own, d.After.Own}, func(r *model.Rule) bool { return r != nil && !r.Builtin() })
}

func (p *planner) about(st *start, f *setup.File, d compare.Difference) bool {
	return d.Agent == f.ID() || slices.ContainsFunc(st.reading.Parts, func(part *oc1.Part) bool { return part.File == f && part.ID == d.Agent })
}

// source returns the file that a rule on either side stands in, or nil for a built-in one.
func (p *planner) source(s model.Source) *setup.File {
	if i := slices.IndexFunc(p.drafts, func(d *draft) bool { return d.created && d.path == s.Path }); i >= 0 {
		return p.drafts[i].file
	}
	if f := p.setup.File(s.Path); f != nil || s.File == "" {
		return f
	}
	return p.drafts[slices.IndexFunc(p.drafts, func(d *draft) bool { return d.path == s.Path })].file
}

func (p *planner) outside(f *setup.File) bool { return f.Scope != setup.Project && !p.writable(f) }

// isOutsiders reports whether a difference would be there without the files being migrated.
func (p *planner) isOutsiders(st *start, d compare.Difference) bool {
	theirs := func(s model.Source) bool { return s.File != "" && p.outside(p.source(s)) }
	mentioned := slices.ContainsFunc(st.reading.Parts, func(part *oc1.Part) bool { return part.ID == d.Agent && !p.outside(part.File) })
	if d.Kind != compare.CallKind {
		return !mentioned && !slices.ContainsFunc(d.Agents[:], func(a *model.Agent) bool {
			return a != nil && a.Source.File != "" && !theirs(a.Source) && a.ID != "title"
		})
	}
	var sources []model.Source
	for _, r := range []*model.Rule{d.Before.Own, d.After.Own} {
		if r != nil && !r.Builtin() {
			sources = append(sources, r.Source)
		}
	}
	if len(sources) == 0 || slices.ContainsFunc(sources, func(s model.Source) bool { return !theirs(s) }) {
		return false
	}
	// A source that OpenCode 2 no longer reads has to be carried over, or the setup loses its rules.
	if was := d.Before.Own; was != nil && !was.Builtin() && st.rank[p.source(was.Source)] == 0 {
		return false
	}
	if d.Call.Action == compare.SessionMove || d.Agent == "*" {
		return true
	}
	if st.alone == nil {
		others := slices.DeleteFunc(slices.Clone(p.setup.Files), p.outside)
		st.alone = mixed.Read(p.setup.With(others, nil), st.place).Config()
	}
	agent := st.alone.Agent(d.Agent)
	if agent == nil {
		agent = st.alone.Agent("build")
	}
	return agent != nil && compare.Decide(st.alone, agent, d.Call).Own.Source == d.Before.Own.Source
}

// fromAbove reports whether r is not this start's own, and matches only one version's spelling of the example.
func (p *planner) fromAbove(st *start, d compare.Difference, r *model.Rule) bool {
	if r == nil || !r.Builtin() && st.owns(p.source(r.Source)) || !setup.Within(st.place.Root, d.Call.Resource) {
		return false
	}
	file := compare.Absolute(st.place, model.Call{Action: "read", Resource: d.Call.Resource + "/."}).Resource
	return glob.Match(r.Resource, oc1.FileResource(st.place, file)) != glob.Match(r.Resource, oc2.FileResource(st.place, file))
}

// written returns the item behind a rule of the later side, or nil.
func (p *planner) written(r *model.Rule) *item {
	if r == nil {
		return nil
	}
	return p.byOutput[r.Entry()]
}

// madeFrom returns the items made from a rule of the earlier side.
func (p *planner) madeFrom(r *model.Rule) []*item {
	if r == nil || r.Builtin() {
		return nil
	}
	return p.bySource[r.Entry()]
}

// mend changes the plan for what the proof found, and reports whether it did.
// Another form of a rule is tried before any rule is added.
func (p *planner) mend() bool {
	if slices.ContainsFunc(p.starts, func(st *start) bool { return len(st.before.Opaque) > 0 }) {
		return false // the rules compared are not the real ones
	}
	if p.tryOtherForms() {
		return true
	}
	for _, st := range p.starts {
		if !st.idle && !st.guest && p.patch(st) {
			return true // later starts read the same files
		}
	}
	return false
}

// tryOtherForms moves each rule that makes a call looser on to its next form, and reports whether any had one.
func (p *planner) tryOtherForms() bool {
	advanced := map[*item]bool{}
	for _, st := range p.starts {
		for _, d := range st.proof.Differences {
			if d.Kind != compare.CallKind || !d.Looser || p.blame(st, d) != ours {
				continue
			}
			for _, it := range p.suspects(st, d) {
				if advanced[it] || it.advance() {
					advanced[it] = true
					break
				}
			}
		}
	}
	return len(advanced) > 0
}

// suspects returns the items whose form may be why a call is looser, likeliest first.
func (p *planner) suspects(st *start, d compare.Difference) []*item {
	is := p.written(d.After.Own)
	if is != nil && is.dormant {
		return []*item{is}
	}
	var suspects []*item
	outsideFile := isFileAction(d.Call.Action) && !setup.Within(st.place.Root, d.Call.Resource)
	for _, it := range p.madeFrom(d.Before.Own) {
		if it.inexact && !isFileAction(d.Call.Action) || outsideFile && !glob.Match(it.from.Resource, d.Call.Resource) {
			suspects = append(suspects, it)
		}
	}
	// A rebased pattern that reaches outside is not at fault: the rules for outside paths need saying again.
	if is != nil && (is.inexact && !isFileAction(d.Call.Action) || outsideFile && !is.rebasedAs(st, d.After.Own.Pattern)) {
		suspects = append(suspects, is)
	}
	return suspects
}

// intended reports whether a difference is one that the promise allows, or that no portable rule can mend.
func (p *planner) intended(st *start, d compare.Difference) bool {
	is := p.written(d.After.Own)
	switch {
	case is != nil && is.dormant:
		return true
	case isFileAction(d.Call.Action) && st.place.Dir != st.place.Root && (p.fromAbove(st, d, d.Before.Own) || p.fromAbove(st, d, d.After.Own)):
		return true // a start that the user asked about is judged, not rewritten for
	case d.Looser || d.Change != "":
		return false
	case p.nearest(d):
		return true
	case isFileAction(d.Call.Action) && !setup.Within(st.place.Root, d.Call.Resource):
		return st.place.Dir == st.place.Root || is == nil || !is.rebasedAs(st, d.After.Own.Pattern)
	}
	return d.Zone == compare.NamedFolder || d.Call.Action == "question" && !p.Exact && d.After.Own.Rule == d.Before.Own.Rule
}

// nearest reports whether either side is decided by a rule that could only be written as nearly the same.
func (p *planner) nearest(d compare.Difference) bool {
	return slices.ContainsFunc(append([]*item{p.written(d.After.Own)}, p.madeFrom(d.Before.Own)...), func(it *item) bool {
		return it != nil && !it.dormant && (it.inexact || it.form > 0)
	})
}

// rebasedAs reports whether pattern is the item's own, moved to a nested start.
func (it *item) rebasedAs(st *start, pattern string) bool {
	return st.place.Dir != st.place.Root && it.from != nil && it.from.Pattern != pattern && !strings.HasPrefix(pattern, top(st.place))
}
