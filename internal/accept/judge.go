package accept

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	v2 "github.com/permshift/permshift/internal/opencode/v2"
	"github.com/permshift/permshift/internal/setup"
)

// Judge marks out as accepted if the entries together cover every call of d, of
// which it is the description. If they cover only some, its example becomes one of the others.
func (l *List) Judge(out *golden.Difference, d compare.Difference, p model.Place) {
	if l.prover == nil {
		l.prover = glob.NewProver(glob.DefaultBudget)
	}
	var covered glob.Set
	var reasons []string
	line := 0
	for _, e := range l.entries {
		if !e.names(out) {
			continue
		}
		if d.Kind == compare.CallKind {
			set := e.resources(d, p)
			if !l.overlaps(d, p, set) {
				continue
			}
			covered = glob.Union(covered, set)
		}
		if e.used, line = true, cmp.Or(line, e.Line); !slices.Contains(reasons, e.reason) {
			reasons = append(reasons, e.reason)
		}
	}
	if line == 0 {
		l.propose(out, d, p)
		return
	}
	if d.Kind == compare.CallKind {
		if example, all := l.covers(d, p, covered); !all {
			if example != "" && covered.Has(spelt(d, p)) {
				out.Resource = example
				if isPath(d.Call.Action) {
					out.Resource = setup.Tilde(p.Home, example)
				}
			}
			out.Fix = fmt.Sprintf("line %d of the accept file covers only some of these calls; narrow the rule, or widen the entry", line)
			l.propose(out, d, p)
			return
		}
	}
	out.Accepted, out.Reason = true, strings.Join(reasons, "; ")
}

func state(o golden.Outcome) string { return cmp.Or(o.Effect, o.Mode) }

// names reports whether the subject is about a difference, resources aside.
func (s subject) names(d *golden.Difference) bool {
	return (s.agent == "*" || s.agent == d.Agent) && (s.cwd == "" || s.cwd == cmp.Or(d.Cwd, ".")) &&
		s.before == state(d.Before) && s.after == state(d.After) &&
		glob.Match(s.action, d.Action) && (!s.tool || isTool(d))
}

// isTool reports whether a difference is about MCP or plugin tools. One for the agent "*" is about a policy.
func isTool(d *golden.Difference) bool {
	return d.Kind == golden.KindCall && !compare.IsBuiltinName(d.Action) && d.Agent != "*"
}

func isPath(action string) bool {
	return action == "read" || action == "edit" || action == compare.Gate
}

// resources returns what the subject's pattern matches, as OpenCode 2 spells it.
func (s subject) resources(d compare.Difference, p model.Place) glob.Set {
	// That line stands for all that raise no check, so a pattern that happens to match it will not do.
	if d.Zone == compare.Single && d.Call.Resource == compare.UncheckedLine && s.resource != compare.UncheckedLine && !glob.IsCatchAll(s.resource) {
		return nil
	}
	patterns := []string{v2.Expand(d.Call.Action, s.resource, p.Home)}
	// Only this spelling of a folder beside the project holds on every machine.
	if dir, rest := p.Dir, s.resource; isPath(d.Call.Action) && strings.HasPrefix(rest, "../") && glob.IsLiteral(dir) {
		for strings.HasPrefix(rest, "../") {
			dir, rest = path.Dir(dir), rest[len("../"):]
		}
		patterns = append(patterns, setup.Join(dir, rest))
	}
	return glob.Parse(patterns...)
}

// spelt returns the resource of a difference's example as OpenCode 2 spells it.
func spelt(d compare.Difference, p model.Place) string {
	if d.Call.Action == "read" || d.Call.Action == "edit" {
		return v2.FileResource(p, path.Clean(d.Call.Resource))
	}
	return d.Call.Resource
}

func (l *List) overlaps(d compare.Difference, p model.Place, set glob.Set) bool {
	return set.Has(spelt(d, p)) || slices.ContainsFunc(d.Spans, func(s compare.Span) bool {
		_, found := l.prover.Find(l.prover.Within(s.Region, set.After(s.Prefix).Before(s.Suffix)))
		return found
	})
}

// covers reports whether a set is proved to hold all calls of a difference, and else gives one that it lacks, if it can.
func (l *List) covers(d compare.Difference, p model.Place, set glob.Set) (example string, all bool) {
	for _, s := range d.Spans {
		if t, found := l.prover.FindOutside(s.Region, set.After(s.Prefix).Before(s.Suffix)); found {
			return s.Prefix + t + s.Suffix, false
		}
	}
	return "", set.Has(spelt(d, p)) && !l.prover.Spent()
}
