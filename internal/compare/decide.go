package compare

import (
	"slices"

	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	v1 "github.com/permshift/permshift/internal/opencode/v1"
	v2 "github.com/permshift/permshift/internal/opencode/v2"
	"github.com/permshift/permshift/permission"
)

// Gate is the action that guards everything outside the project.
const Gate = "external_directory"

// Decision is what a program does with one call.
type Decision struct {
	Outcome
	Raised model.Raised
	// Hidden is set when the agent is not offered the tool.
	Hidden bool
	// Steps answer each resource of each check, in order.
	Steps []Step
}

// Outcome is an effect and the rule or policy that gives it.
type Outcome struct {
	Effect permission.Effect
	// Rule decides the call. It is nil if the program refuses it whatever the
	// rules, or if no rule speaks of a call that raises no check.
	Rule *model.Rule
	// Own decides it but for the gate.
	Own *model.Rule
}

// Step is the answer for one resource.
type Step struct {
	Action, Resource string
	// Rule is the last rule that matches, and Policy the policy that denies it, if one does.
	Rule, Policy *model.Rule
}

// Decider returns the rule or policy that has the last word.
func (s Step) Decider() *model.Rule {
	if s.Policy != nil {
		return s.Policy
	}
	return s.Rule
}

// Raise returns the checks that a version makes for a call. A skill may be
// given by its name or by its folder.
func Raise(c *model.Config, v model.Version, call model.Call) model.Raised {
	if call.Action == "skill" {
		call.Resource = skillName(c.Skills, v, call.Resource)
	}
	if v == model.V1 {
		return v1.Raise(c.Place, call)
	}
	if call.Action == "todowrite" && c.Todo {
		return model.Raised{Tool: call.Action, Checks: []model.Check{{Action: call.Action, Resources: []string{"*"}}}}
	}
	return v2.Raise(c.Place, call)
}

func skillName(skills []model.Skill, v model.Version, given string) string {
	i := slices.IndexFunc(skills, func(s model.Skill) bool { return s.ID == given })
	if i < 0 {
		i = slices.IndexFunc(skills, func(s model.Skill) bool { return s.Name == given })
	}
	switch {
	case i < 0:
		return given
	case v == model.V1:
		return skills[i].Name
	}
	return skills[i].ID
}

// Decide plays one call through an agent's rules, the way the program does. It
// shares nothing with the prover but the matching of a pattern. Where
// Raised.Unknown is set, the effect is not to be trusted.
func Decide(c *model.Config, a *model.Agent, call model.Call) Decision {
	return decide(c, a.Rules, call, Raise(c, c.Version, call))
}

func decide(c *model.Config, rules []*model.Rule, call model.Call, raised model.Raised) Decision {
	return decideInto(nil, c, rules, call, raised)
}

// decideInto is decide with the room of an earlier decision's steps, which it overwrites.
func decideInto(steps []Step, c *model.Config, rules []*model.Rule, call model.Call, raised model.Raised) Decision {
	d := Decision{Steps: steps[:0], Raised: raised, Outcome: Outcome{Effect: permission.Allow}}
	if raised.Refused != "" {
		d.Effect = permission.Deny
		return d
	}
	var own permission.Effect
	for _, check := range raised.Checks {
		for _, resource := range check.Resources {
			step := Step{Action: check.Action, Resource: resource, Rule: winner(c, rules, call, check.Action, resource)}
			step.Policy = denyingPolicy(c, call.Action, check.Action, resource)
			d.Steps = append(d.Steps, step)
			r := step.Decider()
			if d.Rule == nil || r.Effect.Strictness() > d.Effect.Strictness() || r.Effect == d.Effect && d.Rule.Builtin() {
				d.Effect, d.Rule = r.Effect, r
			}
			if (check.Action != Gate || call.Action == Gate) && (d.Own == nil || r.Effect.Strictness() > own.Strictness()) {
				own, d.Own = r.Effect, r
			}
		}
	}
	if raised.Tool == "" {
		return d
	}
	last := lastFor(c.Place.System, rules, call.Action)
	switch {
	case last == nil:
	case last.Hides():
		d.Hidden, d.Outcome = true, Outcome{Effect: permission.Deny, Rule: last, Own: last}
	case call.Action == "question" && last.Version == model.V2 && d.Rule == nil:
		// A native rule in a half-migrated setup means what it does in OpenCode 2, which asks.
		d.Outcome = Outcome{Effect: last.Effect, Rule: last, Own: last}
	case d.Rule == nil:
		d.Rule, d.Own = last, last
	case d.Own == nil:
		d.Own = last
	}
	return d
}

// winner returns the last rule that matches. Every agent's first rule matches everything.
func winner(c *model.Config, rules []*model.Rule, call model.Call, action, resource string) *model.Rule {
	matches := matcher(c.Place.System)
	var previous *model.Rule
	applies, value := false, ""
	for i := len(rules) - 1; i > 0; i-- {
		r := rules[i]
		// Neighbours mostly share their action, so it is matched once for them all.
		if previous == nil || r.Action != previous.Action || r.Version != previous.Version {
			name := action
			value = resource
			if r.Version != c.Version && action != Gate {
				name, value = foreign(c, r.Version, call, resource)
			}
			previous, applies = r, matches(r.Action, name)
		}
		if applies && matches(r.Resource, value) {
			return r
		}
	}
	return rules[0]
}

// matcher returns a system's way of matching a pattern.
func matcher(system model.System) func(pattern, value string) bool {
	if !system.IgnoresCase {
		return glob.Match
	}
	return func(pattern, value string) bool { return glob.Match(system.Fold(pattern), system.Fold(value)) }
}

// foreign returns a call's own check as the other version would put it.
func foreign(c *model.Config, v model.Version, call model.Call, resource string) (string, string) {
	if call.Action != "shell" {
		for _, check := range Raise(c, v, call).Checks {
			if check.Action != Gate {
				return check.Action, check.Resources[0]
			}
		}
	}
	return nameIn(v, call.Action), resource
}

// nameIn returns a version's name for an action.
func nameIn(v model.Version, action string) string {
	if v == model.V1 {
		return v1.Name(action)
	}
	return action
}

// AppliesTo reports whether a rule speaks of the action that OpenCode 2 calls action.
func AppliesTo(r *model.Rule, action string) bool {
	return glob.Match(r.Action, nameIn(r.Version, action))
}

func lastFor(system model.System, rules []*model.Rule, action string) *model.Rule {
	matches := matcher(system)
	for _, r := range slices.Backward(rules) {
		if matches(r.Action, nameIn(r.Version, action)) {
			return r
		}
	}
	return nil
}

func denyingPolicy(c *model.Config, callAction, checkAction, resource string) *model.Rule {
	if len(c.Policies) == 0 {
		return nil
	}
	if checkAction == v1.Name(callAction) {
		checkAction = callAction
	}
	matches := matcher(c.Place.System)
	denies := func(kind, value string) *model.Rule {
		for _, p := range slices.Backward(c.Policies) {
			if p.Action == kind && matches(p.Resource, value) {
				if p.Effect == permission.Deny {
					return p
				}
				break
			}
		}
		return nil
	}
	if p := denies("tool.use", checkAction+":"+resource); p != nil || checkAction != "skill" {
		return p
	}
	return denies("skill.use", resource)
}
