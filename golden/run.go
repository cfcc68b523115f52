package golden

import (
	"fmt"
	"slices"

	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/yamlfile"
)

// Run holds the start to a suite, and returns a result for each query and each
// agent that it asks. What cannot be settled fails, with a message. The error is
// for a setup that the program refuses, an empty suite and unknown agents.
func (s *Start) Run(suite Suite) ([]Result, error) {
	c := s.Config
	if err := refusal(c); err != nil {
		return nil, err
	}
	var problems yamlfile.Problems
	if len(suite.Queries) == 0 {
		problems = append(problems, yamlfile.Problem{File: suite.Name, Line: 1, Column: 1, Cause: "the suite has no queries, so it would check nothing"})
	}
	var results []Result
	asker := newAsker(c, 0)
	for _, q := range suite.Queries {
		agents := slices.DeleteFunc(Asked(c, q.Agent), func(a *model.Agent) bool { return slices.Contains(q.Except, a.ID) })
		switch {
		case len(agents) > 0:
		case s.Lenient:
			r := q.result(q.Agent)
			r.File, r.Message = suite.Name, fmt.Sprintf("there is no agent %q", q.Agent)
			results = append(results, r)
		default:
			problems = append(problems, yamlfile.Problem{File: suite.Name, Line: q.Line, Column: 1, Cause: noAgent(c, q.Agent)})
		}
		for _, a := range agents {
			r := asker.ask(a, q)
			r.File = suite.Name
			if r.against != nil {
				r.Counterexample = asker.search.Lifelike(a, *r.against).Shown
			}
			if !r.Passed && r.Message == "" && s.Setup != nil {
				r.Message = s.whyStricter(a, q, r.by)
			}
			results = append(results, r.Result)
		}
	}
	if problems != nil {
		return nil, problems
	}
	return results, nil
}

// Run is [Start.Run] for a config that permshift has made in memory.
func Run(c *model.Config, s Suite) ([]Result, error) { return (&Start{Config: c}).Run(s) }

// Asked returns the agents that a query's agent names. "*" is all but the internal ones.
func Asked(c *model.Config, id string) []*model.Agent {
	return slices.DeleteFunc(slices.Clone(c.Agents), func(a *model.Agent) bool {
		return id == "*" && a.Internal || id != "*" && a.ID != id
	})
}

func noAgent(c *model.Config, id string) string {
	if id == "*" {
		return "no agent is left for this query to ask"
	}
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
