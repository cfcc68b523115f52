package report

import (
	"cmp"

	"github.com/permshift/permshift/golden"
)

// summary sums up any number of setups, for a reader who may not be able to run
// the command again: every sentence is whole, and the setups that fail are named.
// Unless it is verbose, it grows with the number of causes and not of setups.
type summary struct {
	o                 Options
	setups            int
	verdicts          map[golden.Verdict]int
	severities        tally
	results, failures int
	failingSuite      int
	accepted, skipped int
	written, planned  fileCount
	// blocked, failing and broken are the setups that someone must look at.
	blocked, failing, broken roll
	// scope is empty once two setups disagree on it.
	scope  *string
	dryRun bool

	history historySummary

	queries                                  *failedQueries
	errors, looser, warnings                 *topics
	added, stricter, loosened, advice, notes *topics
}

type fileCount struct{ files, setups int }

func newSummary(o Options) *summary {
	section := func(head span, most, shown int) *topics { return newTopics(head, most, shown, o.Verbose) }
	return &summary{
		o: o, verdicts: map[golden.Verdict]int{}, severities: tally{}, queries: &failedQueries{verbose: o.Verbose},
		errors:   section(span{"Errors:", bad}, 8, 3),
		looser:   section(span{"Gets looser:", bad}, 6, 1),
		warnings: section(span{"Needs you:", warn}, 6, 1),
		added:    section(span{"Added, because OpenCode 2 no longer does it by itself:", strong}, 8, 1),
		stricter: section(span{"Gets stricter:", warn}, 2, 1),
		loosened: section(span{"OpenCode 2 itself is looser here:", strong}, 4, 1),
		advice:   section(span{"Worth knowing:", strong}, 3, 1),
		notes:    section(span{}, 1, 1),
	}
}

func (m *summary) add(s *golden.Setup) {
	m.setups++
	m.verdicts[s.Verdict]++
	m.severities.add(s.Findings)
	m.results += len(s.Results)
	m.failures += failed(s)
	m.failingSuite += min(failed(s), 1)
	m.skipped += len(filesWith(s, golden.Skipped))
	m.dryRun = m.dryRun || s.DryRun
	switch room := capped(namesRoom, m.o.Verbose); {
	case s.Verdict == golden.Error:
		m.broken.add(s.Root, room)
	case s.Blocked:
		m.blocked.add(s.Root, room)
	case m.o.Command == "test":
		// Each failed query names its setups.
	case ExitCode(*s, m.o) != 0, m.o.compares() && Options{}.fails(s.Verdict):
		m.failing.add(s.Root, room)
	}
	switch {
	case s.Scope == "":
	case m.scope == nil:
		m.scope = new(s.Scope)
	case *m.scope != s.Scope:
		*m.scope = ""
	}
	if m.o.writes() && !s.Blocked && s.Verdict != golden.Error {
		m.addWritten(s)
	}
	v := setupView{s, m.o}
	m.addDifferences(v)
	m.addFindings(v)
	m.queries.add(s)
	m.history.add(v)
	for _, c := range s.OpenCodeChanges {
		if c.Direction != golden.Stricter && (c.TouchesRules || m.o.Verbose) {
			m.loosened.count(c.Code, m.setups, span{c.Message, prose}, v.tag(c.Code))
		}
	}
}

func (m *summary) addWritten(s *golden.Setup) {
	total := &m.written
	if s.DryRun {
		total = &m.planned
	}
	if n := len(edited(s)); n > 0 {
		total.files += n
		total.setups++
	}
	for _, a := range s.Added {
		m.added.count(a.Code, m.setups, span{a.Purpose, prose})
	}
}

func (m *summary) addDifferences(v setupView) {
	open, accepted := causes(v.s)
	m.accepted += min(len(accepted), 1)
	for _, c := range open {
		d, into := c[0], m.looser
		if d.Direction == golden.Stricter {
			into = m.stricter
		}
		into.see(cmp.Or(d.Code, string(d.Kind)), m.setups, v.s.Root, func() entry {
			e := v.cause(c, 1)
			if ruleSource(c.examples()[0][0]) == "" {
				e[0] = placed(v.s.Root, e[0].spans...)
			}
			return e
		})
	}
}

