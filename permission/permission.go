// Package permission evaluates and compares OpenCode's ordered permission rules.
//
// [Compare] is exact: it either shows that two lists decide alike for every
// action and every resource, or gives a call on which they differ, or says that
// it ran out of budget. It never calls lists equal that are not.
//
// The package takes rules as they are. It does not expand ~, add OpenCode's
// built-in rules or split shell lines; package golden does that for whole setups.
package permission

import "github.com/permshift/permshift/internal/glob"

// Effect is what a rule says about the calls that it matches.
type Effect string

// The effects, from loosest to strictest.
const (
	Allow Effect = "allow"
	Ask   Effect = "ask"
	Deny  Effect = "deny"
)

// Valid reports whether e is one of the three effects.
func (e Effect) Valid() bool { return e == Allow || e == Ask || e == Deny }

// Strictness is 0 for Allow, 1 for Ask and 2 for Deny. Anything else counts as Ask.
func (e Effect) Strictness() int {
	switch e {
	case Allow:
		return 0
	case Deny:
		return 2
	}
	return 1
}

// Rule is one entry of an OpenCode 2 "permissions" array. Action and Resource
// are wildcard patterns; see [Match].
type Rule struct {
	Action   string `json:"action"`
	Resource string `json:"resource"`
	Effect   Effect `json:"effect"`
}

// Rules is an ordered list in which the last rule that matches decides.
type Rules []Rule

// Match reports whether value matches pattern as it does in OpenCode 1 and 2:
// the whole value, with case, where * is any text, ? is one UTF-16 unit, \ is /,
// and a trailing " *" may also be absent.
func Match(pattern, value string) bool { return glob.Match(pattern, value) }

// Decide returns the effect on one resource and the index of the deciding rule.
// Where no rule matches it returns Ask and -1.
func (rs Rules) Decide(action, resource string) (Effect, int) {
	for i := len(rs) - 1; i >= 0; i-- {
		if Match(rs[i].Action, action) && Match(rs[i].Resource, resource) {
			return rs[i].Effect, i
		}
	}
	return Ask, -1
}

// Hides reports whether OpenCode withholds the action's tool from the model: it
// does when the last rule for the action denies exactly "*". That also stops the
// calls that raise no check, such as the shell line "cd . > file".
func (rs Rules) Hides(action string) bool {
	for i := len(rs) - 1; i >= 0; i-- {
		if Match(rs[i].Action, action) {
			return rs[i].Resource == "*" && rs[i].Effect == Deny
		}
	}
	return false
}
