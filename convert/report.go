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

// reporter says what a plan does.
type reporter struct {
	*plan
	proofs []proved
	report golden.Setup
}

// failed returns the result for a setup that cannot be migrated.
func failed(s *setup.Setup, found *findings) *Result {
	report := golden.Setup{Root: s.Label()}
	report.Findings = slices.DeleteFunc(found.list, func(f golden.Finding) bool { return f.Severity != golden.SeverityError })
	prove.Settle(&report)
	return newResult(s, report, nil)
}

// report returns the edits of a rendered plan, with the verdict that its proofs give.
func report(p *plan, proofs []proved) *Result {
	if p.hasError() {
		return failed(p.setup, p.findings)
	}
	rep := &reporter{plan: p, proofs: proofs, report: golden.Setup{Root: p.setup.Label()}}
	edits := rep.gatherEdits()

	excused := true
	for _, st := range proofs {
		// With nothing to write, there is no "before" but the files as they are.
		if len(edits) == 0 && p.only == nil {
			st.proof.Before, st.proof.Result = st.proof.After, compare.Result{Agents: len(st.proof.After.Agents)}
		}
		excused = rep.addProof(st) && excused
	}
	rep.noteOutcome(len(edits) > 0)
	out := rep.report
	out.Findings = append(p.list, out.Findings...)
	prove.Settle(&out)
	undecided := slices.ContainsFunc(out.Findings, func(f golden.Finding) bool { return f.Code == prove.UndecidedCode })
	out.Blocked = !p.Force && len(edits) > 0 && (!excused || undecided)
	if out.Blocked {
		out.Findings = slices.DeleteFunc(out.Findings, func(f golden.Finding) bool { return f.Code == noWayBack })
	}
	return newResult(p.setup, out, edits)
}

func (rep *reporter) gatherEdits() (edits []Edit) {
	status := map[*setup.File]golden.File{}
	drafts := slices.Clone(rep.drafts)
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
			rep.report.Files = append(rep.report.Files, file)
		case e.From != "":
			file.Status, file.From = golden.Moved, f.Name
		case d.path != f.Path:
			rep.note(golden.SeverityWarning, model.Source{File: f.Name}, "file-name", "OpenCode 2 names an agent after its file", "save this as "+e.Result().Name)
		}
		status[f] = file
		if rep.sharing(d) == d || d.path != f.Path {
			edits = append(edits, e)
		}
	}
	for _, f := range rep.setup.Files {
		if file, ok := status[f]; ok {
			rep.report.Files = append(rep.report.Files, file)
		} else if f.Kind != setup.Command && (f.Scope == setup.Project || rep.writable(f)) {
			rep.report.Files = append(rep.report.Files, golden.File{Path: f.Name, Status: golden.Unchanged})
		}
	}
	for _, f := range rep.skipped {
		if !rep.outside(f) {
			rep.report.Files = append(rep.report.Files, golden.File{Path: f.Name, Status: golden.Skipped})
		}
	}
	slices.SortFunc(rep.report.Files, func(a, b golden.File) int { return strings.Compare(a.Path, b.Path) })
	return edits
}

// addProof adds one start's proof to the report. It reports whether all that is looser is what the user asked for.
func (rep *reporter) addProof(st proved) (excused bool) {
	proof := *st.proof
	if rep.agentOnly != nil {
		proof.Changes = slices.DeleteFunc(slices.Clone(proof.Changes), func(c compare.Change) bool {
			return !slices.ContainsFunc(c.Agents, func(id string) bool { return rep.about(st.start, rep.agentOnly, compare.Difference{Agent: id}) })
		})
	}
	if rep.session { // what OpenCode 2 changes in its agents is for the config's migration to say
		proof.Changes = slices.DeleteFunc(slices.Clone(proof.Changes), func(c compare.Change) bool {
			return !strings.HasPrefix(c.Code, "shell-") && c.Code != "removed-tools"
		})
	}
	if len(proof.Before.Opaque) > 0 {
		// The same placeholders stand on both sides. The user can look up those of the files as they are.
		after := *proof.After
		after.Opaque, proof.After = nil, &after
		proof.AddSummary(&rep.report)
		return true // the rules compared are not the real ones, and the verdict is undecided
	}
	proof.AddSummary(&rep.report)

	excused = true
	var theirs, strays []compare.Difference
	for _, d := range st.proof.Differences {
		switch rep.attribute(st, d) {
		case fromOutsideFiles:
			theirs = append(theirs, d)
		case rootPattern:
			strays = append(strays, d)
		case fromMigration:
			is := rep.written(d.After.Own)
			excused = excused && (!d.Looser || rep.KeepDormant && is != nil && is.dormant)
			rep.addDifference(st, d)
		}
	}
	// A rule gets one finding, and what it stops guarding matters most.
	for _, looser := range []bool{true, false} {
		for _, d := range strays {
			if d.Looser == looser {
				rep.noteRootPattern(st, d)
			}
		}
	}
	if len(theirs) > 0 && !slices.ContainsFunc(rep.report.Findings, func(f golden.Finding) bool { return f.Code == "global-config" }) {
		rep.noteOutsideFiles(st.proof, theirs)
	}
	return excused
}

