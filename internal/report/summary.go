package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/permshift/permshift/golden"
)

// What keeps a summary on one screen, unless it is verbose.
const (
	maxKinds   = 6 // shared between differences and findings
	maxChanges = 4
	maxSetups  = 3
	maxWidth   = 100
)

// summary sums up any number of setups. Unless it is verbose, it grows with the
// number of codes and not with the number of setups.
type summary struct {
	o                        Options
	setups                   int
	verdicts                 map[golden.Verdict]int
	severities               tally
	results, failures        int
	accepted                 int
	written, planned         fileCount
	skipped                  int
	differences, findings    kinds
	loosened                 kinds
	blocked, failing, broken roll
	// scope is empty once two setups disagree on it.
	scope  *string
	dryRun bool
}

type fileCount struct{ files, setups int }

// A kind is a code, how many setups have it, and the first example.
type kind struct {
	kindKey
	rank    int
	style   style
	example []span
	setups  int
	last    int // the number of the last setup counted
}

type kindKey struct{ level, code string }

type kinds map[kindKey]*kind

// see counts a setup once for a kind, and returns the kind if it is new.
func (ks kinds) see(key kindKey, setup int) *kind {
	k := ks[key]
	if k == nil {
		ks[key] = &kind{kindKey: key, setups: 1, last: setup}
		return ks[key]
	}
	if k.last != setup {
		k.setups, k.last = k.setups+1, setup
	}
	return nil
}

func (ks kinds) sorted() []*kind {
	return slices.SortedFunc(maps.Values(ks), func(a, b *kind) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(b.setups, a.setups), cmp.Compare(a.code, b.code), cmp.Compare(a.level, b.level))
	})
}

// A roll counts setups and names the first few.
type roll struct {
	n     int
	first [][]span
}

func newSummary(o Options) *summary {
	return &summary{o: o, verdicts: map[golden.Verdict]int{}, severities: tally{}, differences: kinds{}, findings: kinds{}, loosened: kinds{}}
}

func (m *summary) add(s *golden.Setup) {
	m.setups++
	m.verdicts[s.Verdict]++
	m.severities.add(s.Findings)
	m.results += len(s.Results)
	m.failures += failed(s)
	m.skipped += len(filesWith(s, golden.Skipped))
	m.dryRun = m.dryRun || s.DryRun
	if n := len(edited(s)); n > 0 && m.o.writes() && !s.Blocked && s.Verdict != golden.Error {
		total := &m.written
		if s.DryRun {
			total = &m.planned
		}
		total.files += n
		total.setups++
	}
	switch {
	case s.Scope == "":
	case m.scope == nil:
		m.scope = new(s.Scope)
	case *m.scope != s.Scope:
		*m.scope = ""
	}
	m.addKinds(s)
	switch {
	case s.Verdict == golden.Error:
		m.enrol(&m.broken, s)
	case s.Blocked:
		m.enrol(&m.blocked, s)
	case ExitCode(*s, m.o) != 0, m.o.compares() && Options{}.fails(s.Verdict):
		m.enrol(&m.failing, s)
	}
}

func (m *summary) addKinds(s *golden.Setup) {
	accepted := false
	for _, d := range s.Differences {
		if d.Accepted {
			accepted = true
		} else if k := m.differences.see(kindKey{string(d.Direction), cmp.Or(d.Code, string(d.Kind))}, m.setups); k != nil {
			k.rank, k.style = -slices.Index(verdicts, d.Direction), verdictStyle(d.Direction)
			k.example = m.line(s.Root, span{example(d), literal})
		}
	}
	if accepted {
		m.accepted++
	}
	for _, f := range s.Findings {
		if k := m.findings.see(kindKey{string(severity(f)), f.Code}, m.setups); k != nil {
			k.rank, k.style = slices.Index(severities, severity(f)), severityStyle(severity(f))
			k.example = m.findingLine(s, f)
		}
	}
	for _, c := range s.OpenCodeChanges {
		if c.Direction == golden.Stricter {
			continue
		}
		if k := m.loosened.see(kindKey{code: c.Code}, m.setups); k != nil {
			k.example = []span{{c.Message, prose}}
		}
	}
}

