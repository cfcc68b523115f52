package report

import (
	"bufio"
	"fmt"
	"strconv"
	"strings"

	"github.com/permshift/permshift/golden"
)

// githubReport writes workflow commands that GitHub Actions shows as annotations.
type githubReport struct {
	out *bufio.Writer
	o   Options
}

var (
	githubLevels   = [...]string{levelError: "error", levelWarning: "warning", levelNote: "notice"}
	githubMessage  = strings.NewReplacer("%", "%25", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

func (g *githubReport) add(s *golden.Setup) error {
	for _, n := range g.o.notices(s) {
		if !n.accepted {
			g.annotate(n)
		}
	}
	// The prefix keeps a folder's name from opening the line.
	fmt.Fprintln(g.out, Clean("permshift: "+join(" ", setupName(s)+": "+plain(headline(s, g.o)), s.Scope)))
	return nil
}

func (g *githubReport) annotate(n notice) {
	var props []string
	set := func(key, value string) { props = append(props, key+"="+githubProperty.Replace(escape(value))) }
	if p := n.place; p.inside() {
		set("file", p.path)
		if p.line > 0 {
			set("line", strconv.Itoa(p.line))
			if p.column > 0 {
				set("col", strconv.Itoa(p.column))
			}
		}
	} else {
		n.with("in", position(p.path, p.line, p.column))
	}
	set("title", "permshift "+n.rule)
	fmt.Fprintf(g.out, "::%s %s::%s\n", githubLevels[n.level], strings.Join(props, ","), githubMessage.Replace(n.text()))
}

func (g *githubReport) finish() error { return nil }
