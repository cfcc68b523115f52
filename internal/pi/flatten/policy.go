package flatten

import (
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/guard"
	"github.com/permshift/permshift/internal/pi"
	"github.com/permshift/permshift/permission"
)

// policies returns the tool.use policies for a global config. In OpenCode a
// project's allow overrides a global deny, where in Pi the deny mostly holds. A
// policy holds in every project, and copies no personal rule into one.
//
// It holds for every agent too, so a deny that one of the others lifts gets none.
func (a agent) policies(others []agent) []Line {
	var lines []Line
	add := func(r rule, resource string) {
		lines = append(lines, Line{Rule: permission.Rule{Action: "tool.use", Resource: resource, Effect: r.effect}, Purpose: forPolicies})
	}
	for _, r := range a.sharedDenies(others, agent.namedTools) {
		add(r, r.pattern+":*")
	}
	for _, act := range actions {
		denies := a.sharedDenies(others, act.rules)
		if onPaths(act.name) {
			denies = withDriveTwins(denies)
		}
		// A policy does not expand ~, so the home folder stays spelt out.
		for _, r := range denies {
			add(r, act.name+":"+r.pattern)
		}
	}
	return lines
}

// namedTools returns the rules for whole tools whose patterns can match no other kind of call.
func (a agent) namedTools() list {
	return append(list{allowAll}, slices.DeleteFunc(a.tools(), func(r rule) bool {
		matchesAction := slices.ContainsFunc(actions, func(act action) bool { return glob.Match(r.pattern, act.name) })
		return matchesAction || r.purpose != nil || strings.IndexAny(r.pattern, "*?") == 0
	})...)
}

// sharedDenies returns the denies that hold for all the agents, with their exceptions
// as allows. It leaves out a deny for everything, which is a default for projects to change.
func (a agent) sharedDenies(others []agent, rules func(agent) list) list {
	l := list{allowAll}
	for _, r := range rules(a).trimmed()[1:] {
		if r.effect != permission.Deny {
			r.effect = permission.Allow
		}
		if r.purpose != forParents && !r.raised {
			r.own = false
			l = append(l, r)
		}
	}
	for _, other := range others {
		theirs := rules(other).trimmed()
		// From the end, as to drop a deny can make an earlier one decide.
		for i := len(l) - 1; i > 0; i-- {
			if l[i].effect == permission.Deny && !a.deniesAll(theirs, l[i:]) {
				l = slices.Delete(l, i, i+1)
			}
		}
	}
	return a.prune(l[:1], l[1:], anything)
}

// deniesAll reports whether l denies every string that the first of the rules matches and none of the later ones does.
func (g algebra) deniesAll(l, rules list) bool {
	sets, compiled := anything.compile(rules).Sets, anything.compile(l)
	decided := glob.Region{In: sets[0], Not: sets[1:]}
	for i, r := range slices.Backward(l) {
		if r.pattern == rules[0].pattern && r.effect == permission.Deny {
			break
		}
		if r.effect == permission.Deny {
			continue
		}
		if _, found := g.Find(g.Within(decided, compiled.Sets[i]).Without(compiled.Sets[i+1:]...)); found {
			return false
		}
	}
	return true
}

// onPaths reports whether an action's resources are paths.
func onPaths(action string) bool { return action == "read" || action == "edit" || action == pi.Gate }

// policiesKeep reports whether each personal deny among some shell rules has a global policy.
func (a agent) policiesKeep(l list) bool {
	return !slices.ContainsFunc(l.denying(true), func(r rule) bool {
		return r.personal && !slices.ContainsFunc(a.globalPolicies, func(p Line) bool { return p.Resource == "shell:"+r.pattern })
	})
}

// narrowRepeatedAsks cuts each added ask that the earlier rules keep already down to
// what l itself allows. Left whole, it would turn the earlier denies into asks.
func (a agent) narrowRepeatedAsks(earlier, l list) list {
	var out list
	for _, r := range l {
		isAddedAsk := r.purpose != nil && r.effect == permission.Ask
		if !isAddedAsk || len(guard.Tighten(nil, earlier.plain(), list{r}.plain())) > 0 {
			out = append(out, r)
			continue
		}
		for _, allow := range out {
			if allow.effect == permission.Allow {
				out = append(out, a.within(list{r}, allow.pattern)...)
			}
		}
	}
	return out
}
