package recipes

import (
	"bytes"
	"slices"
	"strings"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/opencode/release"
	"github.com/permshift/permshift/internal/prove"
	"github.com/permshift/permshift/internal/setup"
)

// trial is the file with its sections in some places, and what comes of that.
type trial struct {
	layout
	data    []byte
	after   *model.Config
	results []golden.Result
	changes *compare.Result
	harm    harm
}

// harm counts what is wrong with a trial, the worst first.
type harm [5]int

const (
	// broken counts failed promises, and unproved the reasons to doubt the list of changes.
	broken = iota
	unproved
	// The rest count the user's rules that are overridden.
	deniesLifted
	asksLifted
	tightened
)

// try proves one layout, unless it gives the same text as known.
func (t *target) try(l layout, known *trial) (*trial, error) {
	data, after, err := t.with(t.add(t.file, t.root, t.sections, l))
	if err != nil || known != nil && bytes.Equal(data, known.data) {
		return known, err
	}
	tr := &trial{layout: l, data: data, after: after}
	if tr.results, err = t.prove(after); err != nil {
		return nil, err
	}
	for _, r := range tr.results {
		if !r.Passed {
			tr.harm[broken]++
		}
	}
	if known != nil && tr.harm[broken] > known.harm[broken] {
		return tr, nil
	}

	tr.changes = compare.Configs(t.base, after, compare.Options{Queries: golden.Calls()})
	tr.changes.Differences = slices.DeleteFunc(tr.changes.Differences, func(d compare.Difference) bool {
		if d.Kind != compare.CallKind || d.Agents[0] == nil {
			return false
		}
		// A new agent takes nothing away from anyone.
		return d.Agents[0].Internal || !d.Looser && t.before.Agent(d.Agent) == nil
	})
	tr.harm[unproved] = len(tr.changes.Undecided)
	seen := [len(harm{})]map[*model.Rule]bool{deniesLifted: {}, asksLifted: {}, tightened: {}}
	for _, d := range tr.changes.Differences {
		kind := tightened
		if d.Looser && d.Before.Effect == deny {
			kind = deniesLifted
		} else if d.Looser {
			kind = asksLifted
		}
		if rule := d.Before.Rule; rule != nil && !rule.Builtin() && (d.Looser || !t.draft.overriding) {
			seen[kind][rule] = true
			tr.harm[kind] = len(seen[kind])
		}
	}
	return tr, nil
}

// parse returns the queries that bear on this file. In an agent's own file, all are about that agent.
func (t *target) parse(queries []query) (golden.Suite, error) {
	var b strings.Builder
	for _, q := range queries {
		if t.file.IsAgent() {
			q.agent = t.agentID()
		} else if q.agent == "build" && t.before.Agent(q.agent) == nil {
			continue
		}
		b.WriteString(q.String())
	}
	if b.Len() == 0 {
		return golden.Suite{}, nil
	}
	return golden.ParseSuite(t.Name, []byte("queries:\n"+b.String()))
}

func (t *target) prove(after *model.Config) ([]golden.Result, error) {
	promises, err := t.parse(t.draft.promises)
	if err != nil {
		return nil, err
	}
	// A folder inside the project is open without any rule.
	promises.Queries = slices.DeleteFunc(promises.Queries, func(q golden.Query) bool {
		return q.Action == compare.Gate && setup.Within(after.Place.Root, setup.Resolve(after.Place.Home, "/", q.Resource))
	})
	results, err := golden.Run(after, promises)
	if err != nil {
		return nil, err
	}
	sealed, err := t.parse(t.draft.sealed)
	if err != nil {
		return nil, err
	}
	for _, q := range sealed.Queries {
		for _, a := range golden.Asked(after, q.Agent) {
			results = append(results, t.seal(after, a, q))
		}
	}
	for i := range results {
		results[i].File, results[i].Line = "", 0
	}
	return results, nil
}

