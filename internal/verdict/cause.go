package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/oc1"
	"github.com/permshift/permshift/internal/oc2"
	"github.com/permshift/permshift/internal/setup"
)

// cause is why a difference arises. Differences with equal causes are shown as one.
type cause struct{ code, text, fix string }

const migrateFixes = "permshift migrate repairs this"

func (p Pair) cause(d compare.Difference) cause {
	upgrade := p.Before.Version == model.V1
	switch {
	case d.Kind == compare.AgentKind:
		return p.agentCause(d, upgrade)
	case d.Kind == compare.ModeKind && upgrade && d.Agents[0].ModeSource.File == "" && d.Agents[1].ModeSource.File == "":
		return cause{"default-mode", "an agent with no mode is primary in OpenCode 2, so it can no longer be a subagent", "add mode: all; " + migrateFixes}
	case d.Kind == compare.ModeKind:
		return cause{"mode", fmt.Sprintf("the mode changes from %s to %s", d.Agents[0].Mode, d.Agents[1].Mode), ""}
	case d.Agent == "*" && d.Call.Action == model.Plugins && d.Looser:
		return cause{"tool-switch", "one of OpenCode's own tools is no longer switched off, so the rules decide its calls", ""}
	case d.Agent == "*" && d.Call.Action == model.Plugins:
		return cause{"tool-switch", "one of OpenCode's own tools is switched off for every agent", ""}
	case d.Change != "":
		return cause{d.Change, "OpenCode 2 itself decides this differently (" + d.Change + ")", "permshift migrate --exact undoes this"}
	}

	was, is := d.Before.Own, d.After.Own
	if user(was) && p.dropped(d.Agent, was) != nil {
		problem := p.dropped(d.Agent, was)
		return cause{problem.Code, problem.Cause, problem.Remedy}
	}
	if was != nil && was.Version == model.V1 {
		if c, ok := p.upgradeCause(d, was, is); ok {
			return c
		}
	}
	switch {
	case d.Call.Resource == compare.UncheckedLine && d.Looser:
		return cause{"hiding", "the shell tool is no longer hidden, so lines that raise no check can run", `make shell "*" deny the last shell rule`}
	case d.Call.Resource == compare.UncheckedLine:
		return cause{"hiding", "the shell tool is now hidden, which also stops lines that raise no check", ""}
	}
	return p.editCause(d.Agent, was, is, d.Looser)
}

// editCause names the edit to the rules after which is decides a call, where was did.
func (p Pair) editCause(agent string, was, is *model.Rule, looser bool) cause {
	added, removed := user(is) && !p.has(p.Before, agent, is), user(was) && !p.has(p.After, agent, was)
	switch {
	case added && removed && oc2.Rename(was.Action) == is.Action && was.Pattern == is.Pattern:
		return cause{"changed-rule", fmt.Sprintf("%s %q changes from %s to %s", is.Key, is.Pattern, was.Effect, is.Effect), ""}
	case added:
		return cause{"added-rule", "new " + named(p.After, is), ""}
	case removed:
		return cause{"removed-rule", "the " + named(p.Before, was) + " is gone", ""}
	case looser && slices.Contains(p.Before.Policies, was):
		return cause{"policy-order", "the policy " + was.String() + " is now overridden by one that allows", policyOrder}
	case !looser && slices.Contains(p.After.Policies, is):
		return cause{"policy-order", "the policy " + is.String() + " is no longer overridden by one that allows", policyOrder}
	case user(was) && user(is):
		return cause{"rule-order", is.String() + " now wins over " + was.String(), "the last rule that matches decides, so check their order"}
	}
	return cause{"rule", "another rule now decides", ""}
}

const policyOrder = "within a file the last policy that matches decides, but between files the one read first does"

func named(c *model.Config, r *model.Rule) string {
	if slices.Contains(c.Policies, r) {
		return "policy " + r.String()
	}
	return "rule " + r.String()
}

func user(r *model.Rule) bool { return r != nil && !r.Builtin() }

// has reports whether a config gives the agent a rule that reads as r does.
func (p Pair) has(c *model.Config, agent string, r *model.Rule) bool {
	same := func(o *model.Rule) bool {
		return o.Pattern == r.Pattern && o.Effect == r.Effect && !o.Builtin() && oc2.Rename(o.Action) == oc2.Rename(r.Action)
	}
	a := c.Agent(agent)
	return slices.ContainsFunc(c.Policies, same) || a != nil && slices.ContainsFunc(a.Rules, same)
}

