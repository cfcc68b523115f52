package oc1

import (
	"slices"

	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/permission"
)

// Release is the version of OpenCode that this package models.
const Release = "1.19.5"

// Builtins returns OpenCode 1's own rules and agents. Agents may enter the
// folders in open, those of skills and references, without asking.
func Builtins(p model.Place, open []string) model.Builtins {
	rules := func(triples ...string) []*model.Rule { return model.BuiltinRules(model.V1, triples...) }
	output := p.Data + "/tool-output/*"
	gate := []string{
		"external_directory", "*", "ask",
		"external_directory", output, "allow",
		"external_directory", p.Temp + "/*", "allow",
	}
	for i, dir := range open {
		if !slices.Contains(open[:i], dir) {
			gate = append(gate, "external_directory", dir+"/*", "allow")
		}
	}
	outside := rules(gate...)
	locked, last := rules("*", "*", "deny"), rules("external_directory", output, "allow")

	return model.Builtins{
		Defaults: slices.Concat(rules("*", "*", "allow", "doom_loop", "*", "ask"), outside, rules(
			"question", "*", "deny",
			"plan_enter", "*", "deny",
			"plan_exit", "*", "deny",
			"read", "*", "allow",
			"read", "*.env", "ask",
			"read", "*.env.*", "ask",
			"read", "*.env.example", "allow",
		)),
		Agents: []model.Agent{
			{ID: "build", Mode: model.Primary, Rules: rules("question", "*", "allow", "plan_enter", "*", "allow")},
			{ID: "plan", Mode: model.Primary, Rules: rules(
				"question", "*", "allow",
				"plan_exit", "*", "allow",
				"task", "general", "deny",
				"external_directory", p.Data+"/plans/*", "allow",
				"edit", "*", "deny",
				"edit", ".opencode/plans/*.md", "allow",
				"edit", FileResource(p, p.Data+"/plans/*.md"), "allow",
			)},
			{ID: "general", Mode: model.Subagent, Rules: rules("todowrite", "*", "deny")},
			{ID: "explore", Mode: model.Subagent, Rules: slices.Concat(locked, rules(
				"grep", "*", "allow",
				"glob", "*", "allow",
				"list", "*", "allow",
				"bash", "*", "allow",
				"webfetch", "*", "allow",
				"websearch", "*", "allow",
				"read", "*", "allow",
			), outside)},
			{ID: "compaction", Mode: model.Primary, Rules: locked, Internal: true},
			{ID: "title", Mode: model.Primary, Rules: locked, Internal: true},
			{ID: "summary", Mode: model.Primary, Rules: locked, Internal: true},
		},
		Last: func(rules []*model.Rule) []*model.Rule {
			denied := permission.Rule{Action: "external_directory", Resource: output, Effect: permission.Deny}
			if slices.ContainsFunc(rules, func(r *model.Rule) bool { return r.Rule == denied }) {
				return nil
			}
			return last
		},
	}
}

// Name returns OpenCode 1's name for the action that OpenCode 2 calls action.
func Name(action string) string {
	switch action {
	case "shell":
		return "bash"
	case "subagent":
		return "task"
	case "opencode_read_mcp_resource", "opencode_list_mcp_resources":
		return "read"
	}
	return action
}
