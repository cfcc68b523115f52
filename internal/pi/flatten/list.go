package flatten

import (
	"slices"

	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/permission"
)

// rule is a rule for one action, with ~ expanded.
type rule struct {
	pattern string
	effect  permission.Effect
	// reason is the user's, and why says what an added rule is for.
	reason, why string
	// own marks a rule that stands as its author wrote it. It stays as long as it
	// can win, even where it changes nothing.
	own bool
	// personal marks a rule that comes from the user's global files.
	personal bool
	// purpose is set for a rule that keeps one of Pi's limits in force where OpenCode would lose it.
	purpose *Purpose
	// raised marks a deny that stands in for an ask.
	raised bool
}

// list is rules of which the last that matches decides. The first matches everything.
type list []rule

var allowAll = rule{pattern: "*", effect: permission.Allow}

func (r rule) level() int { return r.effect.Strictness() }

// as returns a rule like r for each of the patterns.
func (r rule) as(patterns ...string) list {
	out := make(list, len(patterns))
	for i, p := range patterns {
		out[i] = r
		out[i].pattern, out[i].own = p, r.own && p == r.pattern
	}
	return out
}

// trimmed returns l from its last catch-all.
func (l list) trimmed() list {
	i := len(l) - 1
	for i > 0 && !glob.IsCatchAll(l[i].pattern) {
		i--
	}
	return l[i:]
}

// denying returns the rules that deny, or those that do not.
func (l list) denying(deny bool) list {
	return slices.DeleteFunc(slices.Clone(l), func(r rule) bool { return (r.effect == permission.Deny) != deny })
}

// floor returns a list that gives each string the strictest of the rules that match it.
func floor(rules list) list {
	return append(list{allowAll}, slices.SortedStableFunc(slices.Values(rules), func(a, b rule) int { return a.level() - b.level() })...)
}

// domain is the strings that an action's rules are matched against: those of
// the region, followed by the suffix.
type domain struct {
	glob.Region
	suffix string
}

var anything = domain{Region: glob.Everything}

// algebra combines lists within one budget.
type algebra struct{ *glob.Prover }

func (d domain) compile(l list) glob.List {
	var out glob.List
	for _, r := range l {
		out.Add(glob.Parse(r.pattern).Before(d.suffix), r.level())
	}
	return out
}

func (g algebra) same(a, b list, d domain) bool {
	return len(g.Diff(d.compile(a), d.compile(b), d.Region)) == 0
}

// keeps reports whether no string is looser in l than in both a and b.
func (g algebra) keeps(l, a, b list, d domain) bool {
	compiled, other := d.compile(l), d.compile(b)
	return !slices.ContainsFunc(g.looser(compiled, d.compile(a), d.Region), func(r glob.Region) bool {
		return len(g.looser(compiled, other, r)) > 0
	})
}

// looser returns the parts of a region in which l is looser than other.
func (g algebra) looser(l, other glob.List, r glob.Region) []glob.Region {
	var parts []glob.Region
	for _, limit := range g.Split(other, r) {
		for i, set := range slices.Backward(l.Sets) {
			if l.Levels[i] < other.Levels[limit.Rule] {
				part := g.Within(limit.Region, set).Without(l.Sets[i+1:]...)
				if _, found := g.Find(part); found {
					parts = append(parts, part)
				}
			}
			if set.IsAll() {
				break
			}
		}
	}
	return parts
}

// within returns the rules of l, each cut down to what pattern matches.
func (g algebra) within(l list, pattern string) list {
	if glob.IsCatchAll(pattern) {
		return slices.Clone(l)
	}
	var out list
	set := glob.Parse(pattern)
	for _, r := range l {
		if glob.IsCatchAll(r.pattern) {
			out = append(out, r.as(pattern)...)
		} else {
			out = append(out, r.as(g.Intersect(glob.Parse(r.pattern), set).Patterns()...)...)
		}
	}
	return out
}

