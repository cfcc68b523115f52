package compare

import (
	"fmt"
	"slices"

	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
)

// view is all that decides an action's calls for one agent, on each side.
type view struct {
	action      string
	rules, gate [2][]*model.Rule
	// twins has the later side's shell rules and policies that are twins, each with the zone that it is for.
	twins map[*model.Rule]Zone
	// folderTwins remembers what isFolderTwin found.
	folderTwins map[*model.Rule]bool
}

// marks returns the Mark of each rule's resource.
func (v view) marks() (marks [2][]glob.Mark) {
	for side, rules := range v.rules {
		marks[side] = make([]glob.Mark, len(rules))
		for i, r := range rules {
			marks[side][i] = glob.MarkOf(r.Resource)
		}
	}
	return marks
}

// proof is how a view's calls differ. Most agents share most of their rules, so it is kept.
type proof struct {
	view        view
	policies    [2][]*model.Rule
	differences []Difference
	index       map[cause]int
	queries     int
	// oddNames are the looser calls that only a folder with a name such as "a.." can give.
	oddNames []Difference
	// unpreventable is set if a start in a subfolder loosens a call in a way that no rule can prevent.
	unpreventable   bool
	dependsOnSystem bool
}

func (c *comparison) prove(v view, agents [2]*model.Agent) *proof {
	key := c.proofKey(v, agents[before])
	if p, ok := c.proofs[key]; ok {
		return p.inTermsOf(v, c.policies())
	}
	p := &proof{view: v, policies: c.policies()}
	c.proofs[key] = p
	spaces, singles := c.spaces(v.action)
	if v.action == "shell" && c.cross {
		v.twins = c.shellTwins(v)
	}
	if isFileAction(v.action) && c.cross {
		v.folderTwins = map[*model.Rule]bool{}
	}
	if c.cannotCount(v, agents[before]) && len(spaces) > 0 {
		c.proveSpace(p, v, spaces[0]) // enough to list the change
		return p
	}
	if !c.uniform(v) {
		for _, s := range spaces {
			c.proveSpace(p, v, s)
		}
	}
	for _, call := range singles {
		if d, differs := c.play(agents, call); differs && ownDiffers(d) {
			d.Zone = Single
			if c.countsFolder(p, d) {
				p.add(d)
			}
		}
	}
	if v.action == "shell" && c.cross {
		c.proveShellLines(p, v, agents)
	}
	c.query(p, v, spaces, agents)
	if isFileAction(v.action) {
		c.proveSubfolders(p, v)
	}
	p.dependsOnSystem = c.options.Everywhere && !c.place.System.Drives && c.dependsOnSystem(v)
	return p
}

// cannotCount reports whether every difference of a view is the OpenCode change to
// the internal agents: a built-in rule decided before, and nobody wrote one for the agent.
func (c *comparison) cannotCount(v view, agent *model.Agent) bool {
	return agent.Internal && !c.options.Exact &&
		!slices.ContainsFunc(v.rules[before], func(r *model.Rule) bool { return !r.Builtin() }) &&
		!slices.ContainsFunc(slices.Concat(v.rules[before], v.rules[after]), func(r *model.Rule) bool { return r.Agent != "" }) &&
		len(c.configs[before].Policies) == 0
}

// uniform reports whether both sides' own layers give every resource one and the same effect.
func (c *comparison) uniform(v view) bool {
	was, is := v.rules[before], v.rules[after]
	return len(was) == 1 && len(is) == 1 && was[0].Effect == is[0].Effect && !c.hasPolicies()
}

func (c *comparison) proveSpace(p *proof, v view, s space) {
	c.visitDifferences(v, s, func(d Difference) {
		if c.counts(p, v, s, &d) {
			p.addTypical(s, d)
		}
	})
}

// counts reports whether a difference of a space counts, and may narrow it or mark it as a twin's.
func (c *comparison) counts(p *proof, v view, s space, d *Difference) bool {
	if isFileAction(v.action) {
		return c.countsFile(p, v, s, d)
	}
	if zone := v.twins[d.After.Own]; zone != Anywhere && !d.Looser {
		d.Zone, d.Twin = zone, true
	}
	return true
}

// visitDifferences visits each way in which the calls of a space differ.
func (c *comparison) visitDifferences(v view, s space, visit func(Difference)) {
	var marks [2][]glob.Mark
	c.recall(v, s, func(layers []layer, found piece, slash string) {
		d, ok := difference(v.action, s, layers, found)
		if !ok || s.looserOnly && !d.Looser {
			return
		}
		if !c.afford(ruleSteps * (100 + len(v.rules[before]) + len(v.rules[after]))) {
			return
		}
		if marks[before] == nil {
			marks = v.marks()
		}
		d.Call.Resource += slash
		c.replay(d, v, marks, s, found.example)
		visit(d)
	})
}

