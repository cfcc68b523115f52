package recipes

import (
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/opencode/release"
	v1 "github.com/permshift/permshift/internal/opencode/v1"
	"github.com/permshift/permshift/internal/prove"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/permission"
)

// trial is one arrangement of the new rules, and what comes of it.
type trial struct {
	additions []addition
	// following are the rules that must come after the new ones in a list. One
	// of the list's own moves down, and one from an earlier list is repeated.
	following []follower

	edits  []setup.Edit
	edited *setup.Setup
	proofs []*prove.Proof
	live   liveness
	// killed are the user's rules that the new ones would override whole, with
	// another effect. Those in keptAlive follow the new ones instead.
	killed    []*model.Rule
	keptAlive map[ruleID]bool
	keptAnAsk bool

	checks                         []check
	obstacles, exceptions, removed []Conflict
}

// follower is a rule that is to come after the new rules in a list.
type follower struct {
	in   list
	from ruleID
	// rule is how a repeat is spelt, and rank the rule's place among an agent's rules.
	rule permission.Rule
	rank int
}

// additionOf returns the addition that holds a rule, or nil.
func (tr *trial) additionOf(id ruleID) *addition {
	for i, a := range tr.additions {
		if a.list == id.list && slices.Contains(a.rules, id.Rule) {
			return &tr.additions[i]
		}
	}
	return nil
}

func (tr *trial) isNew(r *model.Rule) bool { return tr.additionOf(idOf(r)) != nil }

// isUsers reports whether a rule of the edited setup stood in its list before.
func (tr *trial) isUsers(r *model.Rule) bool {
	if r == nil || r.Builtin() || tr.isNew(r) {
		return false
	}
	f := tr.followerOf(idOf(r))
	return f == nil || f.from.list == f.in
}

// followerOf returns the follower that a rule of the edited setup is, or nil.
func (tr *trial) followerOf(id ruleID) *follower {
	for i, f := range tr.following {
		if f.in == id.list && f.rule == id.Rule {
			return &tr.following[i]
		}
	}
	return nil
}

// arrange puts the new rules last, and then moves behind them whatever they must
// not override, until nothing more is found. A new rule that can have no effect is left out.
func (p *planner) arrange() (*trial, error) {
	additions := slices.Clone(p.additions)
	tr := &trial{additions: slices.Clone(additions), keptAlive: map[ruleID]bool{}}
	for {
		if err := p.try(tr); err != nil {
			return nil, err
		}
		changed := p.dropFutile(tr, additions)
		if !changed {
			if p.keepInForce(tr) {
				continue
			}
			changed = dropDead(tr, additions)
		}
		if !changed {
			return tr, nil
		}
		// What followed a rule that is gone need not move.
		tr.additions, tr.following = slices.Clone(additions), nil
	}
}

func (p *planner) try(tr *trial) (err error) {
	if tr.edits, err = p.write(tr); err != nil {
		return err
	}
	tr.edited, tr.proofs = tryEdits(p.setup, tr.edits, slices.Concat(p.before...), compare.Options{Unmasked: true})
	tr.live = findLive(configs(tr.edited, p.versions[0], p.places), p.draft.touches)
	return nil
}

// changes calls visit for each call that the trial decides differently, for any agent but the internal ones.
func (tr *trial) changes(visit func(proof *prove.Proof, d compare.Difference)) {
	for _, proof := range tr.proofs {
		for _, d := range proof.Differences {
			if d.Kind == compare.CallKind && d.Agents[0] != nil && !d.Agents[0].Internal && d.Before.Own != nil && d.After.Own != nil {
				visit(proof, d)
			}
		}
	}
}

// replace puts other rules, or none, in the place of a new rule. It reports whether that was among the additions.
func replace(additions []addition, id ruleID, others ...permission.Rule) bool {
	for i, a := range additions {
		if at := slices.Index(a.rules, id.Rule); a.list == id.list && at >= 0 {
			additions[i].rules = slices.Concat(a.rules[:at], others, a.rules[at+1:])
			return true
		}
	}
	return false
}

// dropFutile takes out each new rule that lies wholly within a rule which it must not lift.
func (p *planner) dropFutile(tr *trial, additions []addition) (changed bool) {
	tr.changes(func(_ *prove.Proof, d compare.Difference) {
		was, is := d.Before.Own, d.After.Own
		a := tr.additionOf(idOf(is))
		if !d.Looser || a == nil || !covers(was.Rule, is.Rule) || was.Builtin() && (a.isTopLevel() || p.draft.opensBuiltins) {
			return
		}
		switch {
		case was.Effect == deny && (!p.draft.liftsDenies || is.Effect == deny):
			changed = replace(additions, idOf(is)) || changed
		case was.Effect == ask && a.keepsAsks:
			asks := spelling(is)
			asks.Effect = ask
			changed = replace(additions, idOf(is), asks) || changed
		}
	})
	return changed
}

func dropDead(tr *trial, additions []addition) (changed bool) {
	for _, a := range tr.additions {
		for _, r := range a.rules {
			if id := (ruleID{a.list, r}); !tr.live.alive[id] {
				changed = replace(additions, id) || changed
			}
		}
	}
	return changed
}