// seal proves that of some calls, no rule of the user's lets one through.
func (t *target) seal(c *model.Config, a *model.Agent, q golden.Query) golden.Result {
	r := golden.Result{Agent: a.ID, Action: q.Action, Resource: q.Resource, Every: true, Expect: string(deny)}
	cases, decided := compare.Every(c, a, q.Action, q.Resource)
	for _, k := range cases {
		if k.Effect != deny && k.Own != nil && !k.Own.Builtin() && !t.owns(k.Own) && k.Call.Resource != compare.UncheckedLine {
			r.Got, r.Counterexample = golden.OutcomeOf(compare.Outcome{Effect: k.Effect, Rule: k.Own}), k.Shown
			return r
		}
	}
	if r.Passed = decided; !decided {
		r.Message = "the rules are too intricate to settle this within the work budget"
	}
	return r
}

// owns reports whether the recipe has a rule that says the same.
func (t *target) owns(rule *model.Rule) bool {
	typed := rules(rule.Effect, rule.Key, rule.Pattern)[0]
	return slices.ContainsFunc(t.sections, func(s section) bool { return slices.Contains(s.spelt(t.version, t.draft.policy), typed) })
}

func (t *target) report(tr *trial) golden.Setup {
	report := golden.Setup{Root: t.setup.Label(), Results: tr.results, Blocked: tr.harm[broken]+tr.harm[unproved] > 0}
	if t.base != t.before {
		id := t.draft.agent.id
		added := compare.Difference{Kind: compare.AgentKind, Looser: true, Agent: id, Agents: [2]*model.Agent{nil, tr.after.Agent(id)}}
		tr.changes.Differences = slices.Insert(tr.changes.Differences, 0, added)
	}
	(&prove.Proof{Setup: t.setup, Before: t.base, After: tr.after, Result: *tr.changes}).AddTo(&report)
	report.Scope = t.scope()

	// The user has only the old text to look at.
	for i := range report.Differences {
		t.relocate(&report.Differences[i].Before, t.base)
	}
	for i := range report.Results {
		if r := &report.Results[i]; !r.Passed {
			t.relocate(&r.Got, tr.after)
		}
	}

	status := golden.Migrated
	if report.Blocked || bytes.Equal(tr.data, t.file.Data) {
		status = golden.Unchanged
	}
	report.Files = []golden.File{{Path: t.file.Name, Status: status}}
	if t.draft.global != "" && t.file.Scope != setup.Global {
		prove.Note(&report, golden.Finding{
			Code: "not-global", Severity: golden.SeverityWarning, File: t.file.Name, Message: t.draft.global, Fix: "add it to " + t.Paths[0],
		})
	}
	prove.Settle(&report)
	return report
}

// relocate points an outcome of the config c at the same rule in the file as it is now.
func (t *target) relocate(o *golden.Outcome, c *model.Config) {
	inFile := func(c *model.Config) []*model.Rule {
		all := slices.Clone(c.Policies)
		for _, a := range c.Agents {
			all = append(all, a.Rules...)
		}
		return slices.DeleteFunc(all, func(r *model.Rule) bool { return r.Source.Path != t.file.Path })
	}
	if c == t.before || !strings.HasPrefix(o.Source, t.file.Name+":") {
		return
	}
	now := inFile(c)
	i := slices.IndexFunc(now, func(r *model.Rule) bool { return r.Source.String() == o.Source && r.String() == o.Rule })
	if i < 0 {
		return
	}
	o.Source = "the recipe"
	for _, r := range inFile(t.before) {
		if r.Agent == now[i].Agent && r.String() == o.Rule {
			o.Source = r.Source.String()
		}
	}
}

func (t *target) scope() string {
	number := release.V2.Number
	if t.version == model.V1 {
		number = release.V1.Number
	}
	where := "at the git root"
	switch p := t.setup.Place; {
	case t.setup.Form != setup.ProjectFolder:
		where = "in an empty project"
	case p.Dir != p.Root:
		where = "in " + t.setup.Name(p.Dir)
	}
	return "OpenCode " + number + ", started " + where
}
