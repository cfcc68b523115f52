package report

import (
	"cmp"
	"math"

	"github.com/permshift/permshift/golden"
)

// A page is a report for people, before it becomes text or Markdown. It holds
// users' text raw: making that safe is the printer's job, so no layout can forget to.
type page struct {
	lines   []line
	gap     bool
	verbose bool
	// seeAll says how to see what a list leaves out, if --verbose alone is not enough.
	seeAll string
}

type line struct {
	role role
	// gap asks for an empty line before this one.
	gap   bool
	spans []span
}

type role int

const (
	roleTitle     role = iota // what happened
	roleParagraph             // a sentence, or the head of a list
	roleItem                  // belongs to the list above
	roleDetail                // belongs to the item above
	roleCode                  // a line to be copied as it is
)

type span struct {
	text  string
	style style
}

type style int

const (
	prose   style = iota
	literal       // a path, a call or a rule
	quoted        // a command or a path within a sentence
	strong
	good
	warn
	bad
	dim
)

// paragraph sets the next line, if there is one, apart from the last.
func (p *page) paragraph() { p.gap = true }

func (p *page) add(r role, spans ...span) {
	p.lines = append(p.lines, line{role: r, gap: p.gap, spans: spans})
	p.gap = false
}

func (p *page) entry(spans ...span) { p.add(roleParagraph, spans...) }

func (p *page) item(spans ...span) { p.add(roleItem, spans...) }

// limit is how many items of a list to show.
func (p *page) limit(n int) int { return capped(n, p.verbose) }

func capped(n int, verbose bool) int {
	if verbose {
		return math.MaxInt
	}
	return n
}

// each shows the first items of a list, and counts the rest.
func each[T any](p *page, items []T, limit int, show func(T)) {
	limit = p.limit(limit)
	if len(items)-1 <= limit {
		limit = len(items)
	}
	for _, item := range items[:limit] {
		show(item)
	}
	p.more(len(items) - limit)
}

func (p *page) more(n int) {
	if n > 0 {
		p.item(span{"and " + number(n) + " more (" + cmp.Or(p.seeAll, "--verbose lists all") + ")", dim})
	}
}

func verdictStyle(v golden.Verdict) style {
	switch v {
	case golden.Equivalent:
		return good
	case golden.Stricter, golden.NoConfig:
		return warn
	}
	return bad
}

// A printer gives pages their final form.
type printer interface {
	// print writes one page. failing says whether it holds a failure.
	print(p *page, failing bool)
	end()
}

// pages renders a page for each setup, or one that sums them up.
type pages struct {
	o       Options
	printer printer
	summary *summary
}

func newPages(o Options, p printer) *pages { return &pages{o: o, printer: p, summary: newSummary(o)} }

func (p *pages) add(s *golden.Setup) error {
	if p.o.Bulk {
		p.summary.add(s)
	} else {
		p.printer.print(setupPage(s, p.o), ExitCode(*s, p.o) != 0)
	}
	return nil
}

func (p *pages) finish() error {
	if p.o.Bulk {
		p.printer.print(p.summary.page(), false)
	}
	p.printer.end()
	return nil
}
