package recipes

import (
	"bytes"
	"slices"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/permission"
)

// search returns the layout that does least harm, of those that it tries.
func (t *target) search() (*trial, error) {
	places := make([]place, len(t.sections))
	for i, s := range t.sections {
		switch {
		case t.has(t.holder(t.file, t.root, s.agent), s):
			places[i] = asItIs
		case t.draft.overriding:
			places[i] = last
		default:
			places[i] = inPlace
		}
	}
	best, err := t.try(layout{places: places}, nil)
	// A recipe that is there and holds is left as the user has arranged it.
	if err != nil || bytes.Equal(best.data, t.file.Data) && best.harm[broken] == 0 {
		return best, err
	}
	for i := range places {
		for at := inPlace; at <= first && best.harm != (harm{}); at++ {
			moved := slices.Clone(best.places)
			moved[i] = at
			next, err := t.try(layout{places: moved}, best)
			if err != nil {
				return nil, err
			}
			best = better(best, next)
		}
	}
	if best.harm[broken] > 0 {
		return best, nil
	}
	if t.base != t.before {
		return t.restate(best)
	}
	// First the rules that the recipe lifts, then the user's exceptions to those.
	if best, err = t.carry(best, func(d compare.Difference) bool { return d.Looser && d.Before.Effect == deny }); err != nil || best.carried == nil {
		return best, err
	}
	return t.carry(best, func(d compare.Difference) bool { return !d.Looser && d.After.Rule != nil && !t.owns(d.After.Rule) })
}

func better(a, b *trial) *trial {
	if slices.Compare(b.harm[:], a.harm[:]) < 0 {
		return b
	}
	return a
}

// carry moves the user's rules behind some differences to after the recipe, but
// for those that would defeat a promise there.
func (t *target) carry(best *trial, wanted func(compare.Difference) bool) (*trial, error) {
	var moving []*model.Rule
	for _, d := range best.changes.Differences {
		if r := d.Before.Rule; r != nil && r.Source.Path == t.file.Path && wanted(d) && !slices.Contains(moving, r) {
			moving = append(moving, r)
		}
	}
	for len(moving) > 0 {
		l := layout{best.places, slices.Clone(best.carried)}
		for _, r := range moving {
			l.carried = append(l.carried, r.Entry())
		}
		next, err := t.try(l, best)
		if err != nil {
			return nil, err
		}
		n := len(moving)
		if moving = slices.DeleteFunc(moving, next.defeatedBy); len(moving) == n {
			return better(best, next), nil
		}
	}
	return best, nil
}

func (tr *trial) defeatedBy(r *model.Rule) bool {
	return slices.ContainsFunc(tr.results, func(result golden.Result) bool { return !result.Passed && result.Got.Rule == r.String() })
}

// restate repeats for a new agent the top-level denies that its own rules would
// lift, but for those that defeat a promise. No personal rule goes into a project.
func (t *target) restate(best *trial) (*trial, error) {
	id := t.draft.agent.id
	lifted := slices.DeleteFunc(slices.Clone(t.base.Agent(id).Rules), func(r *model.Rule) bool {
		return r.Builtin() || r.Effect != deny || t.setup.File(r.Source.Path).Scope != t.file.Scope ||
			// In OpenCode 1 such a rule would take the place of the recipe's.
			slices.ContainsFunc(t.sections[0].rules, func(own permission.Rule) bool { return own.Resource == r.Pattern }) ||
			!slices.ContainsFunc(best.changes.Differences, func(d compare.Difference) bool { return d.Looser && d.Before.Rule == r })
	})
	for len(lifted) > 0 {
		denies := section{agent: id, comment: "The top-level denies, which the rules above would lift."}
		for _, r := range lifted {
			denies.rules = append(denies.rules, rules(deny, r.Key, r.Pattern)...)
		}
		with := *t
		with.sections = append(slices.Clone(t.sections), denies)
		next, err := with.try(layout{places: append(slices.Clone(best.places), last)}, best)
		if err != nil {
			return nil, err
		}
		n := len(lifted)
		if lifted = slices.DeleteFunc(lifted, next.defeatedBy); len(lifted) == n {
			return better(best, next), nil
		}
	}
	return best, nil
}
