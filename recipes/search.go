package recipes

import (
	"bytes"
	"slices"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/model"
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
		moving = slices.DeleteFunc(moving, func(r *model.Rule) bool {
			return slices.ContainsFunc(next.results, func(result golden.Result) bool { return !result.Passed && result.Got.Rule == r.String() })
		})
		if len(moving) == n {
			return better(best, next), nil
		}
	}
	return best, nil
}
