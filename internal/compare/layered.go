package compare

import (
	"slices"

	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
)

// Layered is an agent of a program other than OpenCode, in which the strictest
// of several ordered lists decides a call.
type Layered interface {
	// Layers returns the lists that decide an action's calls, and the strings to leave
	// out of the comparison. For read and edit, a string is a path below folder, which
	// is absolute and ends in "/". For the gate it is an absolute folder, and else the resource.
	Layers(action, folder string) (lists []glob.List, except glob.Set)
}

// Against visits an example of each kind of call of one action that a Layered
// agent and an agent of OpenCode 2 decide differently. The caller replays the
// examples, and checks whether the prover's budget is spent.
func Against(prover *glob.Prover, source Layered, config *model.Config, a *model.Agent, action string, visit func(call model.Call, looser bool)) {
	c := newComparison(config, config, Options{})
	c.prover = prover
	rules, gate := relevant(a.Rules, action), relevant(a.Rules, Gate)
	spaces, _ := c.spaces(action)
	for _, s := range spaces {
		lists, except := source.Layers(action, s.path)
		fileGate := c.gateways(action, s, [2][]*model.Rule{gate, gate})[0]
		layers := paired(lists, slices.Concat(c.layers(action, [2][]*model.Rule{rules, rules}, s.project), fileGate.layers))
		// Where every pair of lists agrees, so do the strictest of each side.
		for i, l := range layers {
			for _, cell := range prover.Diff(l.lists[before], l.lists[after], s.region.Without(except)) {
				start := piece{cell.Region, cell.Example, make([][2]int, len(layers))}
				start.winners[i] = [2]int{cell.A, cell.B}
				c.refine(start, layers, i, 0, func(p piece) {
					if was, is := p.level(layers, before), p.level(layers, after); was != is {
						visit(s.call(action, p.example), is < was)
					}
				})
			}
		}
	}
}

// paired puts lists on the before side of OpenCode's layers, and fills up the shorter side with lists that allow everything.
func paired(lists []glob.List, own []layer) []layer {
	var allow glob.List
	allow.Add(glob.All, level(nil))
	layers := make([]layer, max(len(lists), len(own)))
	for i := range layers {
		layers[i].lists = [2]glob.List{allow, allow}
		if i < len(lists) {
			layers[i].lists[before] = lists[i]
		}
		if i < len(own) {
			layers[i].lists[after] = own[i].lists[after]
		}
	}
	return layers
}

// level returns the strictness of one side's answer to the calls of the piece.
func (p piece) level(layers []layer, side int) int {
	strictest := level(nil)
	for i, l := range layers {
		strictest = max(strictest, l.lists[side].Levels[p.winners[i][side]])
	}
	return strictest
}