// line names a place in full, so that it can be opened, and says briefly what is there.
func (m *summary) line(place string, what span) []span {
	if !m.o.Verbose {
		what.text = clip(what.text, max(maxWidth-len(place), maxWidth/2))
	}
	return append(at(place, literal), what)
}

func (m *summary) findingLine(s *golden.Setup, f golden.Finding) []span {
	return m.line(cmp.Or(position(under(s.Root, f.File), f.Line, f.Column), s.Root), span{f.Message, prose})
}

func (m *summary) enrol(r *roll, s *golden.Setup) {
	r.n++
	if r.n > maxSetups && !m.o.Verbose {
		return
	}
	open, _ := causes(s)
	reason := string(s.Verdict)
	switch {
	case s.Verdict == golden.Error && len(s.Findings) > 0:
		r.first = append(r.first, m.findingLine(s, findingsBySeverity(s)[0]))
		return
	case !m.o.compares() || failed(s) > 0:
		reason = plain(headline(s, m.o))
	case len(open) > 0 && open[0][0].Direction == s.Verdict:
		reason += ": " + why(open[0][0])
	}
	r.first = append(r.first, m.line(s.Root, span{reason, prose}))
}

func (m *summary) page() *page {
	p := &page{verbose: m.o.Verbose}
	if m.setups == 0 {
		p.add(roleTitle, span{"No setups found", strong})
		return p
	}
	p.add(roleTitle, m.headline()...)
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
	limit := maxKinds
	if len(m.differences) > 0 && len(m.findings) > 0 {
		limit /= 2
	}
	m.differences.show(p, "Differences:", limit)
	m.findings.show(p, "Findings:", limit)
	p.paragraph()
	if m.dryRun {
		m.blocked.show(p, "Would be blocked")
	} else {
		m.blocked.show(p, "Blocked, nothing was written")
	}
	m.failing.show(p, "Needs attention")
	m.broken.show(p, "Broken")
	p.paragraph()
	if loosened := m.loosened.sorted(); m.o.Verbose && len(loosened) > 0 {
		p.entry(span{"OpenCode 2 itself loosens:", strong})
		for _, k := range loosened {
			p.item(append(k.example, span{" (" + count(k.setups, "setup") + ")", dim})...)
		}
	} else if len(loosened) > 0 {
		p.entry(span{"OpenCode 2 itself loosens: " + list(distinct(loosened, func(k *kind) string { return k.code }), maxChanges), prose})
	}
	if m.scope != nil {
		p.entry(span{cmp.Or(*m.scope, "The scope differs between setups; --format json gives each."), dim})
	}
	return p
}

func (m *summary) headline() []span {
	spans := []span{{count(m.setups, "setup"), strong}}
	sep := ": "
	next := func(s span) { spans, sep = append(spans, span{sep, prose}, s), ", " }
	switch m.o.Command {
	case "lint":
		next(m.severities.headline())
	case "test":
		next(score(m.results, m.failures))
	}
	for _, v := range verdicts {
		switch n := m.verdicts[v]; {
		case n == 0:
		case v == golden.Error:
			next(span{number(n) + " broken", bad})
		case m.o.compares():
			next(span{number(n) + " " + string(v), verdictStyle(v)})
		}
	}
	if m.o.compares() && m.results > 0 {
		sep = "; suite: "
		next(score(m.results, m.failures))
	}
	if len(m.loosened) > 0 {
		sep = "; "
		next(span{loosens(len(m.loosened)), prose})
	}
	return spans
}

func (ks kinds) show(p *page, head string, limit int) {
	if len(ks) == 0 {
		return
	}
	p.paragraph()
	p.entry(span{head, strong})
	each(p, ks.sorted(), limit, func(k *kind) {
		p.item(span{k.level, k.style}, span{" ", prose}, span{k.code, literal}, span{" in " + count(k.setups, "setup") + ", such as", prose})
		p.add(roleDetail, k.example...)
	})
}

func (r roll) show(p *page, head string) {
	if r.n == 0 {
		return
	}
	p.entry(span{head, bad}, span{" (" + count(r.n, "setup") + "):", prose})
	for _, spans := range r.first {
		p.item(spans...)
	}
	p.more(r.n - len(r.first))
}
