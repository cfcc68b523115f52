package report

import (
	"cmp"
	"slices"

	"github.com/permshift/permshift/golden"
)

// verdicts runs from best to worst.
var verdicts = []golden.Verdict{golden.NoConfig, golden.Equivalent, golden.Stricter, golden.Undecided, golden.Looser, golden.Error}

// severities runs from worst to best.
var severities = []golden.Severity{golden.SeverityError, golden.SeverityWarning, golden.SeverityAdvice}

func worseFirst(a, b golden.Verdict) int {
	return cmp.Compare(slices.Index(verdicts, b), slices.Index(verdicts, a))
}

// severity reads a missing or unknown severity as a warning.
func severity(f golden.Finding) golden.Severity {
	if slices.Contains(severities, f.Severity) {
		return f.Severity
	}
	return golden.SeverityWarning
}

// groupBy gathers the items with equal keys, keeping the order of first appearance.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		i, ok := index[k]
		if !ok {
			i, index[k] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

// distinct returns the different values that name takes, but for the empty one.
func distinct[T any](items []T, name func(T) string) []string {
	var names []string
	seen := map[string]bool{"": true}
	for _, item := range items {
		if n := name(item); !seen[n] {
			seen[n] = true
			names = append(names, n)
		}
	}
	return names
}

// A cause holds the differences that have one explanation. The first is its example.
type cause []golden.Difference

// causes groups the differences, looser first, with the accepted ones apart.
func causes(s *golden.Setup) (open, accepted []cause) {
	type key struct {
		direction           golden.Verdict
		code, cause, reason string
		accepted            bool
		kind                golden.Kind
		before, after       golden.Outcome
	}
	groups := groupBy(s.Differences, func(d golden.Difference) key {
		k := key{direction: d.Direction, code: d.Code, cause: d.Cause, reason: d.Reason, accepted: d.Accepted, kind: d.Kind}
		if d.Cause == "" {
			// With no words to go by, only the same two rules make the same cause.
			k.before, k.after = d.Before, d.After
		}
		return k
	})
	slices.SortStableFunc(groups, func(a, b []golden.Difference) int { return worseFirst(a[0].Direction, b[0].Direction) })
	for _, g := range groups {
		if g[0].Accepted {
			accepted = append(accepted, g)
		} else {
			open = append(open, g)
		}
	}
	return open, accepted
}

func (c cause) fix() string { return c[0].Fix }

func (c cause) agents() []string {
	return distinct(c, func(d golden.Difference) string { return d.Agent })
}

// findingsBySeverity returns the findings, errors first.
func findingsBySeverity(s *golden.Setup) []golden.Finding {
	return slices.SortedStableFunc(slices.Values(s.Findings), func(a, b golden.Finding) int {
		return cmp.Compare(slices.Index(severities, severity(a)), slices.Index(severities, severity(b)))
	})
}

func filesWith(s *golden.Setup, statuses ...golden.Status) []golden.File {
	var files []golden.File
	for _, f := range s.Files {
		if slices.Contains(statuses, f.Status) {
			files = append(files, f)
		}
	}
	return files
}

// edited returns the files that a migration writes, or would.
func edited(s *golden.Setup) []golden.File {
	return filesWith(s, golden.Migrated, golden.Created, golden.Moved)
}

func failed(s *golden.Setup) int {
	n := 0
	for _, r := range s.Results {
		if !r.Passed {
			n++
		}
	}
	return n
}
