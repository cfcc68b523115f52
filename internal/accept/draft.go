package accept

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/internal/yamlfile"
)

// draft is an entry that would accept a difference.
type draft struct {
	subject
	direction golden.Verdict
	// shared is set if no agent's own rule is behind the difference.
	shared bool
	// Finding the narrowest pattern takes proofs, so it waits until the draft is asked for.
	difference compare.Difference
	place      model.Place
}

func (l *List) propose(out *golden.Difference, d compare.Difference, p model.Place) {
	shared := d.Kind == compare.CallKind
	for _, r := range []*model.Rule{d.Before.Own, d.After.Own} {
		shared = shared && (r == nil || r.Agent == "")
	}
	s := subject{agent: out.Agent, action: out.Action, tool: isTool(out), before: state(out.Before), after: state(out.After)}
	l.drafts = append(l.drafts, draft{s, out.Direction, shared, d, p})
}

// narrowest fills in the narrowest patterns, of those that the two rules offer, that cover the difference.
func (l *List) narrowest(dr draft) subject {
	s, d := dr.subject, dr.difference
	if d.Kind != compare.CallKind {
		return s
	}
	rules := slices.DeleteFunc([]*model.Rule{d.After.Own, d.Before.Own}, func(r *model.Rule) bool { return r == nil })
	if s.tool {
		s.action, s.resource = "*", "*"
		for _, r := range rules {
			pattern := r.Action
			if pattern == "tool.use" {
				pattern, _, _ = strings.Cut(r.Resource, ":")
			}
			if glob.Match(pattern, d.Call.Action) && glob.Match(s.action, pattern) {
				s.action = pattern
			}
		}
		return s
	}
	var candidates []string
	if len(d.Spans) == 0 {
		candidates = append(candidates, setup.Tilde(dr.place.Home, spelt(d, dr.place)))
	}
	for _, r := range rules {
		pattern := strings.TrimPrefix(r.Pattern, d.Call.Action+":") // a policy
		if r.Builtin() {
			pattern = setup.Tilde(dr.place.Home, pattern)
		}
		candidates = append(candidates, pattern)
	}
	s.resource = "*"
	for _, pattern := range candidates {
		if _, all := l.covers(d, dr.place, subject{resource: pattern}.resources(d, dr.place)); all && pattern != "" && glob.Match(s.resource, pattern) {
			s.resource = pattern
		}
	}
	return s
}

// fewAgents is how many agents get a line each, where one rule is behind a difference for all of them.
const fewAgents = 3

func (l *List) subjects(direction golden.Verdict) []subject {
	var order []subject
	agents := map[subject][]string{}
	for _, dr := range l.drafts {
		if dr.direction != direction {
			continue
		}
		s := l.narrowest(dr)
		if dr.shared {
			s.agent = "*"
		}
		if agents[s] == nil {
			order = append(order, s)
		}
		if !slices.Contains(agents[s], dr.agent) {
			agents[s] = append(agents[s], dr.agent)
		}
	}
	var subjects []subject
	for _, s := range order {
		ids := agents[s]
		if len(ids) > fewAgents {
			ids = []string{"*"}
		}
		for _, s.agent = range ids {
			subjects = append(subjects, s)
		}
	}
	// The entry for all calls makes the others idle, some of which name this machine's folders.
	all := slices.Clone(subjects)
	return slices.DeleteFunc(subjects, func(s subject) bool {
		wide := s
		wide.resource = "*"
		return s != wide && slices.Contains(all, wide)
	})
}

// Draft writes the entries that would accept the remaining differences in one direction.
func (l *List) Draft(w io.Writer, direction golden.Verdict) error {
	for _, s := range l.subjects(direction) {
		call := ""
		if s.tool {
			call = " tool: " + yamlfile.Quote(s.action) + ","
		} else if s.action != "" {
			call = " action: " + yamlfile.Quote(s.action) + ", resource: " + yamlfile.Quote(s.resource) + ","
		}
		if _, err := fmt.Fprintf(w, "  - { agent: %s,%s before: %s, after: %s, reason: \"\" }\n", yamlfile.Quote(s.agent), call, s.before, s.after); err != nil {
			return err
		}
	}
	return nil
}
