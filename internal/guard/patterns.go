package guard

import (
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/permission"
)

// patternBudget bounds the work on one pair of patterns. Past it, they are taken to overlap and not to cover each other.
const patternBudget = 100_000

// Overlap reports whether some string matches both patterns.
func Overlap(a, b string) bool {
	switch {
	case a == b || a == "*" || b == "*":
		return true
	case strings.HasPrefix(a, "*") && strings.HasSuffix(b, "*"), strings.HasPrefix(b, "*") && strings.HasSuffix(a, "*"):
		return true
	case startApart(a, b):
		return false
	case glob.IsLiteral(a):
		return glob.Match(b, a)
	case glob.IsLiteral(b):
		return glob.Match(a, b)
	}
	prover := glob.NewProver(patternBudget)
	return len(prover.Intersect(glob.Parse(a), glob.Parse(b))) > 0 || prover.Spent()
}

// Loosens reports whether a rule is looser than a limit for a call that the limit is meant for.
func Loosens(r, limit permission.Rule) bool {
	if r.Effect.Strictness() >= limit.Effect.Strictness() {
		return false
	}
	// Such a twin is for paths that start with "../", though it also matches below a folder whose name ends in "..".
	// In a command, the same pattern is meant for any argument.
	forFiles := glob.Match(limit.Action, "read") || glob.Match(limit.Action, "edit")
	if forFiles && strings.HasPrefix(limit.Resource, "*../") && startApart(r.Resource, "../") {
		return false
	}
	return Overlap(r.Resource, limit.Resource) && glob.Match(r.Action, limit.Action)
}

// Covers reports whether wide matches every string that narrow matches.
func Covers(wide, narrow string) bool {
	switch {
	case wide == narrow || glob.IsCatchAll(wide):
		return true
	case startApart(wide, narrow) || !glob.Match(wide, narrow):
		return false // A pattern matches its own text.
	}
	prover := glob.NewProver(patternBudget)
	_, found := prover.Find(glob.Region{In: glob.Parse(narrow)}.Without(glob.Parse(wide)))
	return !found && !prover.Spent()
}

// startApart reports whether two patterns differ before either has a wildcard. It settles most pairs at little cost.
func startApart(a, b string) bool {
	for i := range min(len(a), len(b)) {
		if isSpecial(a[i]) || isSpecial(b[i]) {
			return false
		}
		if a[i] != b[i] {
			return true
		}
	}
	return false
}

func isSpecial(c byte) bool { return c == '*' || c == '?' || c == '\\' }

// common returns patterns for the strings that match both a and b.
func common(a, b string) []string {
	switch {
	case Covers(a, b):
		return []string{b}
	case Covers(b, a):
		return []string{a}
	}
	return glob.NewProver(100*patternBudget).Intersect(glob.Parse(a), glob.Parse(b)).Patterns()
}

// withoutCovered drops each rule that another with the same action and effect makes needless.
func withoutCovered(rules permission.Rules) permission.Rules {
	covers := func(wide, narrow permission.Rule) bool {
		return wide.Action == narrow.Action && wide.Effect == narrow.Effect && Covers(wide.Resource, narrow.Resource)
	}
	var kept permission.Rules
	for _, r := range rules {
		if !slices.ContainsFunc(kept, func(k permission.Rule) bool { return covers(k, r) }) {
			kept = append(slices.DeleteFunc(kept, func(k permission.Rule) bool { return covers(r, k) }), r)
		}
	}
	return kept
}
