package golden

import (
	"fmt"
	"slices"

	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/guard"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/opencode"
	"github.com/permshift/permshift/permission"
)

// whyStricter explains a query that fails because OpenCode 2 is stricter than it
// expects, if the cause is the move from OpenCode 1: a rule that a migration adds,
// or a built-in rule that has changed. Otherwise it returns "".
func (s *Start) whyStricter(a *model.Agent, q Query, by *model.Rule) string {
	stricter := by != nil && !slices.ContainsFunc(q.expected(), func(e permission.Effect) bool { return e.Strictness() >= by.Effect.Strictness() })
	switch {
	case s.Config.Version != model.V2 || !stricter:
		return ""
	case !by.Builtin():
		if purpose := s.purposeOf(a, by); purpose != "" {
			return "stricter since the migration, which added this rule " + purpose
		}
	case s.passedByDefault(a, q):
		return "stricter since OpenCode 2, whose built-in rules differ here from OpenCode 1's"
	}
	return ""
}

// purposeOf says why a migration adds a rule like this one of an agent's, or returns "" if it would not.
func (s *Start) purposeOf(a *model.Agent, rule *model.Rule) string {
	typed := func(r *model.Rule) permission.Rule {
		return permission.Rule{Action: r.Action, Resource: r.Pattern, Effect: r.Effect}
	}
	var gate permission.Rules
	for _, r := range a.Rules {
		if r.Builtin() || r == rule {
			continue
		}
		if compare.AppliesTo(r, compare.Gate) {
			gate = append(gate, typed(r))
		}
		switch original := typed(r); {
		case r.Action != rule.Action:
		case r.Action == "shell" && slices.Contains(guard.RedirectTwins(original), typed(rule)):
			return fmt.Sprintf("so that %s still holds before a redirect", r)
		case slices.Contains(guard.DriveTwins(original), typed(rule)):
			return fmt.Sprintf("so that %s holds on Windows too", r)
		case (r.Action == "read" || r.Action == "edit") && slices.Contains(guard.FolderTwins(original), typed(rule)):
			return fmt.Sprintf("so that %s still holds when OpenCode is started in a subfolder", r)
		}
	}
	switch {
	case slices.Contains(guard.ShellPaths(gate), typed(rule)):
		return "because OpenCode 2 no longer checks whether a command's paths lie outside the project"
	case typed(rule) == guard.Outside(s.Config.Release())[0]:
		return "because OpenCode 2 no longer asks outside the project"
	}
	return ""
}

// passedByDefault reports whether OpenCode 1's built-in rules alone pass a query.
func (s *Start) passedByDefault(a *model.Agent, q Query) bool {
	c := opencode.ReadAt(s.Setup.With(s.Setup.Files, nil), s.Config.Place).Config(model.V1)
	was := c.Agent(a.ID)
	if was == nil {
		was = c.Agent(DefaultAgent)
	}
	return newAsker(c, 0).ask(was, q).Passed
}
