package convert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/prove"
	"github.com/permshift/permshift/internal/setup"
)

// result gathers the edits and the report.
func (p *planner) result() *Result {
	if prove.Settle(&p.report); p.report.Verdict == golden.Error {
		p.report.Findings = slices.DeleteFunc(p.report.Findings, func(f golden.Finding) bool { return f.Severity != golden.SeverityError })
		return newResult(p.setup, p.report, nil)
	}
	edits := p.gatherEdits()

	excused := true
	for _, st := range p.starts {
		// With nothing to write, there is no "before" but the files as they are.
		if len(edits) == 0 && p.only == nil {
			st.before = st.proof.After
			st.proof.Before, st.proof.Result = st.before, compare.Result{Agents: len(st.before.Agents)}
		}
		excused = p.addProof(st) && excused
	}
	p.noteOutcome(len(edits) > 0)
	prove.Settle(&p.report)
	undecided := slices.ContainsFunc(p.report.Findings, func(f golden.Finding) bool { return f.Code == prove.UndecidedCode })
	if p.report.Blocked = !p.Force && len(edits) > 0 && (!excused || undecided); p.report.Blocked {
		p.report.Findings = slices.DeleteFunc(p.report.Findings, func(f golden.Finding) bool { return f.Code == noWayBack })
	}
	return newResult(p.setup, p.report, edits)
}

func (p *planner) gatherEdits() (edits []Edit) {
	status := map[*setup.File]golden.File{}
	drafts := slices.Clone(p.drafts)
	// With the JSON written first, OpenCode 1 refuses a setup that is only half-written.
	slices.SortStableFunc(drafts, func(a, b *draft) int {
		return cmp.Or(cmp.Compare(a.file.Kind, b.file.Kind), cmp.Compare(a.path, b.path))
	})
	for _, d := range drafts {
		f, e := d.file, *d.out
		file := golden.File{Path: e.Name, Status: golden.Migrated}
		switch {
		case !e.Changes():
			continue
		case d.created:
			file.Status = golden.Created
			p.report.Files = append(p.report.Files, file)
		case e.From != "":
			file.Status, file.From = golden.Moved, f.Name
		case d.path != f.Path:
			p.note(golden.SeverityWarning, model.Source{File: f.Name}, "file-name", "OpenCode 2 names an agent after its file", "save this as "+e.Result().Name)
		}
		status[f] = file
		if p.sharing(d) == d || d.path != f.Path {
			edits = append(edits, e)
		}
	}
	for _, f := range p.setup.Files {
		if file, ok := status[f]; ok {
			p.report.Files = append(p.report.Files, file)
		} else if f.Kind != setup.Command && (f.Scope == setup.Project || p.writable(f)) {
			p.report.Files = append(p.report.Files, golden.File{Path: f.Name, Status: golden.Unchanged})
		}
	}
	for _, f := range p.skipped {
		if !p.outside(f) {
			p.report.Files = append(p.report.Files, golden.File{Path: f.Name, Status: golden.Skipped})
		}
	}
	slices.SortFunc(p.report.Files, func(a, b golden.File) int { return strings.Compare(a.Path, b.Path) })
	return edits
}

// addProof adds one start's proof to the report. It reports whether all that is looser is what the user asked for.
func (p *planner) addProof(st *start) (excused bool) {
	proof := *st.proof
	if p.agentOnly != nil {
		proof.Changes = slices.DeleteFunc(slices.Clone(proof.Changes), func(c compare.Change) bool {
			return !slices.ContainsFunc(c.Agents, func(id string) bool { return p.about(st, p.agentOnly, compare.Difference{Agent: id}) })
		})
	}
	if p.session { // what OpenCode 2 changes in its agents is for the config's migration to say
		proof.Changes = slices.DeleteFunc(slices.Clone(proof.Changes), func(c compare.Change) bool {
			return !strings.HasPrefix(c.Code, "shell-") && c.Code != "removed-tools"
		})
	}
	if len(st.before.Opaque) > 0 {
		proof.After = st.before // the same placeholders, at places that the user can look up
		proof.AddSummary(&p.report)
		return true // the rules compared are not the real ones, and the verdict is undecided
	}
	proof.AddSummary(&p.report)

	excused = true
	var theirs, strays []compare.Difference
	for _, d := range st.proof.Differences {
		switch p.blame(st, d) {
		case outsiders:
			theirs = append(theirs, d)
		case rootPattern:
			strays = append(strays, d)
		case ours:
			is := p.written(d.After.Own)
			excused = excused && (!d.Looser || p.KeepDormant && is != nil && is.dormant)
			p.addDifference(st, d)
		}
	}
	// A rule gets one finding, and what it stops guarding matters most.
	for _, looser := range []bool{true, false} {
		for _, d := range strays {
			if d.Looser == looser {
				p.noteRootPattern(st, d)
			}
		}
	}
	if len(theirs) > 0 && !slices.ContainsFunc(p.report.Findings, func(f golden.Finding) bool { return f.Code == "global-config" }) {
		p.noteOutsiders(st.proof, theirs)
	}
	return excused
}

