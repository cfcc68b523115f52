package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/accept"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/internal/verdict"
)

// comparison gathers one report from the comparisons at each start.
type comparison struct {
	outcome
	options Options
	old     *setup.Setup
	// oldName returns what the report calls a file of the old side.
	oldName func(model.Source) string

	suite    golden.Suite
	accepted *accept.List
	// scopes has the scope of each start that was compared.
	scopes []string
	// shown holds the differences of earlier starts, without their examples.
	shown map[golden.Difference]bool
}

func newComparison(old, now *setup.Setup, o Options) *comparison {
	c := &comparison{
		outcome: newOutcome(now), options: o, old: old, accepted: &accept.List{}, shown: map[golden.Difference]bool{},
		oldName: func(s model.Source) string { return s.File },
	}
	c.fail("usage", checkVersion(o.Before))
	if o.Suite != "" {
		var err error
		c.suite, err = readSuite(o.Suite)
		c.fail("bad-suite", err)
	}
	if o.Accept != "" {
		data, err := readFile(o.Accept)
		if err == nil {
			err = c.accepted.Parse(o.Accept, data)
		}
		c.fail("bad-accept-file", err)
	}
	return c
}

// starts returns the folder asked for, then those below it that hold config on either side.
func (c *comparison) starts() []string {
	first := c.setup.Place.Dir
	starts := []string{first}
	for _, dir := range slices.Concat(c.old.Starts, c.setup.Starts) {
		if c.options.Cwd == "" && setup.Within(first, dir) {
			starts = append(starts, dir)
		}
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

// renamed returns problems of the old side under the names that the report has for its files.
func (c *comparison) renamed(problems []model.Problem) []model.Problem {
	problems = slices.Clone(problems)
	for i, p := range problems {
		problems[i].Source.File = c.oldName(p.Source)
	}
	return problems
}

// compare adds what differs at one start.
func (c *comparison) compare(before, after *model.Config) {
	c.note(golden.SeverityError, c.renamed(before.Errors)...)
	if len(before.Errors) == 0 || c.old != c.setup {
		c.note(golden.SeverityError, slices.Concat(after.Errors, brokenJSON(c.setup, after))...)
	}
	if c.failing() {
		return
	}
	if len(c.scopes) == 0 && c.options.Suite != "" {
		c.hold(after, c.suite)
	}

	result := compare.Configs(before, after, compare.Options{
		Exact: c.options.Exact, V2Defaults: c.options.V2Defaults, Queries: verdict.Queries(), Tools: c.accepted.Actions(),
	})
	differences := telling(result.Differences, len(before.Opaque)+len(after.Opaque) > 0)
	result.Differences, before.Opaque = nil, c.renamed(before.Opaque)
	pair := verdict.Pair{Setup: c.setup, Before: before, After: after}
	pair.Add(&c.report, result)
	c.scopes = append(c.scopes, pair.Scope())

	var keys []golden.Difference
	for _, d := range differences {
		out := pair.Difference(d)
		// No migration can repair this, so it must not fail the commit that holds one.
		if r := pair.RootPattern(d); r != nil && c.old != c.setup && after.Place.Dir != c.setup.Place.Dir {
			c.note(golden.SeverityWarning, model.Problem{
				Source: model.Source{File: r.Source.File}, Code: "root-pattern",
				Cause:  fmt.Sprintf("started in %s, OpenCode 2 matches %s from there, not from the git root", out.Cwd, r),
				Remedy: "start OpenCode at the git root; --cwd " + out.Cwd + " counts the calls that this changes",
			})
			continue
		}
		c.renameSource(&out, d)
		c.accepted.Judge(&out, d, after.Place)
		key := out
		key.Cwd, key.Resource = "", ""
		if keys = append(keys, key); !c.shown[key] {
			c.report.Differences = append(c.report.Differences, out)
		}
	}
	for _, key := range keys {
		c.shown[key] = true
	}
	c.ignored(before, after)
	c.placeholders(after)
}

// telling returns the differences with those of the internal agents last, so that
// a cut list of agents still has the user's own. Where placeholders leave the verdict
// undecided, it drops the differences that have one for an effect, and so no direction.
func telling(differences []compare.Difference, opaque bool) []compare.Difference {
	var own, internal []compare.Difference
	for _, d := range differences {
		switch {
		case opaque && d.Kind == compare.CallKind && (!d.Before.Effect.Valid() || !d.After.Effect.Valid()):
		case d.Agents[1] != nil && d.Agents[1].Internal:
			internal = append(internal, d)
		default:
			own = append(own, d)
		}
	}
	return append(own, internal...)
}

func (c *comparison) renameSource(out *golden.Difference, d compare.Difference) {
	var sources []model.Source
	if d.Before.Rule != nil {
		sources = append(sources, d.Before.Rule.Source)
	} else if a := d.Agents[0]; a != nil {
		sources = append(sources, a.Source, a.ModeSource)
	}
	for _, s := range sources {
		if s.File != "" && s.String() == out.Before.Source {
			s.File = c.oldName(s)
			out.Before.Source = s.String()
			return
		}
	}
}

// ignored reports what the programs leave out without a word, unless a difference has said it.
func (c *comparison) ignored(before, after *model.Config) {
	for _, p := range after.Ignored {
		old := slices.ContainsFunc(before.Ignored, func(o model.Problem) bool { return o.Source.Path == p.Source.Path && o.Cause == p.Cause })
		switch {
		case old && c.old != c.setup:
			c.note(golden.SeverityAdvice, p)
		case !slices.ContainsFunc(c.report.Differences, func(d golden.Difference) bool { return strings.HasSuffix(d.Cause, p.Cause) }):
			c.note(golden.SeverityWarning, p)
		}
	}
	if before.Version == model.V1 {
		c.note(golden.SeverityWarning, c.renamed(before.Ignored)...)
	}
}

func (c *comparison) finish() golden.Setup {
	if c.failing() {
		return c.failure()
	}
	c.copies()
	for _, e := range c.accepted.Unused() {
		c.report.Findings = append(c.report.Findings, golden.Finding{
			Code: "stale-accept", Severity: golden.SeverityAdvice, File: nameIn(c.setup, c.options.Accept), Line: e.Line,
			Message: "this entry matches no difference", Fix: "remove it once its change is merged, so that it cannot let the same change through again",
		})
	}
	c.report.Scope = c.scope()
	verdict.Settle(&c.report)
	if c.options.Draft != nil {
		c.fail("unwritable", c.accepted.Draft(c.options.Draft, c.report.Verdict))
		verdict.Settle(&c.report)
	}
	return c.report
}

// scope joins the scopes of all starts, which need not compare the same programs.
func (c *comparison) scope() string {
	const started = ", started "
	var order []string
	places := map[string][]string{}
	for _, scope := range c.scopes {
		programs, place, _ := strings.Cut(scope, started)
		if places[programs] == nil {
			order = append(order, programs)
		}
		places[programs] = append(places[programs], place)
	}
	for i, programs := range order {
		order[i] = programs + started + listed(places[programs])
	}
	return strings.Join(order, "; ")
}

func listed(places []string) string {
	const most = 3
	if more := len(places) - most; more > 1 {
		return fmt.Sprintf("%s and in %d more folders", strings.Join(places[:most], ", "), more)
	}
	return strings.Join(places, " and ")
}