// difference returns what a piece amounts to, if the gate does not mask it.
// Where the gates alone differ, the gate's own proof says so.
func difference(action string, s space, layers []layer, p piece) (Difference, bool) {
	var outcomes [2]Outcome
	var gates [2]*model.Rule
	for side := range outcomes {
		outcomes[side] = p.outcome(layers, side, action)
		if action != Gate {
			gates[side] = p.strictest(layers, side, true)
		}
	}
	floor := min(level(gates[before]), level(gates[after]))
	own := max(level(outcomes[after].Own), floor) - max(level(outcomes[before].Own), floor)
	total := level(outcomes[after].Rule) - level(outcomes[before].Rule)
	if own*total <= 0 {
		return Difference{}, false
	}
	return Difference{
		Kind: CallKind, Looser: total < 0, Call: s.call(action, p.example), Zone: s.zone, Start: s.start,
		Before: outcomes[before], After: outcomes[after],
		Spans: []Span{{Prefix: s.prefix[model.V2], Suffix: s.suffix[model.V2], Region: p.region}},
	}, true
}

// replay puts the prover's example to the plain matcher. If the two ever
// disagree, nothing that the prover said can be relied on.
func (c *comparison) replay(d Difference, v view, marks [2][]glob.Mark, s space, t string) {
	resources := [...]glob.Subject{model.V1: glob.NewSubject(s.resource(model.V1, t)), model.V2: glob.NewSubject(s.resource(model.V2, t))}
	for side, outcome := range [...]Outcome{d.Before, d.After} {
		i := len(v.rules[side]) - 1
		for i > 0 && !resources[v.rules[side][i].Version].Matches(v.rules[side][i].Resource, marks[side][i]) {
			i--
		}
		if r := v.rules[side][i]; r != outcome.Own && (slices.Contains(v.rules[side], outcome.Own) || level(r) >= level(outcome.Own)) {
			c.undecided(fmt.Sprintf("the prover's example %s %q does not replay; this is a bug in permshift", d.Call.Action, d.Call.Resource))
		}
	}
}

// play puts one call to both sides.
func (c *comparison) play(agents [2]*model.Agent, call model.Call) (Difference, bool) {
	b, a := Decide(c.configs[before], agents[before], call), Decide(c.configs[after], agents[after], call)
	return differenceOf(call, b, a), b.Effect != a.Effect
}

func differenceOf(call model.Call, b, a Decision) Difference {
	return Difference{Kind: CallKind, Looser: a.Effect.Strictness() < b.Effect.Strictness(), Call: call, Before: b.Outcome, After: a.Outcome}
}

// ownDiffers reports whether a call differs for more than the gate.
func ownDiffers(d Difference) bool {
	if d.Before.Own == d.Before.Rule && d.After.Own == d.After.Rule {
		return true
	}
	change := level(d.After.Own) - level(d.Before.Own)
	return change != 0 && change < 0 == d.Looser
}

// add keeps one difference for each pair of rules and effects in a zone.
func (p *proof) add(d Difference) {
	if same := p.find(d); same != nil && d.Zone != Single {
		same.Spans = append(same.Spans, d.Spans...)
		return
	}
	if p.index == nil {
		p.index = map[cause]int{}
	}
	p.index[d.cause()] = len(p.differences)
	p.differences = append(p.differences, d)
}

// addTypical is add for a difference of a space. A new one is given an example that someone might type.
func (p *proof) addTypical(s space, d Difference) {
	if t, ok := s.index(d.Call); ok && p.find(d) == nil && (!builtin(d.Before) || !builtin(d.After) || d.Zone == Outside) {
		region := d.Spans[0].Region
		if isFileAction(d.Call.Action) {
			region = region.Without(oddNames)
		}
		d.Call = s.call(d.Call.Action, Typical(d.Call.Action, region, t))
	}
	p.add(d)
}

func (p *proof) find(d Difference) *Difference {
	if i, ok := p.index[d.cause()]; ok {
		return &p.differences[i]
	}
	return nil
}

// cause is what differences that are reported as one have in common.
type cause struct {
	before, after Outcome
	zone          Zone
}

func (d Difference) cause() cause {
	if d.Twin {
		return cause{zone: d.Zone}
	}
	return cause{d.Before, d.After, d.Zone}
}
