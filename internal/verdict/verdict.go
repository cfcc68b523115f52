// Package verdict puts the result of a comparison into the words of a report.
package verdict

import (
	"cmp"
	"slices"
	"strings"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/oc1"
	"github.com/permshift/permshift/internal/oc2"
	"github.com/permshift/permshift/internal/setup"
)

// Pair is two configs for one start, before and after.
type Pair struct {
	// Setup names the start folder.
	Setup         *setup.Setup
	Before, After *model.Config
}

// Scope says which programs a verdict is about, and where they start.
func (p Pair) Scope() string {
	programs := "OpenCode " + oc1.Release + " against " + oc2.Release
	if p.Before.Version == model.V2 {
		programs = "OpenCode " + oc2.Release + " on both sides"
	}
	if cwd := p.cwd(); cwd != "" {
		return programs + ", started in " + cwd
	}
	return programs + ", started at the git root"
}

func (p Pair) cwd() string {
	if place := p.Before.Place; place.Dir != place.Root {
		return p.Setup.Name(place.Dir)
	}
	return ""
}

// Add adds a comparison's result to a report. The caller sets the verdict with Settle.
func (p Pair) Add(report *golden.Setup, r *compare.Result) {
	report.Scope = cmp.Or(report.Scope, p.Scope())
	for _, d := range r.Differences {
		report.Differences = append(report.Differences, p.Difference(d))
	}
	for _, c := range r.Changes {
		if !slices.ContainsFunc(report.OpenCodeChanges, func(have golden.Change) bool { return have.Code == c.Code }) {
			report.OpenCodeChanges = append(report.OpenCodeChanges, golden.Change{Code: c.Code, Direction: direction(c.Looser), Message: c.Message, Agents: c.Agents})
		}
	}
	for _, problem := range slices.Concat(p.Before.Opaque, p.After.Opaque) {
		f := Finding(problem, golden.SeverityWarning)
		f.Code = UndecidedCode
		// The same placeholder stands on both sides.
		if !slices.ContainsFunc(report.Findings, func(have golden.Finding) bool { return have.File == f.File && have.Message == f.Message }) {
			report.Findings = append(report.Findings, f)
		}
	}
	for _, why := range r.Undecided {
		Note(report, golden.Finding{Code: UndecidedCode, Severity: golden.SeverityWarning, Message: why, Fix: "simplify the patterns that hold many * and ?"})
	}
	if report.Checked == nil {
		report.Checked = &golden.Checked{}
	}
	report.Checked.Agents = max(report.Checked.Agents, r.Agents)
	report.Checked.Queries += r.Queries
}

// UndecidedCode is the code of every finding that keeps a verdict from being reached.
const UndecidedCode = "undecided"

// Settle sets a report's verdict from its findings and the differences that are
// not accepted, and puts the findings in order.
func Settle(report *golden.Setup) {
	differs := func(direction golden.Verdict) bool {
		return slices.ContainsFunc(report.Differences, func(d golden.Difference) bool { return d.Direction == direction && !d.Accepted })
	}
	switch {
	case slices.ContainsFunc(report.Findings, func(f golden.Finding) bool { return f.Severity == golden.SeverityError }):
		report.Verdict = golden.Error
	case differs(golden.Looser):
		report.Verdict = golden.Looser
	case slices.ContainsFunc(report.Findings, func(f golden.Finding) bool { return f.Code == UndecidedCode }):
		report.Verdict = golden.Undecided
	case differs(golden.Stricter):
		report.Verdict = golden.Stricter
	default:
		report.Verdict = golden.Equivalent
	}
	slices.SortStableFunc(report.Findings, func(a, b golden.Finding) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
}

// Note adds a finding, unless the report has it already.
func Note(report *golden.Setup, f golden.Finding) {
	if !slices.Contains(report.Findings, f) {
		report.Findings = append(report.Findings, f)
	}
}

// Finding reports a problem.
func Finding(p model.Problem, severity golden.Severity) golden.Finding {
	return golden.Finding{
		Code: p.Code, Severity: severity, File: p.Source.File, Line: p.Source.Line, Column: p.Source.Column, Message: p.Cause, Fix: p.Remedy,
	}
}

// Failed returns the report for a setup that could not be read at all.
func Failed(root string, err error) golden.Setup {
	return golden.Setup{Root: root, Verdict: golden.Error, Findings: []golden.Finding{{Code: "unreadable", Severity: golden.SeverityError, Message: err.Error()}}}
}

func direction(looser bool) golden.Verdict {
	if looser {
		return golden.Looser
	}
	return golden.Stricter
}

// Difference describes one difference, with its cause.
func (p Pair) Difference(d compare.Difference) golden.Difference {
	out := golden.Difference{Direction: direction(d.Looser), Agent: d.Agent, Cwd: p.cwd()}
	switch d.Kind {
	case compare.CallKind:
		out.Kind, out.Action, out.Resource = golden.KindCall, d.Call.Action, d.Shown
		out.Before, out.After = Outcome(d.Before), Outcome(d.After)
	case compare.AgentKind:
		out.Kind, out.Before, out.After = golden.KindAgent, presence(d.Agents[0], false), presence(d.Agents[1], false)
	case compare.ModeKind:
		out.Kind, out.Before, out.After = golden.KindMode, presence(d.Agents[0], true), presence(d.Agents[1], true)
	}
	c := p.cause(d)
	out.Code, out.Cause, out.Fix = c.code, c.text, c.fix
	return out
}

// Outcome describes how a call is decided.
func Outcome(o compare.Outcome) golden.Outcome {
	out := golden.Outcome{Effect: string(o.Effect), Source: model.Source{}.String()}
	if o.Rule != nil {
		out.Source = o.Rule.Source.String()
		if !o.Rule.Builtin() {
			out.Rule = o.Rule.String()
		}
	}
	return out
}

func presence(a *model.Agent, mode bool) golden.Outcome {
	switch {
	case a == nil:
		return golden.Outcome{Mode: "absent"}
	case mode && a.ModeSource.File != "":
		return golden.Outcome{Mode: a.Mode, Source: a.ModeSource.String()}
	}
	return golden.Outcome{Mode: a.Mode, Source: a.Source.String()}
}
