package report

import (
	"slices"

	"github.com/permshift/permshift/golden"
)

// How much of each list a setup's page shows, unless it is verbose.
const (
	maxCauses   = 40
	maxAgents   = 5
	maxCalls    = 2
	maxPlaces   = 4
	maxAccepted = 10
	maxFiles    = 20
)

// setupView lays out one setup.
type setupView struct {
	*page
	s *golden.Setup
	// root goes before paths, so that they open from the working folder.
	root string
}

func setupPage(s *golden.Setup, o Options) *page {
	v := setupView{page: &page{verbose: o.Verbose}, s: s, root: s.Root}
	v.add(title, "", append([]span{{setupName(s), literal}, {": ", prose}}, headline(s, o)...)...)
	open, accepted := causes(s)
	each(v.page, open, maxCauses, v.cause)
	v.accepted(accepted)
	v.failures()
	v.findings()
	v.changes()
	v.files(o)
	v.footer()
	return v.page
}

// headline is the result of a setup in one line.
func headline(s *golden.Setup, o Options) []span {
	spans := []span{{string(s.Verdict), verdictStyle(s.Verdict)}}
	switch {
	case o.Command == "lint" && (s.Verdict != golden.Error || len(s.Findings) > 0):
		return []span{tally{}.add(s.Findings).headline()}
	case o.Command == "test" && s.Verdict != golden.Error:
		return []span{score(len(s.Results), failed(s))}
	}
	clause := func(text string, st style) { spans = append(spans, span{"; ", prose}, span{text, st}) }
	switch {
	case s.Blocked && s.DryRun:
		clause("would be blocked, nothing was written", bad)
	case s.Blocked:
		clause("blocked, nothing was written", bad)
	case s.DryRun && o.writes():
		clause("dry run, nothing was written", prose)
	}
	if _, accepted := causes(s); len(accepted) > 0 {
		clause(count(len(accepted), "accepted difference"), prose)
	}
	if len(s.Results) > 0 {
		suite := score(len(s.Results), failed(s))
		clause("suite: "+suite.text, suite.style)
	}
	if loosen, _ := changes(s); len(loosen) > 0 {
		clause(loosens(len(loosen)), prose)
	}
	return spans
}

func (v setupView) cause(c cause) {
	d := c[0]
	v.paragraph()
	v.entry(span{string(d.Direction), verdictStyle(d.Direction)}, span{": " + why(d), prose}, tag(d.Code))
	if d.Action != "" || len(c) > 1 {
		v.detail("agents", list(c.agents(), v.limit(maxAgents)), literal)
	}
	v.detail("example", example(d), literal)
	v.detail("before", decidedBy(v.root, d.Before), literal)
	v.detail("after", decidedBy(v.root, d.After), literal)
	if v.verbose {
		for _, same := range groupBy(c, example)[1:] {
			v.detail("also", example(same[0])+" for "+list(cause(same).agents(), v.limit(maxAgents)), literal)
		}
	} else if d.Action != "" {
		v.detail("also", list(distinct(c, subject)[1:], maxCalls), literal)
	}
	v.detail("fix", d.Fix, prose)
}

func tag(words ...string) span {
	if text := join(" ", words...); text != "" {
		return span{" [" + text + "]", dim}
	}
	return span{}
}

func (v setupView) accepted(accepted []cause) {
	if len(accepted) == 0 {
		return
	}
	v.paragraph()
	v.entry(span{"Accepted:", strong})
	each(v.page, accepted, maxAccepted, func(c cause) {
		spans := []span{{example(c[0]), literal}}
		if c[0].Action != "" || len(c) > 1 {
			spans = append(spans, span{" for ", prose}, span{list(c.agents(), v.limit(maxAgents)), literal})
		}
		if c[0].Reason != "" {
			spans = append(spans, span{" (" + c[0].Reason + ")", dim})
		}
		v.item(spans...)
	})
}

func (v setupView) failures() {
	failures := slices.DeleteFunc(slices.Clone(v.s.Results), func(r golden.Result) bool { return r.Passed })
	// A query for all agents mostly fails for each in the same way.
	for _, same := range groupBy(failures, func(r golden.Result) golden.Result { r.Agent = ""; return r }) {
		r := same[0]
		v.paragraph()
		v.entry(append(at(position(r.File, r.Line, 0), bad), span{query(r), literal}, span{": " + mismatch(r), prose})...)
		v.detail("agents", list(distinct(same, func(r golden.Result) string { return r.Agent }), v.limit(maxAgents)), literal)
		if r.Counterexample != "" {
			v.detail("example", counterexample(r), literal)
		}
		v.detail("rule", decidedBy(v.root, r.Got), literal)
		v.detail("why", r.Message, prose)
	}
}