// dropped returns why the later config runs without a rule, if it says.
func (p Pair) dropped(agent string, r *model.Rule) *model.Problem {
	for i, problem := range p.After.Ignored {
		if problem.Source.File == r.Source.File && (problem.Code == "dropped-file" || problem.Agent == r.Agent && problem.Code != "dropped-rule") && !p.has(p.After, agent, r) {
			return &p.After.Ignored[i]
		}
	}
	return nil
}

func (p Pair) agentCause(d compare.Difference, upgrade bool) cause {
	a, other := d.Agents[0], p.After
	if a == nil {
		a, other = d.Agents[1], p.Before
	}
	for _, problem := range p.After.Ignored {
		whole := problem.Code == "dropped-file" || problem.Code == "dropped-agent"
		// With name:, the two versions know a file's agent by different ids.
		inFile := problem.Source.Path == a.Source.Path && (problem.Code == "dropped-file" || strings.HasSuffix(a.Source.Path, ".md"))
		if !d.Looser && whole && (problem.Agent == a.ID || inFile) {
			return cause{"dropped-agent", problem.Cause, problem.Remedy}
		}
	}
	renamed := slices.ContainsFunc(other.Agents, func(o *model.Agent) bool { return o.Source.File == a.Source.File })
	f := p.Setup.File(a.Source.Path)
	if f != nil && f.IsAgent() && d.Looser {
		// OpenCode 1 knew nothing of a file that lost its name to another.
		renamed = renamed || f.Root.Str("name") != "" && f.Root.Str("name") != a.ID
	}
	switch {
	case upgrade && renamed && strings.HasSuffix(a.Source.File, ".md"):
		return cause{"renamed-agent", "OpenCode 2 names an agent after its file, and ignores the name in its front matter", "rename the file; " + migrateFixes}
	case upgrade && !d.Looser && p.unread(a.Source):
		return unreadCause(a.Source)
	case d.Looser:
		return cause{"added-agent", "an agent is added, or no longer disabled", ""}
	}
	return cause{"removed-agent", "an agent is removed, disabled or no longer read", ""}
}

// upgradeCause recognises the ways in which the same words mean something else to OpenCode 2.
func (p Pair) upgradeCause(d compare.Difference, was, is *model.Rule) (cause, bool) {
	action := d.Call.Action
	isFile := action == "read" || action == "edit"
	switch {
	case action == compare.SessionMove:
		return cause{"session-move", "a new tool moves a session past the external_directory deny", "deny opencode_session_move; " + migrateFixes}, true
	case action == compare.Gate && !user(was) && !user(is):
		return cause{"outside-prompt", "OpenCode 2 does not ask before a tool reaches outside the project", `add the rule external_directory "*" ask; ` + migrateFixes}, true
	case d.Zone == compare.OutputFolder && !user(was):
		return cause{"output-folder", "the agent can no longer read its own long tool output", "allow that folder after the catch-all; " + migrateFixes}, true
	case d.Zone == compare.NamedFolder && !user(was):
		return cause{"named-folder", "OpenCode 2 does not open reference and skill folders by itself",
			"allow the folder under external_directory, by a path that starts with ~ or /"}, true
	case (action == compare.ReadMCP || action == compare.ListMCP) && !glob.Match(was.Action, action):
		return cause{"mcp-resources", "read rules no longer cover MCP resources", "repeat the rule for the MCP resource actions; " + migrateFixes}, true
	case user(is) && (Dormant(is) || !p.has(p.Before, d.Agent, is) && p.hasDormant(d.Agent, is)):
		fix := "remove it if you do not want it; permshift migrate --exact leaves it out"
		if d.Looser {
			fix = "remove it if you do not want it; permshift migrate leaves it out"
		}
		return cause{"dormant-rule", is.String() + " did nothing in OpenCode 1, and applies in OpenCode 2", fix}, true
	case action == "question" && user(is) && is.Rule == was.Rule:
		return cause{"question", "OpenCode 1 took ask for allow on the question tool, and OpenCode 2 asks", "make it allow"}, true
	case action == "skill" && d.Zone == compare.Single:
		return cause{"skill-id", "OpenCode 2 matches a skill's folder, not the name in its front matter", "use the folder's name; " + migrateFixes}, true
	case user(was) && p.unread(was.Source):
		return unreadCause(was.Source), true
	case user(was) && !glob.IsLiteral(was.Action) && !glob.Match(was.Action, action),
		user(is) && !glob.IsLiteral(is.Action) && !glob.Match(is.Action, oc1.Name(action)):
		return cause{"renamed-action", "a wildcard action matches only one of " + oc1.Name(action) + " and its new name " + action, migrateFixes}, true
	case isFile && (user(was) && p.matchesOneForm(was, d) || user(is) && p.matchesOneForm(is, d)):
		if d.Zone == compare.Inside {
			return cause{"start-folder", "OpenCode 2 matches paths from the start folder, not from the git root", "start OpenCode at the git root"}, true
		}
		return cause{"outside-path", "OpenCode 2 matches an outside path in full, where OpenCode 1 matched ../ and the rest",
			"name the folder from ~ or /, if it is the same for everyone"}, true
	case user(was) && was.Pattern != was.Resource && oc2.Expand(action, was.Pattern, p.After.Place.Home) != was.Resource:
		return cause{"home-pattern", "OpenCode 2 expands ~ and $HOME only for read, edit and external_directory", "spell the path as commands will"}, true
	case user(is) && p.has(p.Before, d.Agent, is) || user(is) && user(was) && is.Source.File != was.Source.File:
		return cause{"merge", "OpenCode 1 merged rules key by key, and OpenCode 2 only appends them", migrateFixes}, true
	}
	return cause{}, false
}

