package convert

import (
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/prove"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/permission"
)

// try proves each start against the setup as it would be written.
func (p *planner) try(edits []Edit, o compare.Options) {
	before := make([]*model.Config, len(p.starts))
	for i, st := range p.starts {
		before[i] = st.before
	}
	_, proofs := prove.Try(p.setup, edits, before, prove.Options{Options: o})
	for i, st := range p.starts {
		st.proof = proofs[i]
	}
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
	return slices.ContainsFunc(p.starts, func(st *start) bool { return !st.idle && !st.guest && p.closeOutside(st) })
}

// closeOutside is the last resort for an outside path that is looser, and that
// no portable pattern can name: the agent gets the old answer for all of them.
func (p *planner) closeOutside(st *start) bool {
	for _, d := range st.proof.Differences {
		was := d.Before.Own
		if !d.Looser || !st.outsideFile(d.Call) || was == nil || was.Effect != d.Before.Effect {
			continue
		}
		if p.blame(st, d) != ours || p.intended(st, d) || p.isPersonal(was) || p.isPersonal(d.After.Own) ||
			!p.first(attempt{start: st, agent: d.Agent, action: d.Call.Action, detail: "outside " + string(was.Effect)}) {
			continue
		}
		if b := p.agentTarget(st, d.Agents[1]); b != nil {
			rule := permission.Rule{Action: d.Call.Action, Resource: st.place.System.RootPattern() + "*", Effect: was.Effect}
			b.insert(len(b.items), b.added("Nearest to OpenCode 1: OpenCode 2 cannot name a path relative to the project's folder.", rule))
			return true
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
	outsideFile := st.outsideFile(d.Call)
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
	case st.outsideFile(d.Call):
		return st.place.Dir == st.place.Root || is == nil || !is.rebasedAs(st, d.After.Own.Pattern)
	}
	return d.Zone == compare.NamedFolder || d.Call.Action == "question" && !p.Exact && d.After.Own.Rule == d.Before.Own.Rule
}

// outsideFile reports whether a call reads or edits outside the project.
func (st *start) outsideFile(call model.Call) bool {
	return isFileAction(call.Action) && !setup.Within(st.place.Root, call.Resource)
}

// nearest reports whether either side is decided by a rule that could only be written as nearly the same.
func (p *planner) nearest(d compare.Difference) bool {
	return slices.ContainsFunc(append([]*item{p.written(d.After.Own)}, p.madeFrom(d.Before.Own)...), func(it *item) bool {
		return it != nil && !it.dormant && (it.inexact || it.form > 0)
	})
}

// rebasedAs reports whether pattern is the item's own, moved to a nested start.
func (it *item) rebasedAs(st *start, pattern string) bool {
	return st.place.Dir != st.place.Root && it.from != nil && it.from.Pattern != pattern && !strings.HasPrefix(pattern, st.place.System.RootPattern())
}
