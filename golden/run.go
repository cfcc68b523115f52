package golden

import (
	"fmt"
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/yamlfile"
	"github.com/permshift/permshift/permission"
)

// Run is [Start.Run] for a config that permshift has made in memory.
func Run(c *model.Config, s Suite) ([]Result, error) {
	if err := refusal(c); err != nil {
		return nil, err
	}
	var problems yamlfile.Problems
	if len(s.Queries) == 0 {
		problems = append(problems, yamlfile.Problem{File: s.Name, Line: 1, Column: 1, Cause: "the suite has no queries, so it would check nothing"})
	}
	var results []Result
	for _, q := range s.Queries {
		agents := Asked(c, q.Agent)
		if len(agents) == 0 {
			problems = append(problems, yamlfile.Problem{File: s.Name, Line: q.Line, Column: 1, Cause: noAgent(c, q.Agent)})
		}
		for _, a := range agents {
			r := Ask(c, a, q)
			r.File = s.Name
			results = append(results, r)
		}
	}
	if problems != nil {
		return nil, problems
	}
	return results, nil
}

// Asked returns the agents that a query's agent names. "*" is all but the internal ones.
func Asked(c *model.Config, id string) []*model.Agent {
	return slices.DeleteFunc(slices.Clone(c.Agents), func(a *model.Agent) bool {
		return id == "*" && a.Internal || id != "*" && a.ID != id
	})
}

func noAgent(c *model.Config, id string) string {
	cause := fmt.Sprintf("OpenCode %d has no agent %q here", c.Version, id)
	if i := slices.IndexFunc(c.Ignored, func(p model.Problem) bool { return p.Agent == id }); i >= 0 {
		return fmt.Sprintf("%s: %s (%s)", cause, c.Ignored[i].Cause, c.Ignored[i].Source)
	}
	var ids []string
	for _, a := range Asked(c, "*") {
		ids = append(ids, a.ID)
	}
	if ids == nil {
		return cause
	}
	return cause + "; " + yamlfile.Suggest(id, ids)
}

// Ask puts one query to one agent.
func Ask(c *model.Config, a *model.Agent, q Query) Result {
	expected := append([]permission.Effect{q.Expect}, q.Or...)
	words := make([]string, len(expected))
	for i, e := range expected {
		words[i] = string(e)
	}
	r := Result{Line: q.Line, Agent: a.ID, Action: q.Action, Resource: q.Resource, Every: q.Every, Expect: strings.Join(words, " or ")}
	switch {
	case len(c.Opaque) > 0:
		r.Message = fmt.Sprintf("%s: %s", c.Opaque[0].Source, c.Opaque[0].Cause)
	case q.Every:
		claim(&r, c, a, expected)
	default:
		settle(&r, compare.Decide(c, a, compare.Absolute(c.Place, model.Call{Action: q.Action, Resource: q.Resource})), expected)
	}
	return r
}

// settle holds one decision to what is expected.
func settle(r *Result, d compare.Decision, expected []permission.Effect) {
	if r.Message = d.Raised.Unknown; r.Message != "" {
		return
	}
	r.Got, r.Passed = OutcomeOf(d.Outcome), slices.Contains(expected, d.Effect)
	if r.Action == "shell" && len(d.Steps) == 0 && d.Effect == permission.Allow && !r.Passed {
		r.Got, r.Message = OutcomeOf(compare.Outcome{Effect: d.Effect}), "this line raises no check, so only hiding the tool would stop it"
	}
}

// byLine answers a shell claim whose pattern does not stand for commands that
// the rules get to see, such as "curl * | sh" or "export *". The prover would
// find the rule that matches that text, though OpenCode never asks about it.
func byLine(r *Result, c *model.Config, a *model.Agent, expected []permission.Effect) (answered bool) {
	line := strings.NewReplacer("*", "x", "?", "x").Replace(r.Resource)
	d := compare.Decide(c, a, model.Call{Action: "shell", Resource: line})
	if d.Hidden || d.Raised.Unknown != "" || d.Raised.Refused != "" ||
		slices.ContainsFunc(d.Steps, func(s compare.Step) bool { return s.Resource == strings.TrimSpace(line) }) {
		return false
	}
	commands := 0
	for _, s := range d.Steps {
		if s.Action != compare.Gate {
			commands++
		}
	}
	switch {
	case !slices.Contains(expected, d.Effect):
		settle(r, d, expected)
		r.Counterexample = line
	case line == r.Resource:
		settle(r, d, expected)
	case commands > 1:
		r.Message = "OpenCode splits such a line and checks each command on its own; make a claim about each"
	default:
		return false
	}
	return true
}

func claim(r *Result, c *model.Config, a *model.Agent, expected []permission.Effect) {
	if r.Action == "shell" && byLine(r, c, a, expected) {
		return
	}
	cases, decided := compare.Every(c, a, r.Action, r.Resource)
	tools := !glob.IsLiteral(r.Action)
	if tools {
		cases = slices.DeleteFunc(cases, func(k compare.Case) bool { return compare.IsBuiltinName(k.Call.Action) })
	}
	switch i := slices.IndexFunc(cases, func(k compare.Case) bool { return !slices.Contains(expected, k.Effect) }); {
	case i >= 0:
		r.Got, r.Counterexample = OutcomeOf(cases[i].Outcome), cases[i].Shown
		if tools {
			r.Counterexample = cases[i].Call.Action
		} else if cases[i].Call.Resource == compare.UncheckedLine {
			settle(r, compare.Decide(c, a, cases[i].Call), expected)
		}
	case !decided:
		r.Message = "the rules are too intricate to settle this within the work budget"
	case len(cases) == 0:
		r.Message = "the pattern matches no call" + patternHints[r.Action]
	default:
		r.Got, r.Passed = OutcomeOf(cases[0].Outcome), true
	}
}

const pathHint = "; spell a path in the project from the start folder, without ./, and one outside it from ~ or /"

var patternHints = map[string]string{
	"read": pathHint, "edit": pathHint,
	compare.Gate:    "; name a folder outside the project from ~ or /, and end it with /*",
	compare.ReadMCP: "; write SERVER:URI",
	compare.ListMCP: "; write a server's name",
}

// OutcomeOf describes how a call is decided.
func OutcomeOf(o compare.Outcome) Outcome {
	out := Outcome{Effect: string(o.Effect), Source: model.Source{}.String()}
	if o.Rule != nil {
		out.Source = o.Rule.Source.String()
		if !o.Rule.Builtin() {
			out.Rule = o.Rule.String()
		}
	}
	return out
}