func (m *summary) addFindings(v setupView) {
	for _, f := range v.s.Findings {
		into := m.warnings
		switch {
		case f.Code == codeOpenCode1:
			m.notes.count(f.Code, m.setups, span{m.openCode1(v.s), prose})
			continue
		case f.Code == codeNoConfig:
			into = m.advice
		case severity(f) == golden.SeverityError:
			into = m.errors
		case severity(f) == golden.SeverityAdvice:
			into = m.advice
		}
		into.see(f.Code, m.setups, v.s.Root, func() entry {
			f.Source = "" // a line of the file is more than a summary needs
			e := v.finding([]golden.Finding{f}, into != m.advice || m.o.Verbose)
			if f.File == "" {
				e[0] = placed(v.s.Root, e[0].spans...)
			}
			return e
		})
	}
}

func (m *summary) openCode1(s *golden.Setup) string {
	if s.DryRun {
		return "OpenCode 1 would no longer start"
	}
	if m.o.RunID != nil {
		return "OpenCode 1 no longer starts"
	}
	return "OpenCode 1 no longer starts; permshift undo goes back"
}

func (m *summary) page() *page {
	p := &page{verbose: m.o.Verbose}
	if m.setups == 0 {
		p.add(roleTitle, span{"No setups found", strong})
		return p
	}
	p.add(roleTitle, m.headline()...)
	m.files(p)
	if m.dryRun {
		m.added.head.text = "Would add, because OpenCode 2 no longer does it by itself:"
	}
	m.rolls(p)
	m.errors.section().addTo(p)
	m.looser.section().addTo(p)
	m.queries.section().addTo(p)
	m.history.addTo(p)
	for _, t := range []*topics{m.added, m.warnings, m.stricter, m.loosened, m.advice} {
		t.section().addTo(p)
	}
	p.paragraph()
	for _, e := range m.notes.section().entries {
		p.entry(append(e[0].spans, span{".", prose})...)
	}
	if m.o.RunID != nil && m.o.RunID() != "" {
		p.entry(span{"permshift undo --id " + m.o.RunID(), literal}, span{" takes all of this back.", prose})
	}
	if m.scope != nil && *m.scope != "" && (m.o.Command != "migrate" || m.o.Verbose) {
		p.entry(span{*m.scope, dim})
	}
	return p
}

// files says what was written, skipped and accepted.
func (m *summary) files(p *page) {
	if m.o.Command == "migrate" && m.written.files+m.planned.files == 0 {
		p.entry(span{"Nothing was written.", prose})
	}
	for i, c := range []fileCount{m.written, m.planned} {
		if c.files > 0 {
			p.entry(span{wrote(i == 1) + " " + count(c.files, "file") + " in " + count(c.setups, "setup") + ".", prose})
		}
	}
	if m.skipped > 0 {
		p.entry(span{"Skipped " + count(m.skipped, "file") + ".", prose})
	}
	if m.accepted > 0 {
		p.entry(span{"Accepted differences in " + count(m.accepted, "setup") + ".", prose})
	}
}

// rolls names the setups that someone must look at.
func (m *summary) rolls(p *page) {
	show := func(head string, r roll) {
		if r.n > 0 {
			p.entry(span{head, bad}, span{" (" + count(r.n, "setup") + "):", prose})
			p.lines = append(p.lines, r.lines(roleItem, "")...)
		}
	}
	p.paragraph()
	if m.dryRun {
		show("Would be blocked", m.blocked)
	} else {
		show("Blocked, and left as they are", m.blocked)
	}
	show("Needs attention", m.failing)
	show("Broken", m.broken)
}

func (m *summary) headline() []span {
	spans := []span{{count(m.setups, "setup"), strong}}
	separator := ": "
	next := func(s span) { spans, separator = append(spans, span{separator, prose}, s), ", " }
	switch m.o.Command {
	case "lint":
		next(m.severities.headline())
	case "test":
		next(score(m.setups-m.verdicts[golden.Error], m.failingSuite))
	}
	for _, v := range verdicts {
		switch n := m.verdicts[v]; {
		case n == 0:
		case v == golden.Error:
			next(span{number(n) + " broken", bad})
		case v == golden.NoConfig && m.o.compares():
			next(span{number(n) + " with no config", warn})
		case m.o.compares():
			next(span{number(n) + " " + string(v), verdictStyle(v)})
		}
	}
	if m.o.compares() && m.results > 0 {
		separator = "; suite: "
		next(score(m.results, m.failures))
	}
	return spans
}