// strictest returns one list that decides each string as the strictest of the layers does.
func (g algebra) strictest(a list, layers ...list) list {
	for _, b := range layers {
		a = g.over(a.trimmed(), b.trimmed())
	}
	return a
}

// product repeats a within each rule of b, and no looser than that rule.
func (g algebra) product(a, b list) list {
	var out list
	for j, top := range b {
		part := a[:1]
		if slices.ContainsFunc(a, func(r rule) bool { return r.level() > top.level() }) || j == 0 {
			part = a
		}
		part = g.within(part, top.pattern)
		for i, r := range part {
			standsForTop := top.level() == r.level() && i == 0 && j > 0
			if top.level() > r.level() || standsForTop {
				part[i] = top.as(r.pattern)[0]
				part[i].personal = top.personal || r.personal && r.pattern != top.pattern
			} else if j > 0 {
				narrowed := !slices.ContainsFunc(a, func(o rule) bool { return o.pattern == r.pattern })
				part[i].own = false
				part[i].personal = r.personal || top.personal && narrowed
			}
		}
		// The first of a part covers all the others.
		for j > 0 && len(part) > 1 && part[1].effect == part[0].effect {
			part = slices.Delete(part, 1, 2)
		}
		out = append(out, part...)
	}
	return out
}

// over lays b over a. The product of the two is always right, and most often
// one of a few plainer lists is the same.
func (g algebra) over(a, b list) list {
	if len(b) == 1 && b[0].effect == permission.Allow {
		return a
	}
	// Asks touch only the allows, and so are best repeated after each of those.
	inner, outer := a, b
	if b[0].effect == permission.Allow && !slices.ContainsFunc(b[1:], func(r rule) bool { return r.effect != permission.Ask }) {
		inner, outer = b, a
	}
	product := g.product(inner, outer)
	denies := a[1:].denying(true)
	for i := range denies {
		denies[i].own = false
	}
	for _, plain := range []list{a, b, slices.Concat(a, b[1:]), slices.Concat(a, b[1:], denies)} {
		if g.same(plain, product, anything) {
			return plain
		}
	}
	// Denies that have no exception read best at the end, and whole.
	last := append(product[:1:1], product[1:].denying(false)...)
	last = slices.Concat(last, a[1:].denying(true), b[1:].denying(true))
	if g.same(last, product, anything) {
		product = last
	}
	return append(list{allowAll}, g.prune(list{allowAll}, product, anything)...).trimmed()
}

// prune returns the rules of l that are worth writing after those of before.
func (g algebra) prune(before, l list, d domain) list {
	all := slices.Concat(before, l)
	c := d.compile(all)
	// Added rules are dropped first, so that none of them replaces the rule that the user wrote.
	for _, ownToo := range []bool{false, true} {
		for again := true; again && !g.Spent(); {
			again = false
			for i := len(all) - 1; i >= len(before); i-- {
				if (ownToo || !all[i].own) && !g.needed(c, i, d.Region, all[i].own) {
					all, c.Sets, c.Levels = slices.Delete(all, i, i+1), slices.Delete(c.Sets, i, i+1), slices.Delete(c.Levels, i, i+1)
					again = true
				}
			}
		}
	}
	return all[len(before):]
}

// needed reports whether rule i decides some string otherwise than the list
// would without it, or, for an own rule, whether it decides any.
func (g algebra) needed(c glob.List, i int, r glob.Region, own bool) bool {
	wins := g.Within(r, c.Sets[i]).Without(c.Sets[i+1:]...)
	if _, ok := g.Find(wins); !ok || own {
		return ok
	}
	for j := i - 1; j >= 0; j-- {
		if c.Levels[j] != c.Levels[i] {
			if _, ok := g.Find(g.Within(wins, c.Sets[j]).Without(c.Sets[j+1 : i]...)); ok {
				return true
			}
		}
		if c.Sets[j].IsAll() {
			break
		}
	}
	return false
}
