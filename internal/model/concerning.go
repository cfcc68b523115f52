package model

import "slices"

// Concerning returns the problems that are not about an agent other than id.
func Concerning(problems []Problem, id string) []Problem {
	return slices.DeleteFunc(slices.Clone(problems), func(p Problem) bool { return p.Agent != "" && p.Agent != id })
}