// keepInForce adds what keeps the other rules from being lifted or killed, and reports whether there was any.
func (p *planner) keepInForce(tr *trial) bool {
	following, additions := len(tr.following), len(tr.additions)
	tr.changes(func(proof *prove.Proof, d compare.Difference) {
		was, is := d.Before.Own, d.After.Own
		in, f := idOf(is).list, tr.followerOf(idOf(is))
		switch {
		case was.Action == policyAction && d.Looser:
			in = list{path: p.file.Path}
		case f != nil && !tr.overrides(*f), tr.isNew(is) && tr.additionOf(idOf(is)).first:
			// A rule that has moved or is repeated now beats its own exceptions.
		case !tr.isNew(is) || !p.mustKeep(d):
			return
		case was.Builtin() && was.Effect == deny && in.isTopLevel():
			p.repeatForAgent(tr, d)
			return
		}
		if was.Builtin() && in.isTopLevel() && !slices.Contains(proof.Before.Release().Defaults, was.Rule) {
			return
		}
		if was.Builtin() || p.editable(was.Source.Path) {
			tr.keptAnAsk = tr.keptAnAsk || was.Effect == ask
			p.follow(tr, follower{in, idOf(was), portable(proof.Before.Place, was), slices.Index(d.Agents[0].Rules, was)})
		}
	})
	if len(tr.following) == following && len(tr.additions) == additions {
		p.keepAlive(tr)
		p.keepRepeats(tr)
	}
	return len(tr.following) > following || len(tr.additions) > additions
}

// mustKeep reports whether a call that a new rule now decides must stay as it was.
func (p *planner) mustKeep(d compare.Difference) bool {
	was, is := d.Before.Own, d.After.Own
	switch {
	case !d.Looser || was.Effect == allow || p.mayLift(d):
		return false
	case was.Effect == ask:
		return p.keepAsks && p.draft.insteadOfAsk == "" && !covers(was.Rule, is.Rule)
	}
	return true
}

// mayLift reports whether a deny may give way to the rule that now decides its call.
func (p *planner) mayLift(d compare.Difference) bool {
	was, is := d.Before.Own, d.After.Own
	if was.Builtin() && (p.draft.opensBuiltins || d.Call.Action == "question") {
		return true
	}
	inherited := !was.Builtin() && !p.editable(was.Source.Path)
	incidental := was.Builtin() && idOf(is).isTopLevel()
	return p.draft.liftsDenies && !incidental && (inherited || covers(was.Rule, is.Rule))
}

// overrides reports whether a new rule says the same as a follower, and more.
func (tr *trial) overrides(f follower) bool {
	return slices.ContainsFunc(tr.additions, func(a addition) bool {
		return a.list == f.in && slices.ContainsFunc(a.rules, func(r permission.Rule) bool {
			return r != f.rule && r.Effect == f.rule.Effect && covers(r, f.rule)
		})
	})
}

func (p *planner) follow(tr *trial, f follower) {
	if tr.followerOf(ruleID{f.in, f.rule}) == nil && !p.isRemoved(f.from) {
		tr.following = append(tr.following, f)
	}
}

// keepAlive lets each rule that the new ones override whole follow them, as an exception.
func (p *planner) keepAlive(tr *trial) {
	for _, r := range p.live.rules {
		id := idOf(r)
		if !p.live.alive[id] || tr.live.alive[id] || !p.editable(id.path) || p.isRemoved(id) {
			continue
		}
		f := follower{in: id.list, from: id, rule: id.Rule}
		redundant := slices.ContainsFunc(tr.additions, func(a addition) bool { return tr.overrides(follower{in: a.list, rule: id.Rule}) })
		if !redundant && !slices.Contains(tr.killed, r) {
			tr.killed = append(tr.killed, r)
		}
		if slices.ContainsFunc(tr.additions, func(a addition) bool { return a.list == id.list }) {
			tr.keptAlive[id] = true
			p.follow(tr, f)
		}
	}
}

// keepRepeats lets a rule follow the new ones if a later follower says the same and
// more. It decides nothing either way, but left behind it would seem to be overridden.
func (p *planner) keepRepeats(tr *trial) {
	for i, r := range p.live.rules {
		id := idOf(r)
		if p.live.alive[id] {
			continue
		}
		repeated := slices.ContainsFunc(p.live.rules[i+1:], func(later *model.Rule) bool {
			wider := idOf(later)
			return wider.list == id.list && wider.Effect == id.Effect && tr.followerOf(wider) != nil && covers(wider.Rule, id.Rule)
		})
		if repeated {
			p.follow(tr, follower{in: id.list, from: id, rule: id.Rule})
		}
	}
}

// repeatForAgent keeps a built-in agent's deny, such as plan's on editing. Top-level
// rules come after those, so the deny is said again at the head of the agent's own list.
func (p *planner) repeatForAgent(tr *trial, d compare.Difference) {
	denied, added := spelling(d.Before.Own), spelling(d.After.Own)
	if denied.Action == "*" {
		denied.Action = added.Action
	}
	// explore has no exceptions to its deny, and a deny of everything keeps the tool hidden.
	if glob.IsCatchAll(denied.Resource) && d.Before.Own.Action != "*" {
		denied.Resource = added.Resource
	}
	l := p.ownList(d.Agents[0])
	if denied.Action != "*" && tr.additionOf(ruleID{l, denied}) == nil {
		const why = "The top-level rule would lift this agent's built-in deny."
		tr.additions = append(tr.additions, addition{l, section{id: -1, comment: why, rules: permission.Rules{denied}, first: true}})
	}
}

// portable returns a rule as it can be written for any machine.
func portable(place model.Place, r *model.Rule) permission.Rule {
	rule := spelling(r)
	if !r.Builtin() {
		return rule
	}
	// OpenCode 1 spells its own folder from the project.
	if rest, ok := strings.CutPrefix(rule.Resource, v1.FileResource(place, place.Data)); ok && r.Version == model.V1 {
		rule.Resource = "*" + strings.TrimPrefix(model.UsualPath(release.Data), "~") + rest
	}
	rule.Resource = setup.Tilde(place.Home, rule.Resource)
	return rule
}
