package report

import (
	"slices"

	"github.com/permshift/permshift/golden"
)

// How many names a list within one line gives, unless the report is verbose.
const (
	maxAgents = 3
	maxPlaces = 3
)

// setupView lays out one setup: what happened, what was added, what differs, and what needs the reader.
type setupView struct {
	s *golden.Setup
	o Options
}

func setupPage(s *golden.Setup, o Options) *page {
	v := setupView{s, o}
	p := &page{verbose: o.Verbose}
	if wasWritten(s, o) {
		// The same command would now find nothing to migrate.
		p.seeAll = "to list all: permshift undo, then migrate --verbose"
	}
	title := headline(s, o)
	if s.Root != "." && s.Root != "" {
		title = append([]span{{setupName(s), literal}, {": ", prose}}, title...)
	}
	p.add(roleTitle, title...)

	open, accepted := causes(s)
	var sideEffects cause
	if len(s.Added) > 0 && !o.Verbose {
		sideEffects, open = splitSideEffects(open)
	}
	sections := []*section{
		v.files(),
		v.newAccepts(),
		v.findings(&section{head: span{"Errors:", bad}, weight: weightFailure}, golden.SeverityError),
		v.added(sideEffects),
		v.differences(open, golden.Looser),
		v.failures(),
		v.history(),
		v.findings(&section{head: span{"Needs you:", warn}, weight: weightWarning}, golden.SeverityWarning),
		v.differences(open, golden.Stricter),
		v.accepted(accepted),
		v.worthKnowing(),
	}
	if !o.Verbose {
		fit(sections, v.room())
	}
	for _, section := range sections {
		section.addTo(p)
	}
	v.closing(p)
	v.proposed(p)
	return p
}

func wasWritten(s *golden.Setup, o Options) bool {
	return o.Command == "migrate" && s.Root != "-" && !s.DryRun && !s.Blocked && s.Verdict != golden.Error && len(edited(s)) > 0
}

// room is how many lines the sections may take. A migration is read once, on one
// screen. The other reports are lists to work through.
func (v setupView) room() int {
	if v.o.Command == "migrate" {
		return 44
	}
	return 90
}

func (v setupView) limit(n int) int { return capped(n, v.o.Verbose) }

// path makes a path of the setup open from the working folder.
func (v setupView) path(p string) string { return under(v.s.Root, p) }

// files lists what a migration writes, right below the headline that counts them.
func (v setupView) files() *section {
	files := &section{most: 2, weight: weightAdvice}
	if !v.o.writes() || v.s.Verdict == golden.Error || v.s.Root == "-" {
		return files
	}
	for _, f := range filesWith(v.s, golden.Skipped) {
		files.add("", item(span{v.path(f.Path), literal}, span{" (skipped)", prose}))
	}
	if v.s.Blocked {
		return files
	}
	for _, f := range edited(v.s) {
		spans := []span{{v.path(f.Path), literal}}
		switch f.Status {
		case golden.Created:
			spans = append(spans, span{" (new)", prose})
		case golden.Moved:
			spans = append(spans, span{" (was ", prose}, span{v.path(f.From), literal}, span{")", prose})
		}
		files.add("", item(spans...))
	}
	return files
}

// added lists what a migration adds, and gives an example of what that catches beyond its purpose.
func (v setupView) added(sideEffects cause) *section {
	added := &section{head: span{"Added, because OpenCode 2 no longer does it by itself:", strong}, weight: weightWarning}
	if v.s.Verdict == golden.Error || v.s.Blocked && !v.o.Verbose {
		return added
	}
	if v.s.DryRun || v.s.Blocked {
		added.head.text = "Would add, because OpenCode 2 no longer does it by itself:"
	}
	for _, a := range v.s.Added {
		spans := []span{{a.Purpose, prose}}
		if v.o.Verbose {
			files := distinct(a.Files, v.path)
			spans = append(spans, span{" (" + count(a.Rules, "rule") + " in ", prose}, span{list(files, len(files)), literal}, span{")", prose}, v.tag(a.Code))
		}
		added.add("", item(spans...))
	}
	if len(sideEffects) > 0 {
		examples := sideEffects.examples()
		spans := append([]span{{"Side effect: ", warn}}, examples[0].describe(false)...)
		added.footer = item(append(spans, moreLikeThis(len(examples)-1))...)
	}
	return added
}

