package report

import (
	"bufio"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/permshift/permshift/internal/secret"
)

// maxSpan keeps a pattern of several kilobytes from filling the screen.
const maxSpan = 600

var colors = map[style]string{strong: "1", good: "1;32", warn: "1;33", bad: "1;31", dim: "2"}

var indents = map[role]string{roleItem: "  ", roleDetail: "    "}

type textPrinter struct {
	out     *bufio.Writer
	color   bool
	started bool
}

func (t *textPrinter) print(p *page, _ bool) {
	if t.started {
		fmt.Fprintln(t.out)
	}
	t.started = true
	for _, l := range p.lines {
		if l.gap {
			fmt.Fprintln(t.out)
		}
		var b strings.Builder
		b.WriteString(indents[l.role])
		limit := p.limit(maxSpan)
		if l.role == roleCode {
			limit = math.MaxInt
		}
		for _, s := range l.spans {
			b.WriteString(t.paint(clip(Clean(s.String()), limit), s.style))
		}
		fmt.Fprintln(t.out, defuse(b.String()))
	}
}

func (t *textPrinter) end() {}

func (t *textPrinter) paint(text string, st style) string {
	if !t.color {
		return text
	}
	return paint(text, colors[st])
}

// paint wraps text in a terminal's colour code.
func paint(text, code string) string {
	if text == "" || code == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// plain joins spans without their styles. The result is not cleaned.
func plain(spans []span) string {
	var b strings.Builder
	for _, s := range spans {
		b.WriteString(s.String())
	}
	return b.String()
}

// String is the span as plain text, which has only quotes to set a value apart.
func (s span) String() string {
	if s.style == quoted {
		return strconv.Quote(secret.Mask(s.text))
	}
	return s.text
}
