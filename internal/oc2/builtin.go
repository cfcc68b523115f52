package oc2

import (
	"maps"
	"slices"

	"github.com/permshift/permshift/internal/model"
)

// Release is the version of OpenCode that this package models.
const Release = "2.2.5"

// Builtins returns OpenCode 2's own rules and agents.
func Builtins(p model.Place) model.Builtins {
	rules := func(triples ...string) []*model.Rule { return model.BuiltinRules(model.V2, triples...) }
	env := rules("read", "*.env", "ask", "read", "*.env.*", "ask", "read", "*.env.example", "allow")
	locked, last := rules("*", "*", "deny"), rules("browser", "*", "deny", "skill", "browser", "deny")
	return model.Builtins{
		Defaults: append(rules("*", "*", "allow"), env...),
		Agents: []model.Agent{
			{ID: "build", Mode: model.Primary, Rules: rules("question", "*", "allow")},
			{ID: "plan", Mode: model.Primary, Rules: rules(
				"question", "*", "allow",
				"edit", "*", "deny",
				"edit", p.Home+"/.opencode/plan/*", "allow",
			)},
			{ID: "general", Mode: model.Subagent, Rules: rules("question", "*", "deny", "subagent", "*", "deny")},
			{ID: "explore", Mode: model.Subagent, Rules: slices.Concat(locked, rules(
				"shell", "*", "allow",
				"grep", "*", "allow",
				"glob", "*", "allow",
				"webfetch", "*", "allow",
				"websearch", "*", "allow",
				"read", "*", "allow",
			), env, rules("subagent", "*", "deny", "external_directory", "*", "allow"))},
			{ID: "compaction", Mode: model.Primary, Internal: true},
			{ID: "title", Mode: model.Primary, Rules: locked, Internal: true},
			{ID: "summary", Mode: model.Primary, Rules: locked, Internal: true},
		},
		Last: func([]*model.Rule) []*model.Rule { return last },
	}
}

// Unchecked returns the tools that raise no check, so that only hiding stops them.
func Unchecked() []string { return slices.Clone(uncheckedNames) }

var uncheckedNames = slices.Sorted(maps.Keys(callUnchecked))