// addDifference reports a difference once, from the first start that shows it, with advice that fits a migration.
func (rep *reporter) addDifference(st proved, d compare.Difference) {
	out, cause, is := st.proof.Difference(d), st.proof.Cause(d), rep.written(d.After.Own)
	switch {
	case is != nil && is.dormant:
		out.Code, out.Cause = "dormant-rule", "a rule that did nothing in OpenCode 1 applies in OpenCode 2"
		out.Fix = "keep it if it is what you meant; --exact leaves such rules out"
	case !rep.Global && (rep.isPersonal(d.Before.Own) || rep.isPersonal(d.After.Own) || d.Looser && rep.inherits(st.start)):
		if rep.isPersonal(d.After.Own) {
			out.Code, out.Cause = "merge", "OpenCode 1 merged your global config with the project's key by key, and OpenCode 2 only appends"
		}
		out.Fix = "run with --global instead, which migrates your global config too and repeats its rules where the project needs them"
	case !d.Looser && d.Kind == compare.CallKind && (rep.nearest(d) || st.outsideFile(d.Call)):
		out.Code, out.Cause = "unportable-path", "OpenCode 2 spells this path another way, and no rule says just the same on every machine"
		out.Fix = "name the path from ~ or /, if it is the same for everyone"
	case rep.only != nil && cause.Reason == prove.DefaultMode:
		out.Fix = "add mode: all to it, or migrate the whole folder instead; once the JSON is native, a missing mode means primary"
	case rep.only != nil && cause.Migratable():
		out.Fix = "migrate the whole folder instead"
	case cause.Migratable():
		out.Fix = ""
	}
	if st.start != rep.starts[0] && slices.ContainsFunc(rep.report.Differences, func(have golden.Difference) bool {
		return have.Agent == out.Agent && have.Action == out.Action && have.Before == out.Before && have.After == out.After
	}) {
		return
	}
	rep.report.Differences = append(rep.report.Differences, out)
}

func (rep *reporter) noteOutsideFiles(proof *prove.Proof, differences []compare.Difference) {
	var looser, stricter []string
	first := differences[0]
	for _, d := range differences {
		causes := &stricter
		if d.Looser {
			causes = &looser
			if !first.Looser {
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
	if rep.Global || !slices.ContainsFunc(rep.setup.Files, func(f *setup.File) bool { return f.Scope == setup.Global }) {
		f.Fix = "see them with permshift verify"
	}
	prove.Note(&rep.report, f)
}

func (rep *reporter) noteRootPattern(st proved, d compare.Difference) {
	r := d.Before.Own
	if !rep.fromAbove(st.start, d, r) {
		r = d.After.Own
	}
	if it := rep.written(r); it != nil && it.from != nil {
		r = it.from
	}
	source := r.Source
	where := rep.setup.Name(st.place.Dir)
	f := golden.Finding{
		Code: "root-pattern", Severity: golden.SeverityWarning, File: source.File, Line: source.Line, Column: source.Column,
		Message: fmt.Sprintf("started in %s, OpenCode 2 matches %s from there, not from the git root", where, r),
		Fix:     "start OpenCode at the git root, or add the rule to the config in " + where + " with a path from there",
	}
	if !r.Builtin() && !slices.ContainsFunc(rep.report.Findings, func(have golden.Finding) bool { return have.Message == f.Message && have.File == f.File }) {
		f.Example = fmt.Sprintf("%s %q: %s -> %s", d.Call.Action, d.Shown, d.Before.Effect, d.After.Effect)
		rep.report.Findings = append(rep.report.Findings, f)
	}
}
