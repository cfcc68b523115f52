package convert

import (
	"slices"

	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/opencode"
	v1 "github.com/permshift/permshift/internal/opencode/v1"
	v2 "github.com/permshift/permshift/internal/opencode/v2"
	"github.com/permshift/permshift/internal/setup"
)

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
		(!p.setup.Judged || st.place.Dir != p.setup.Place.Dir) && (p.fromAbove(st, d, d.Before.Own) || p.fromAbove(st, d, d.After.Own)):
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
	return d.Agent == f.ID() || slices.ContainsFunc(st.reading.Parts, func(part *v1.Part) bool { return part.File == f && part.ID == d.Agent })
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
	mentioned := slices.ContainsFunc(st.reading.Parts, func(part *v1.Part) bool { return part.ID == d.Agent && !p.outside(part.File) })
	if was := d.Agents[0]; d.Kind != compare.CallKind && was != nil && was.Source.File != "" && st.rank[p.source(was.Source)] == 0 {
		return false // it stands in a source that OpenCode 2 no longer reads
	}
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
		st.alone = opencode.ReadAt(p.setup.With(others, nil), st.place).Meant()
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
	return glob.Match(r.Resource, v1.FileResource(st.place, file)) != glob.Match(r.Resource, v2.FileResource(st.place, file))
}
