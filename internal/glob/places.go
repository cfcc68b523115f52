package glob

import (
	"math"
	"slices"
)

// lastPlaces returns, for each set of from, its last index in other, or -1.
func lastPlaces(from, other []Set) []int {
	places := make([]int, len(from))
	last := make(map[pattern]int, len(other))
	for j, s := range other {
		if len(s) > 0 {
			last[s[0]] = j
		}
	}
	for i, s := range from {
		places[i] = -1
		if len(s) > 0 {
			if j, ok := last[s[0]]; ok && slices.Equal(s, other[j]) {
				places[i] = j
			}
		}
	}
	return places
}

// leastFrom returns, for each index up to and including len(places), the least of the places from there on.
func leastFrom(places []int) []int {
	least := append(slices.Clone(places), math.MaxInt)
	for i := len(places) - 1; i >= 0; i-- {
		least[i] = min(least[i], least[i+1])
	}
	return least
}

// nextLess returns, for each index, the next one whose place is less, or len(places).
func nextLess(places []int) []int {
	next := make([]int, len(places))
	for i := len(places) - 1; i >= 0; i-- {
		j := i + 1
		for j < len(places) && places[j] >= places[i] {
			j = next[j]
		}
		next[i] = j
	}
	return next
}