// addDifference reports a difference once, from the first start that shows it, with advice that fits a migration.
func (p *planner) addDifference(st *start, d compare.Difference) {
	out, cause, is := st.proof.Difference(d), st.proof.Cause(d), p.written(d.After.Own)
	switch {
	case is != nil && is.dormant:
		out.Code, out.Cause = "dormant-rule", "a rule that did nothing in OpenCode 1 applies in OpenCode 2"
		out.Fix = "keep it if it is what you meant; --exact leaves such rules out"
	case !p.Global && (p.isPersonal(d.Before.Own) || p.isPersonal(d.After.Own) || d.Looser && p.inherits(st)):
		if p.isPersonal(d.After.Own) {
			out.Code, out.Cause = "merge", "OpenCode 1 merged your global config with the project's key by key, and OpenCode 2 only appends"
		}
		out.Fix = "run with --global instead, which migrates your global config too and repeats its rules where the project needs them"
	case !d.Looser && d.Kind == compare.CallKind && (p.nearest(d) || st.outsideFile(d.Call)):
		out.Code, out.Cause = "unportable-path", "OpenCode 2 spells this path another way, and no rule says just the same on every machine"
		out.Fix = "name the path from ~ or /, if it is the same for everyone"
	case p.only != nil && cause.Reason == prove.DefaultMode:
		out.Fix = "add mode: all to it, or migrate the whole folder instead; once the JSON is native, a missing mode means primary"
	case p.only != nil && cause.Migratable():
		out.Fix = "migrate the whole folder instead"
	case cause.Migratable():
		out.Fix = ""
	}
	if st != p.starts[0] && slices.ContainsFunc(p.report.Differences, func(have golden.Difference) bool {
		return have.Agent == out.Agent && have.Action == out.Action && have.Before == out.Before && have.After == out.After
	}) {
		return
	}
	p.report.Differences = append(p.report.Differences, out)
}

// inherits reports whether a start reads rules or agents from outside the project.
func (p *planner) inherits(st *start) bool {
	return slices.ContainsFunc(st.before.Agents, func(a *model.Agent) bool { return slices.ContainsFunc(a.Rules, p.isPersonal) }) ||
		slices.ContainsFunc(st.reading.Files, func(f *setup.File) bool { return p.personal(f) && (f.IsAgent() || f.Root.Get("agent") != nil) })
}

func (p *planner) noteOutsiders(proof *prove.Proof, differences []compare.Difference) {
	var looser, stricter []string
	first := differences[0]
	for _, d := range differences {
		causes := &stricter
		if d.Looser {
			if causes = &looser; !first.Looser {
				first = d
			}
		}
		if cause := proof.Difference(d).Cause; !slices.Contains(*causes, cause) {
			*causes = append(*causes, cause)
		}
	}
	example := proof.Difference(first)
	f := golden.Finding{
		Code: "global-config", Severity: golden.SeverityWarning, Fix: "see them with permshift verify, and mend them with permshift migrate --global",
		Message: fmt.Sprintf("apart from this migration, your config outside the project decides differently in OpenCode 2 (ways: %d looser, %d stricter)", len(looser), len(stricter)),
	}
	if first.Kind == compare.CallKind {
		f.Example = fmt.Sprintf("%s %q: %s -> %s", example.Action, example.Resource, example.Before.Effect, example.After.Effect)
	}
	if p.Global || !slices.ContainsFunc(p.setup.Files, func(f *setup.File) bool { return f.Scope == setup.Global }) {
		f.Fix = "see them with permshift verify"
	}
	prove.Note(&p.report, f)
}

func (p *planner) noteRootPattern(st *start, d compare.Difference) {
	r := d.Before.Own
	if !p.fromAbove(st, d, r) {
		r = d.After.Own
	}
	if it := p.written(r); it != nil && it.from != nil {
		r = it.from
	}
	source := r.Source
	where := p.setup.Name(st.place.Dir)
	f := golden.Finding{
		Code: "root-pattern", Severity: golden.SeverityWarning, File: source.File, Line: source.Line, Column: source.Column,
		Message: fmt.Sprintf("started in %s, OpenCode 2 matches %s from there, not from the git root", where, r),
		Fix:     "start OpenCode at the git root, or add the rule to the config in " + where + " with a path from there",
	}
	if !r.Builtin() && !slices.ContainsFunc(p.report.Findings, func(have golden.Finding) bool { return have.Message == f.Message && have.File == f.File }) {
		f.Example = fmt.Sprintf("%s %q: %s -> %s", d.Call.Action, d.Shown, d.Before.Effect, d.After.Effect)
		p.report.Findings = append(p.report.Findings, f)
	}
}
