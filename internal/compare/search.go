package compare

import (
	"slices"

	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/permission"
)

// visitor is given a piece, the layers that its winners index, and the slash of its gateway.
type visitor func(layers []layer, found piece, slash string)

// searcher looks through one space for the pieces on which two sides differ.
type searcher struct {
	*comparison
	view  view
	space space
	visit visitor
	// own are the action's own layers, and ways those of the gate, once they are needed.
	own  []layer
	ways []gateway
	// In an upgrade, one example stands for all files that twins make stricter,
	// and one for all others that are stricter from a subfolder. These are set once it is found.
	twinShown, subfolderShown bool
	// floor is the loosest answer of each side's gate in the space, once the gate has masked a difference.
	floor    [2]int
	hasFloor bool
}

// search visits each piece of a space on which one of the action's own layers differs.
func (c *comparison) search(v view, s space, visit visitor) {
	sr := &searcher{comparison: c, view: v, space: s, visit: visit, own: c.spaceLayers(v, s)}
	for li := range sr.own {
		if li == 0 || !s.isForSomeRules() {
			sr.searchLayer(li)
		}
	}
}

// searchLayer searches where one layer differs. A twin such as "*../keys/*" also
// matches below any folder whose name ends in "..", and so overlaps every other rule.
// Such names count only where they get looser, so the other searches leave them out.
func (sr *searcher) searchLayer(li int) {
	lists, s := sr.own[li].lists, sr.space
	was, is := lists[before].Levels, lists[after].Levels
	looser := func(i, j int) bool { return was[i] > max(is[j], sr.floor[after]) }
	stricter := func(i, j int) bool {
		return !s.looserOnly && is[j] > max(was[i], sr.floor[before]) && (li > 0 || sr.wantsStricter(sr.view.rules[after][j]))
	}
	diff := func(lists [2]glob.List, region glob.Region, wanted func(i, j int) bool) {
		for cell := range sr.prover.DiffWhere(lists[before], lists[after], region, glob.Wanted{A: s.only[before], B: s.only[after], Pair: wanted}) {
			sr.searchCell(li, cell)
		}
	}

	usual, changed := lists, false
	if s.path != "" {
		usual, changed = withoutDotNames(lists)
	}
	if !changed || s.start != "" { // the spaces of a start further down hold no such names
		diff(usual, s.region, func(i, j int) bool { return looser(i, j) || stricter(i, j) })
		return
	}
	diff(lists, s.region, looser)
	if !s.looserOnly {
		diff(usual, s.region.Without(dotNames), stricter)
	}
}

// withoutDotNames returns lists without the patterns that only match dotNames, and whether they had any.
func withoutDotNames(lists [2]glob.List) (usual [2]glob.List, changed bool) {
	usual = lists
	for side, l := range lists {
		usual[side].Sets = make([]glob.Set, len(l.Sets))
		for i, set := range l.Sets {
			usual[side].Sets[i] = set.Lacking("../")
			changed = changed || len(usual[side].Sets[i]) < len(set)
		}
	}
	return usual, changed
}

// wantsStricter reports whether to look for more calls that a rule of the later side makes stricter.
func (sr *searcher) wantsStricter(r *model.Rule) bool {
	switch {
	case sr.view.twins != nil:
		return sr.view.twins[r] == Anywhere // findStricterTwin does the others
	case sr.twinShown == sr.subfolderShown:
		return !sr.twinShown
	case sr.isFolderTwin(sr.view, r):
		return !sr.twinShown
	}
	return !sr.subfolderShown
}

// searchCell splits a cell of one layer by the others, and visits the pieces.
func (sr *searcher) searchCell(li int, cell glob.Cell) {
	if sr.ways == nil {
		sr.ways = sr.gateways(sr.view.action, sr.space, sr.view.gate)
	}
	// One looser example stands for all that only an odd name can give.
	onlyOdd := sr.space.path != "" && len(cell.Region.In.Lacking("../")) == 0
	for _, way := range sr.ways {
		layers := slices.Concat(sr.own, way.layers)
		start := piece{cell.Region, cell.Example, make([][2]int, len(layers))}
		start.winners[li] = [2]int{cell.A, cell.B}
		sr.refine(start, layers, li, 0, func(found piece) bool {
			d, differs := difference(sr.view.action, sr.space, layers, found)
			if !differs {
				sr.findFloor()
				return true
			}
			sr.visit(layers, found, way.slash)
			if !d.Looser && sr.view.folderTwins != nil && !oddNames.Has(found.example) {
				isTwin := sr.isFolderTwin(sr.view, d.After.Own)
				sr.twinShown = sr.twinShown || isTwin
				byUser := !builtin(d.Before) || !builtin(d.After)
				if !isTwin && d.Start != "" && byUser {
					sr.subfolderShown = true
				}
			}
			return !onlyOdd || !d.Looser
		})
	}
}

// findFloor finds how strict each side's gate is at the least, so that the pairs of rules which it masks are passed over.
func (sr *searcher) findFloor() {
	if sr.hasFloor || sr.ways[0].layers == nil {
		return
	}
	sr.hasFloor = true
	for side := range sr.floor {
		sr.floor[side] = permission.Deny.Strictness()
		for _, way := range sr.ways {
			gate := way.layers[0].lists[side]
			for part := range sr.prover.SplitSeq(gate, sr.space.region) {
				sr.floor[side] = min(sr.floor[side], gate.Levels[part.Rule])
			}
		}
	}
}
