package glob

import (
	"iter"
	"slices"
)

// Index is a List prepared for many searches.
type Index struct {
	rules run
}

// NewIndex prepares a list.
func NewIndex(l List) Index { return Index{rules: newRun(l.Sets)} }

// Parts yields pieces of r that together hold every string which a wanted rule
// decides. It is Split for a caller that stops at the first piece that suits it:
// two patterns with several stars each can share thousands of patterns, and these
// are only worked out as they are asked for. A rule may get many pieces.
func (p *Prover) Parts(l Index, r Region, wanted func(rule int) bool) iter.Seq[Part] {
	return func(yield func(Part) bool) {
		not := newRun(r.Not)
		for _, q := range r.In {
			for i := l.lastCover(q); i < len(l.rules.sets) && p.spend(1); i++ {
				for _, x := range l.rules.sets[i] {
					if endsDiffer(q, x) || !wanted(i) {
						continue
					}
					for shared := range p.shared(q, x) {
						region, example, ok := p.findPast(Set{shared}, not, l.rules.from(i+1))
						if ok && !yield(Part{Rule: i, Region: region, Example: example}) {
							return
						}
						if !wanted(i) {
							break
						}
					}
				}
			}
		}
	}
}

// lastCover returns the last rule that plainly matches all that q does. No rule before it decides any of q.
func (l Index) lastCover(q pattern) int {
	instance := subject(string(q))
	coversIt := func(x pattern) bool { return covers(x, q) }
	for i, m := range slices.Backward(l.rules.marks) {
		if instance.has(m) && slices.ContainsFunc(l.rules.sets[i], coversIt) {
			return i
		}
	}
	return 0
}

// lastCoverOfAll returns a rule before which none decides any of a set.
func (p *Prover) lastCoverOfAll(l Index, s Set) int {
	first := len(l.rules.sets)
	for _, q := range s {
		if !p.spend(len(l.rules.sets) * (1 + len(q)/16)) {
			return 0
		}
		first = min(first, l.lastCover(q))
	}
	return first
}

// shared yields patterns whose union is the intersection of x and y.
func (p *Prover) shared(x, y pattern) iter.Seq[pattern] {
	return func(yield func(pattern) bool) {
		if x == stars {
			yield(y)
			return
		}
		// The merge gets a Prover of its own, so that the loop's body may use p, and emptying its budget ends it.
		merging, charged, stopped := NewProver(p.left), p.left, false
		merging.merge(x, y, func(m pattern) {
			if stopped {
				return
			}
			p.spend(charged - merging.left)
			stopped = !yield(m) || p.Spent()
			charged = merging.left
			if stopped {
				merging.left = -1
			}
		})
		if !stopped {
			p.spend(charged - merging.left)
		}
	}
}