// Dormant reports whether OpenCode 2 applies a rule that OpenCode 1, given the same words, never would.
func Dormant(r *model.Rule) bool {
	if len(r.Trail) == 0 || r.Trail[0].Key == "" && r.Trail[0].Value.Get("action") != nil {
		return (r.Action == "read" || r.Action == "edit") && Rooted(r.Pattern)
	}
	fromTools := r.Entry().Value.Text == "true" || r.Entry().Value.Text == "false"
	switch r.Key {
	case "write", "patch":
		return !fromTools
	case "apply_patch", "shell", "subagent":
		return true
	}
	return (r.Key == "read" || r.Key == "edit") && Rooted(r.Pattern)
}

// Rooted reports whether a pattern starts at the home folder or at the root of the file system.
func Rooted(pattern string) bool {
	return pattern == "~" || strings.HasPrefix(pattern, "~/") || strings.HasPrefix(pattern, "$HOME") ||
		strings.IndexAny(pattern, `/\`) == 0 || len(pattern) > 2 && pattern[1] == ':' && strings.IndexAny(pattern[2:], `/\`) == 0
}

// hasDormant reports whether the earlier config held r's words where they did nothing.
func (p Pair) hasDormant(agent string, r *model.Rule) bool {
	return slices.ContainsFunc(p.Before.Agent(agent).Rules, func(o *model.Rule) bool {
		return o.Version == model.V1 && !o.Builtin() && Dormant(o) && oc2.Rename(o.Action) == r.Action && o.Pattern == r.Pattern
	})
}

func unreadCause(s model.Source) cause {
	return cause{"unread-source", "OpenCode 2 does not read " + s.File, "move what it holds to opencode.json, or run permshift migrate --global"}
}

// unread reports whether a file is one that only OpenCode 1 looks at.
func (p Pair) unread(s model.Source) bool {
	f := p.Setup.File(s.Path)
	return f != nil && !slices.Contains(oc2.Files(p.Setup, p.After.Place), f)
}

// RootPattern returns the rule behind a difference if that stands above the start
// folder, and only differs because OpenCode 2 matches paths from there. Else it returns nil.
func (p Pair) RootPattern(d compare.Difference) *model.Rule {
	if d.Kind != compare.CallKind || p.Before.Version != model.V1 || d.Call.Action != "read" && d.Call.Action != "edit" ||
		!setup.Within(p.Before.Place.Root, d.Call.Resource) {
		return nil
	}
	for _, r := range []*model.Rule{d.Before.Own, d.After.Own} {
		if user(r) && !setup.Within(p.Before.Place.Dir, r.Source.Path) && p.matchesOneForm(r, d) {
			return r
		}
	}
	return nil
}

// matchesOneForm reports whether a rule matches only one version's spelling of the example's path.
func (p Pair) matchesOneForm(r *model.Rule, d compare.Difference) bool {
	var matches []bool
	for _, v := range []model.Version{model.V1, model.V2} {
		checks := compare.Raise(p.Before, v, d.Call).Checks
		matches = append(matches, glob.Match(r.Resource, checks[len(checks)-1].Resources[0]))
	}
	return matches[0] != matches[1]
}