// at opens an entry with its place, if it has one.
func at(place string, st style) []span {
	if place == "" {
		return nil
	}
	return []span{{place, st}, {": ", prose}}
}

func (v setupView) findings() {
	place := func(f golden.Finding) string { return position(under(v.root, f.File), f.Line, f.Column) }
	groups := groupBy(findingsBySeverity(v.s), func(f golden.Finding) [3]string {
		return [3]string{string(severity(f)), f.Code, f.Message}
	})
	for _, same := range groups {
		f := same[0]
		v.paragraph()
		v.entry(append(at(place(f), severityStyle(severity(f))), span{f.Message, prose}, tag(string(severity(f)), f.Code))...)
		others := slices.DeleteFunc(distinct(same, place), func(p string) bool { return p == place(f) })
		v.detail("also at", list(others, v.limit(maxPlaces)), literal)
		v.detail("example", f.Example, literal)
		v.detail("fix", f.Fix, prose)
	}
}

func (v setupView) changes() {
	loosen, tighten := changes(v.s)
	show := func(head string, changes []golden.Change) {
		if len(changes) > 0 {
			v.entry(span{head, strong})
		}
		for _, c := range changes {
			if len(c.Agents) == 0 {
				v.item(span{c.Message, prose})
			} else {
				v.item(span{c.Message, prose}, span{" (" + list(c.Agents, v.limit(3)) + ")", dim})
			}
		}
	}
	v.paragraph()
	show("OpenCode 2 itself loosens:", loosen)
	if v.verbose {
		show("OpenCode 2 itself tightens:", tighten)
	} else if len(tighten) > 0 {
		codes := distinct(tighten, func(c golden.Change) string { return c.Code })
		v.entry(span{join(": ", "OpenCode 2 itself tightens "+count(len(tighten), "thing"), list(codes, 4)), dim})
	}
}

func (v setupView) files(o Options) {
	v.paragraph()
	files := edited(v.s)
	unchanged := ""
	if n := len(filesWith(v.s, golden.Unchanged)); n > 0 {
		unchanged = " (" + count(n, "file") + " unchanged)"
	}
	switch {
	case !o.writes(), v.s.Blocked, v.s.Verdict == golden.Error:
		// The statuses tell of a migration that did not take place.
	case v.s.Root == "-" && len(files) > 0:
		// The result went to stdout.
	case len(files) > 0:
		v.entry(span{wrote(v.s.DryRun) + " " + count(len(files), "file"), strong}, span{unchanged + ":", prose})
		each(v.page, files, maxFiles, v.file)
	case o.Command == "migrate":
		v.entry(span{"Nothing to write", strong}, span{unchanged + ".", prose})
	}
	if skipped := filesWith(v.s, golden.Skipped); len(skipped) > 0 {
		paths := distinct(skipped, func(f golden.File) string { return under(v.root, f.Path) })
		v.entry(span{"Skipped", warn}, span{": ", prose}, span{list(paths, v.limit(maxPlaces)), literal})
	}
}

func wrote(dryRun bool) string {
	if dryRun {
		return "Would write"
	}
	return "Wrote"
}

func (v setupView) file(f golden.File) {
	name := span{under(v.root, f.Path), literal}
	switch f.Status {
	case golden.Created:
		v.item(name, span{" (new)", prose})
	case golden.Moved:
		v.item(name, span{" (from ", prose}, span{under(v.root, f.From), literal}, span{")", prose})
	default:
		v.item(name)
	}
}

func (v setupView) footer() {
	checked := ""
	if c := v.s.Checked; c != nil {
		checked = "checked " + count(c.Agents, "agent")
		if c.Queries > 0 {
			checked += ", " + count(c.Queries, "golden query")
		}
	}
	if text := join("; ", v.s.Scope, checked); text != "" {
		// Under a lone headline, an empty line would only double the length.
		v.gap = len(v.lines) > 1
		v.entry(span{text, dim})
	}
}
