package report

import (
	"slices"

	"github.com/permshift/permshift/golden"
)

// history lists the past calls that would be decided differently.
func (v setupView) history() *section {
	h := v.s.History
	if h == nil || v.s.Verdict == golden.Error {
		return &section{}
	}
	past := &section{head: historyHead(h), weight: weightFailure, most: 10, keepHead: true}
	for _, c := range h.Changed {
		past.add("", v.pastCall(c)...)
	}
	footer := HistoryGaps(h.Skipped, h.Unreadable)
	if hasUncounted(v.s) {
		footer = join(" ", uncounted, footer)
	}
	if footer != "" {
		past.footer = item(span{footer, dim})
	}
	return past
}

const uncounted = "The verdict does not count mkdir and touch outside the project, or changes of OpenCode's own that guard nothing."

// hasUncounted reports whether a past call is looser though nothing in the verdict is.
func hasUncounted(s *golden.Setup) bool {
	isLooser := func(d golden.Difference) bool { return d.Direction == golden.Looser }
	return slices.ContainsFunc(s.History.Changed, isLooser) && !slices.ContainsFunc(s.Differences, isLooser)
}

func (v setupView) pastCall(c golden.Difference) entry {
	spans := cause{c}.describe(v.o.Verbose)
	e := entry{item(append(spans, span{" (" + count(c.Calls, "call") + ")", dim})...)}
	if v.o.Verbose {
		e.detail("Before", decidedBy(v.s.Root, c.Before), literal)
		e.detail("Now", decidedBy(v.s.Root, c.After), literal)
	}
	return e
}

func historyHead(h *golden.History) span {
	ofYours := "Of your " + count(h.Calls, "past call") + ", "
	switch {
	case h.Calls == 0:
		return span{"There are no past calls to replay.", warn}
	case h.ChangedCalls == 0:
		return span{ofYours + "none would now be decided differently.", strong}
	}
	return span{ofYours + number(h.ChangedCalls) + " would now be decided differently:", warn}
}

// HistoryGaps says what a replay left out, if anything.
func HistoryGaps(skipped, unreadable int) string {
	var calls, rows string
	if skipped > 0 {
		calls = "Not replayed: " + count(skipped, "call") + " whose agent, folder, arguments or decision is unknown."
	}
	if unreadable > 0 {
		rows = "Not understood: " + count(unreadable, "row") + " of the database."
	}
	return join(" ", calls, rows)
}

// Count puts a number before a noun, as in "4,812 past calls".
func Count(n int, noun string) string { return count(n, noun) }

// historySummary sums up the past calls of many setups.
type historySummary struct {
	total *golden.History
	// The looser calls are listed before the stricter ones.
	looser, stricter []entry
	unlisted         int
	uncounted        bool
}

func (m *historySummary) add(v setupView) {
	h := v.s.History
	if h == nil || v.s.Verdict == golden.Error {
		return
	}
	if m.total == nil {
		m.total = &golden.History{}
	}
	m.uncounted = m.uncounted || hasUncounted(v.s)
	m.total.Calls += h.Calls
	m.total.ChangedCalls += h.ChangedCalls
	m.total.Skipped += h.Skipped
	m.total.Unreadable += h.Unreadable
	for i, c := range h.Changed {
		into := &m.looser
		if c.Direction == golden.Stricter {
			into = &m.stricter
		}
		if i >= v.limit(3) || len(*into) >= v.limit(6) {
			m.unlisted++
			continue
		}
		e := v.pastCall(c)
		e[0] = placed(v.s.Root, e[0].spans...)
		*into = append(*into, e)
	}
}

func (m *historySummary) addTo(p *page) {
	if m.total == nil {
		return
	}
	p.paragraph()
	p.entry(historyHead(m.total))
	for _, e := range append(m.looser, m.stricter...) {
		p.lines = append(p.lines, e...)
	}
	p.more(m.unlisted)
	if m.uncounted {
		p.item(span{uncounted, dim})
	}
	if gaps := HistoryGaps(m.total.Skipped, m.total.Unreadable); gaps != "" {
		p.item(span{gaps, dim})
	}
}
