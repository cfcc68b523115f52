package report

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/permshift/permshift/golden"
)

// number writes a count with thousands separators.
func number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if stem, ok := strings.CutSuffix(noun, "y"); ok {
		noun = stem + "ie"
	}
	return number(n) + " " + noun + "s"
}

// list joins the first limit names and counts the rest.
func list(names []string, limit int) string {
	if len(names)-1 <= limit { // "and 1 more" is no shorter than the name
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %s more", strings.Join(names[:limit], ", "), number(len(names)-limit))
}

// names is list for a sentence: "build and plan".
func names(all []string, limit int) string {
	if last := len(all) - 1; last > 0 && last <= limit {
		return strings.Join(all[:last], ", ") + " and " + all[last]
	}
	return list(all, limit)
}

// sentence gives a message or a fix a capital and a full stop. Commands and options keep their case.
func sentence(text string) string {
	if text == "" {
		return ""
	}
	if first := text[0]; 'a' <= first && first <= 'z' && !strings.HasPrefix(text, "permshift") {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return sentenceEnd(text)
}

func sentenceEnd(text string) string {
	if strings.HasSuffix(text, ".") || strings.HasSuffix(text, "?") {
		return text
	}
	return text + "."
}

func wrote(dryRun bool) string {
	if dryRun {
		return "Would write"
	}
	return "Wrote"
}

// join joins the parts that are not empty.
func join(sep string, parts ...string) string {
	var kept []string
	for _, p := range parts {
		if p != "" {
			kept = append(kept, p)
		}
	}
	return strings.Join(kept, sep)
}

// setupName is what a headline calls a setup, where "." would read as a typo.
func setupName(s *golden.Setup) string {
	switch {
	case s.Root == "-":
		return "stdin"
	case s.Root != "." && s.Root != "":
		return s.Root
	case len(s.Files) == 1 && s.Files[0].Path != "-":
		return s.Files[0].Path
	}
	return "this setup"
}

func isAbs(p string) bool {
	drive := len(p) > 2 && p[1] == ':' && (p[2] == '/' || p[2] == '\\')
	return drive || strings.HasPrefix(p, "/") || strings.HasPrefix(p, `\\`)
}

// under turns a path or a source relative to root into one that the user can open.
func under(root, p string) string {
	if p == "" || p == builtIn || p == "-" || root == "-" || isAbs(p) || strings.HasPrefix(p, "~/") {
		return p
	}
	return path.Join(root, p)
}

const builtIn = "built-in"

func position(file string, line, column int) string {
	switch {
	case file == "" || line < 1:
		return file
	case column < 1:
		return fmt.Sprintf("%s:%d", file, line)
	}
	return fmt.Sprintf("%s:%d:%d", file, line, column)
}

func call(action, resource string) string {
	if resource == "" {
		return action
	}
	return action + " " + strconv.Quote(resource)
}

func state(o golden.Outcome) string { return cmp.Or(o.Effect, o.Mode, o.Value, "absent") }

// why is the cause of a difference, in general words if it has none of its own.
func why(d golden.Difference) string {
	switch {
	case d.Cause != "":
		return d.Cause
	case d.Kind == golden.KindAgent && d.Direction == golden.Looser:
		return "an agent is added"
	case d.Kind == golden.KindAgent:
		return "an agent is lost"
	case d.Kind == golden.KindMode:
		return "an agent changes mode"
	}
	return "a call is decided differently"
}

// decidedBy names the rule behind an outcome and where it stands.
func decidedBy(root string, o golden.Outcome) string {
	if o.Rule == "" || o.Source == "" {
		return o.Rule + under(root, o.Source)
	}
	return o.Rule + " (" + under(root, o.Source) + ")"
}

// aboutTools reports whether a claim's pattern is its action, so that a counterexample is a tool's name.
func aboutTools(r golden.Result) bool { return r.Every && strings.ContainsAny(r.Action, "*?") }

func query(r golden.Result) string {
	switch {
	case aboutTools(r):
		return "every " + call("tool", r.Action)
	case r.Every:
		return "every " + call(r.Action, r.Resource)
	}
	return call(r.Action, r.Resource)
}

func counterexample(r golden.Result) string {
	if aboutTools(r) {
		return call("tool", r.Counterexample)
	}
	return call(r.Action, r.Counterexample)
}

func mismatch(r golden.Result) string {
	if r.Got.Effect == "" {
		return "expected " + r.Expect + ", not settled"
	}
	return "expected " + r.Expect + ", got " + r.Got.Effect
}

// tally counts findings by severity.
type tally map[golden.Severity]int

func (t tally) add(findings []golden.Finding) tally {
	for _, f := range findings {
		t[severity(f)]++
	}
	return t
}

func (t tally) headline() span {
	errs, warnings, advice := t[golden.SeverityError], t[golden.SeverityWarning], t[golden.SeverityAdvice]
	var parts []string
	tone := strong
	if advice > 0 {
		parts = []string{count(advice, "suggestion")}
	}
	if warnings > 0 {
		parts, tone = append([]string{count(warnings, "warning")}, parts...), warn
	}
	if errs > 0 {
		parts, tone = append([]string{count(errs, "error")}, parts...), bad
	}
	if len(parts) == 0 {
		return span{"no findings", good}
	}
	return span{names(parts, len(parts)), tone}
}

func score(total, failures int) span {
	if failures == 0 {
		return span{number(total) + " passed", good}
	}
	return span{number(failures) + " failed, " + number(total-failures) + " passed", bad}
}