// tag gives the code of an entry, which only a verbose report shows.
func (v setupView) tag(code string) span {
	if code == "" || !v.o.Verbose {
		return span{}
	}
	return span{" [" + code + "]", dim}
}

// placed opens an entry with its place, if it has one.
func placed(place string, spans ...span) line {
	if place == "" {
		return item(spans...)
	}
	return item(append([]span{{place, literal}, {"  ", prose}}, spans...)...)
}

func (v setupView) failures() *section {
	failures := &section{head: span{"Failed:", bad}, weight: weightFailure}
	results := slices.DeleteFunc(slices.Clone(v.s.Results), func(r golden.Result) bool { return r.Passed })
	// A query for all agents mostly fails for each in the same way.
	for _, same := range groupBy(results, func(r golden.Result) golden.Result { r.Agent = ""; return r }) {
		r := same[0]
		agents := distinct(same, func(r golden.Result) string { return r.Agent })
		e := entry{placed(position(r.File, r.Line, 0), span{query(r), literal}, span{": " + mismatch(r), prose})}
		e.detail("For", list(agents, v.limit(maxAgents)), literal)
		if r.Counterexample != "" {
			e.detail("Example", counterexample(r), literal)
		}
		e.detail("Rule", decidedBy(v.s.Root, r.Got), literal)
		e.detail("Why", r.Message, prose)
		failures.add("", e...)
	}
	return failures
}

// worthKnowing lists advice, and what OpenCode 2 does differently whatever the config says.
func (v setupView) worthKnowing() *section {
	section := &section{head: span{"Worth knowing:", strong}, weight: weightAdvice}
	if v.o.Command == "migrate" {
		section.most = 4
	}
	v.changes(section, golden.Looser)
	v.findings(section, golden.SeverityAdvice)
	v.changes(section, golden.Stricter)
	return section
}

// changes adds OpenCode's own changes in one direction, where they touch the setup's own rules.
func (v setupView) changes(to *section, direction golden.Verdict) {
	for _, c := range v.s.OpenCodeChanges {
		inDirection := (c.Direction == golden.Stricter) == (direction == golden.Stricter)
		if !inDirection || !c.TouchesRules && !v.o.Verbose {
			continue
		}
		spans := []span{{"In OpenCode 2: ", prose}, {c.Message, prose}}
		if v.o.Verbose {
			spans = append(spans, span{" (" + join(" for ", string(direction), list(c.Agents, len(c.Agents))) + ")", dim})
		}
		to.add("", item(append(spans, v.tag(c.Code))...))
	}
}

// closing ends the page with what was compared, and with what becomes of OpenCode 1.
func (v setupView) closing(p *page) {
	p.gap = len(p.lines) > 1 // under a lone headline, an empty line would only double the length
	if scope := v.scope(); scope != "" {
		p.entry(span{scope, dim})
	}
	for _, f := range v.s.Findings {
		if !isClosing(f) {
			continue
		}
		text := join(" ", sentence(f.Message), sentence(f.Fix))
		switch {
		case f.Code == codeOpenCode1 && v.s.DryRun:
			text = "Nothing was written yet. After the migration, " + text
		case f.Code == codeServesBoth && v.s.DryRun:
			text = "Nothing was written yet. " + text
		case f.Code == codeNoConfig && v.o.Command == "migrate" && len(v.s.Differences) > 0:
			continue // the differences come from the global config, and have their own fix
		case v.s.Verdict == golden.NoConfig && f.Fix == "":
			continue // the headline has said it
		case v.s.Verdict == golden.NoConfig:
			text = sentence(f.Fix) // the headline has said the rest
		}
		p.entry(span{text, prose})
	}
}

func (v setupView) scope() string {
	switch c := v.s.Checked; {
	case v.o.Verbose && c != nil && c.Queries > 0:
		return join("; ", v.s.Scope, "checked "+count(c.Agents, "agent")+", "+count(c.Queries, "golden query"))
	case v.o.Verbose && c != nil:
		return join("; ", v.s.Scope, "checked "+count(c.Agents, "agent"))
	case !v.o.Verbose && (v.o.Command == "migrate" || v.s.Verdict == golden.NoConfig):
		return ""
	}
	return v.s.Scope
}
