package compare

import (
	"slices"

	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	v2 "github.com/permshift/permshift/internal/opencode/v2"
	"github.com/permshift/permshift/permission"
)

// Case is an example of the calls that get one outcome.
type Case struct {
	Call  model.Call
	Shown string
	Outcome
}

// Every returns a Case for each rule that decides some call of an agent whose
// action and resource match the patterns. A path is matched as OpenCode 2 spells
// it, and a shell pattern stands for single commands. If the work budget runs
// out, decided is false and there may be more cases.
func Every(config *model.Config, a *model.Agent, action, resource string) (cases []Case, decided bool) {
	c := newComparison(config, config, Options{})
	c.cross = config.Version == model.V1
	agents := [2]*model.Agent{a, a}
	names := []string{action}
	if !glob.IsLiteral(action) {
		claim := &model.Agent{Rules: []*model.Rule{model.BuiltinRule(model.V2, action, "*", permission.Allow)}}
		names = slices.DeleteFunc(slices.Concat(actions, c.otherActions([2]*model.Agent{a, claim})), func(name string) bool {
			return !glob.Match(action, name)
		})
	}
	for _, name := range names {
		cases = append(cases, c.cases(agents, name, c.parse(v2.Expand(name, resource, c.place.Home)))...)
	}
	return cases, !c.prover.Spent()
}

func (c *comparison) cases(agents [2]*model.Agent, action string, claimed glob.Set) []Case {
	var cases []Case
	add := func(call model.Call, o Outcome) {
		if !slices.ContainsFunc(cases, func(k Case) bool { return k.Outcome == o }) {
			cases = append(cases, Case{Call: call, Shown: shown(c.place, call, o.Own), Outcome: o})
		}
	}
	config, a := c.configs[before], agents[before]
	if call := (model.Call{Action: action, Resource: "*"}); action != "shell" && Raise(config, config.Version, call).Refused != "" {
		add(call, Decide(config, a, call).Outcome)
		return cases
	}

	rules, gate := relevant(a.Rules, action), relevant(a.Rules, Gate)
	spaces, singles := c.spaces(action)
	for _, s := range spaces {
		region := c.prover.Within(s.region, s.project(claimed, model.V2))
		if action == "shell" {
			region = region.Without(glob.Literal(""))
		}
		own := c.layers(action, [2][]*model.Rule{rules, rules}, s.project)
		for _, way := range c.gateways(action, s, [2][]*model.Rule{gate, gate}) {
			layers := slices.Concat(own, way.layers)
			c.splitBefore(piece{region: region, winners: make([][2]int, len(layers))}, layers, 0, func(p piece) {
				call := s.call(action, p.example)
				call.Resource += way.slash
				o := p.outcome(layers, before, action)
				if s.zone == Outside && action != Gate {
					o = Decide(config, a, call).Outcome // the gate may have been left out
				}
				add(call, o)
			})
		}
	}
	for _, call := range singles {
		resource := call.Resource
		if action == "read" {
			resource = v2.FileResource(c.place, Absolute(c.place, call).Resource)
		}
		if resource == "*" || claimed.Has(resource) {
			add(call, Decide(config, a, call).Outcome)
		}
	}
	return cases
}

// splitBefore splits p by one side's list in each layer from the n-th on.
func (c *comparison) splitBefore(p piece, layers []layer, n int, visit func(piece)) {
	if n == len(layers) {
		visit(p)
		return
	}
	for _, part := range c.prover.Split(layers[n].lists[before], p.region) {
		p.winners[n][before] = part.Rule
		c.splitBefore(piece{part.Region, part.Example, p.winners}, layers, n+1, visit)
	}
}
