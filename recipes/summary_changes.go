package recipes

import (
	"slices"
	"strings"

	"github.com/permshift/permshift/golden"
)

// The headings for the calls that change.
const (
	undenied = "No longer denied:"
	unasked  = "Now runs without asking:"
	asked    = "Now asks:"
	denied   = "Now denied:"
)

// change is an example for the calls that differ for one reason.
type change struct {
	heading, reason, call, was string
	agents                     []string
}

// changes lists what gets looser, rule by rule. Of what gets stricter, a recipe's
// purpose says enough, but where it overrides an allow of the user's.
func (p *page) changes() {
	var purposes [][]string
	for _, d := range p.summary.drafts {
		if !d.single {
			purposes = append(purposes, []string{d.name + ": " + d.purpose})
		}
	}
	p.list("What that does:", purposes)

	var changes []*change
	for _, d := range p.Report.Differences {
		c := p.change(d)
		if c == nil {
			continue
		}
		i := slices.IndexFunc(changes, func(o *change) bool { return o.heading == c.heading && o.reason == c.reason })
		if i < 0 {
			i, changes = len(changes), append(changes, c)
		}
		changes[i].agents = appendNew(changes[i].agents, d.Agent)
	}
	for _, heading := range []string{undenied, unasked, asked, denied} {
		var entries [][]string
		for _, c := range changes {
			if c.heading == heading {
				entries = append(entries, appendNew([]string{c.call + agentsText(c.agents)}, c.was))
			}
		}
		if heading == undenied || heading == unasked {
			p.listAll(heading, entries)
		} else {
			p.list(heading, entries)
		}
	}
	if len(p.Report.Differences) == 0 {
		p.lines = append(p.lines, "", "No call is decided differently: other rules gave the same answers.")
	}
}

// change returns how a difference is shown, or nil if it is not.
func (p *page) change(d golden.Difference) *change {
	c := &change{heading: asked, reason: d.After.Rule, call: callText(d.Action, d.Resource)}
	if d.After.Effect == string(deny) {
		c.heading = denied
	}
	was := strings.TrimSpace(locate(p.summary.folder, d.Before.Source) + "  " + d.Before.Rule)
	switch {
	case d.Kind != golden.KindCall:
		return nil
	case liftsADeny(d):
		c.heading, c.reason, c.was = undenied, d.After.Rule+was, "was denied by "+was
	case d.Direction == golden.Looser:
		c.heading = unasked
	case p.Verbose:
	case p.isRule():
		c.reason = d.Action
	case d.Before.Rule == "" || strings.Contains(d.Before.Rule, ` "*" `) || d.Before.Effect == string(ask) || p.isNewAgent(d.Agent):
		return nil
	default:
		c.reason, c.was = was, "overrides "+was
	}
	return c
}

func (p *page) isNewAgent(id string) bool {
	return slices.ContainsFunc(p.Report.Differences, func(d golden.Difference) bool { return d.Kind == golden.KindAgent && d.Agent == id })
}
