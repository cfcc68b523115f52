package verify

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	v2 "github.com/permshift/permshift/internal/opencode/v2"
	"github.com/permshift/permshift/internal/prove"
	"github.com/permshift/permshift/internal/yamlfile"
	"github.com/permshift/permshift/permission"
)

// Record returns a suite, in YAML, that the setup at path passes today: a claim
// or an example for each of its rules, and the built-in golden queries.
func Record(path string, o TestOptions) ([]byte, error) {
	out, config := readOne(path, o)
	if config == nil {
		return nil, errors.New(out.report.Findings[0].Message)
	}
	var errs []error
	for _, p := range slices.Concat(config.Errors, config.Opaque) {
		errs = append(errs, fmt.Errorf("%s: %s", p.Source, strings.TrimSuffix(p.Cause+"; "+p.Remedy, "; ")))
	}
	agents := golden.Asked(config, "*")
	if len(agents) == 0 && errs == nil {
		errs = append(errs, errors.New("every agent is disabled, so there is nothing to record"))
	}
	if errs != nil {
		return nil, errors.Join(errs...)
	}

	facts := make([][]fact, len(agents))
	holders := map[fact]int{}
	for i, a := range agents {
		facts[i] = factsOf(config, a)
		for _, f := range facts[i] {
			holders[f]++
		}
	}
	var b bytes.Buffer
	fmt.Fprintf(&b, "# The decisions of %s.\n# Keep the queries that must go on holding, and delete the rest.\nversion: 1\nqueries:", strings.Split(out.report.Scope, ",")[0])
	section := func(title, agent string, facts []fact, keep func(fact) bool) {
		if facts = slices.DeleteFunc(slices.Clone(facts), func(f fact) bool { return !keep(f) }); len(facts) > 0 {
			fmt.Fprintf(&b, "\n  # %s\n", title)
		}
		for _, f := range facts {
			fmt.Fprintf(&b, "  - { agent: %s, %s, expect: %s }\n", yamlfile.Quote(agent), f.call(), f.effect)
		}
	}
	section("Every agent", "*", facts[0], func(f fact) bool { return holders[f] == len(agents) })
	for i, a := range agents {
		if a.ID == "*" || !utf8.ValidString(a.ID) || strings.TrimSpace(a.ID) == "" {
			continue // a suite has no way to name it
		}
		section(yamlfile.Quote(a.ID), a.ID, facts[i], func(f fact) bool {
			// What the first agent may do too is not worth a line for each of the others.
			return holders[f] < len(agents) && (i == 0 || f.effect != permission.Allow || !slices.Contains(facts[0], f))
		})
	}
	return b.Bytes(), nil
}

// fact is a query that holds for an agent.
type fact struct {
	action, resource string
	every            bool
	effect           permission.Effect
}

func hasKey(action string) bool { return slices.Contains(compare.Actions(), action) }

func (f fact) call() string {
	call := "tool: " + yamlfile.Quote(f.action)
	if hasKey(f.action) {
		call = f.action + ": " + yamlfile.Quote(f.resource)
	}
	if f.every {
		return "every: { " + call + " }"
	}
	return call
}

// recorder gathers the facts about one agent.
type recorder struct {
	config *model.Config
	agent  *model.Agent
	facts  []fact
}

func factsOf(c *model.Config, a *model.Agent) []fact {
	r := &recorder{config: c, agent: a}
	for _, action := range append(compare.Actions(), "*") {
		r.claim(action, "*")
	}
	for _, rule := range slices.Concat(a.Rules, c.Policies) {
		if !rule.Builtin() {
			r.rule(rule)
		}
	}
	for _, call := range golden.Calls() {
		r.example(call.Action, call.Resource)
	}
	return r.facts
}

// rule records that a rule decides all that it matches, or else one call that it does decide.
func (r *recorder) rule(rule *model.Rule) {
	action, pattern := v2.Rename(rule.Action), rule.Pattern
	if action == "tool.use" {
		action, pattern, _ = strings.Cut(pattern, ":")
	} else if slices.Contains(r.config.Policies, rule) {
		return
	}
	switch {
	case !hasKey(action) && glob.IsLiteral(action):
		if !compare.IsBuiltinName(action) {
			r.example(action, "*")
		}
	case !hasKey(action):
		r.claim(action, "*")
	case glob.IsCatchAll(pattern) || r.claim(action, pattern):
	default:
		cases, _ := compare.Every(r.config, r.agent, action, pattern) // any example will do
		// The prover's absolute paths may hold this machine's folders.
		if i := slices.IndexFunc(cases, func(k compare.Case) bool { return k.Rule == rule && (action == "shell" || !prove.Rooted(k.Shown)) }); i >= 0 {
			r.example(action, cases[i].Shown)
		}
	}
}

// known reports whether a query cannot be written down, or adds nothing to the facts.
func (r *recorder) known(q fact) bool {
	return strings.TrimSpace(q.resource) == "" || strings.TrimSpace(q.action) == "" || !utf8.ValidString(q.action+q.resource) ||
		slices.ContainsFunc(r.facts, func(f fact) bool {
			whole := f.every && f.resource == "*" && (f.action == q.action || f.action == "*" && !hasKey(q.action))
			return whole || f.action == q.action && f.resource == q.resource
		})
}

// claim records the one effect of all calls that match, if they have but one.
func (r *recorder) claim(action, pattern string) bool {
	f := fact{action: action, resource: pattern, every: true}
	if r.known(f) {
		return true
	}
	q := golden.Query{Action: action, Resource: pattern, Every: true, Expect: permission.Deny}
	result := golden.Ask(r.config, r.agent, q)
	if !result.Passed && result.Got.Effect != "" {
		q.Expect = permission.Effect(result.Got.Effect)
		result = golden.Ask(r.config, r.agent, q)
	}
	if f.effect = q.Expect; result.Passed {
		r.facts = append(r.facts, f)
	}
	return result.Passed
}

func (r *recorder) example(action, resource string) {
	f := fact{action: action, resource: resource}
	if r.known(f) {
		return
	}
	if f.effect = permission.Effect(golden.Ask(r.config, r.agent, golden.Query{Action: action, Resource: resource}).Got.Effect); f.effect != "" {
		r.facts = append(r.facts, f)
	}
}
