package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/opencode/release"
)

// differences lists the causes in one direction, each with examples.
func (v setupView) differences(open []cause, direction golden.Verdict) *section {
	section := &section{head: span{"Gets " + string(direction) + ":", verdictStyle(direction)}, weight: weightFailure}
	examples := 2
	if direction == golden.Stricter {
		section.weight, section.mostAlike, examples = weightAdvice, 3, 1
		if v.o.fails(direction) {
			section.weight, section.mostAlike = weightWarning, 0
		}
	}
	causes := slices.DeleteFunc(slices.Clone(open), func(c cause) bool { return (c[0].Direction == golden.Stricter) != (direction == golden.Stricter) })
	oneFix := len(causes) > 1 && !slices.ContainsFunc(causes, func(c cause) bool { return c.fix() == "" || c.fix() != causes[0].fix() })
	for _, c := range causes {
		e := v.cause(c, v.limit(examples))
		if oneFix {
			e = e[:len(e)-1]
			section.footer = item(span{"Fix for all of these: ", dim}, span{c.fix(), prose})
		}
		section.add(c[0].Code, e...)
	}
	return section
}

// cause gives the reason, at most limit examples, and last the fix, if there is one.
func (v setupView) cause(c cause, limit int) entry {
	examples := c.examples()
	first := examples[0][0]
	e := entry{placed(v.path(ruleSource(first)), span{why(first), prose}, v.tag(first.Code))}
	if first.Kind == golden.KindSetting {
		examples = nil // the cause says it all
	}
	shown := examples[:min(limit, len(examples))]
	for i, same := range shown {
		spans := same.describe(v.o.Verbose)
		if i == len(shown)-1 {
			spans = append(spans, moreLikeThis(len(examples)-len(shown)))
		}
		e = append(e, line{role: roleDetail, spans: spans})
		if v.o.Verbose {
			e.detail("Before", decidedBy(v.s.Root, same[0].Before), literal)
			e.detail("Now", decidedBy(v.s.Root, same[0].After), literal)
		}
	}
	e.detail("Fix", c.fix(), prose)
	return e
}

func moreLikeThis(n int) span {
	if n == 0 {
		return span{}
	}
	return span{" (and " + number(n) + " more like this)", dim}
}

// sideEffectCodes are the causes by which a rule that migrate adds catches more than it is meant to.
var sideEffectCodes = []string{"shell-path-twin", "redirect-twin", "subfolder-twin"}

// splitSideEffects takes the side effects of added rules out of the causes.
func splitSideEffects(all []cause) (sideEffects cause, others []cause) {
	for _, c := range all {
		if c[0].Direction == golden.Stricter && slices.Contains(sideEffectCodes, c[0].Code) {
			sideEffects = append(sideEffects, c...)
		} else {
			others = append(others, c)
		}
	}
	return sideEffects, others
}

// ruleSource is where the user's rule behind a difference stands, or "" if both are built in.
func ruleSource(d golden.Difference) string {
	for _, source := range []string{d.After.Source, d.Before.Source} {
		if source != "" && source != builtIn {
			return source
		}
	}
	return ""
}

// examples splits a cause by what changes, so that each part makes one sentence.
// The biggest step comes first, then a call that someone might make, then the part that most agents share.
func (c cause) examples() []cause {
	type change struct{ action, resource, cwd, before, after string }
	var parts []cause
	for _, same := range groupBy(c, func(d golden.Difference) change {
		return change{d.Action, d.Resource, d.Cwd, state(d.Before), state(d.After)}
	}) {
		parts = append(parts, same)
	}
	slices.SortStableFunc(parts, func(a, b cause) int {
		return cmp.Or(cmp.Compare(step(b[0]), step(a[0])), cmp.Compare(oddness(a[0]), oddness(b[0])), cmp.Compare(len(b), len(a)))
	})
	return parts
}

// oddness counts what makes an example contrived: each x that the prover put in
// for a wildcard, and a start in a subfolder.
func oddness(d golden.Difference) int {
	n := 0
	for word := range strings.FieldsFuncSeq(d.Resource, func(r rune) bool { return strings.ContainsRune(" /.", r) }) {
		if word == "x" {
			n++
		}
	}
	if d.Cwd != "" && d.Cwd != "." {
		n++
	}
	return n
}

// step is how far a decision moves along allow, ask, deny.
func step(d golden.Difference) int {
	effects := []string{"allow", "ask", "deny"}
	n := slices.Index(effects, d.After.Effect) - slices.Index(effects, d.Before.Effect)
	return max(n, -n)
}

// describe says what the agents of one example can now do, and what they could before.
func (c cause) describe(verbose bool) []span {
	d := c[0]
	agents := c.agents()
	// OpenCode's internal agents mean nothing to most readers.
	if known := slices.DeleteFunc(slices.Clone(agents), isInternal); len(known) > 0 && !verbose {
		agents = known
	}
	who := span{names(agents, capped(maxAgents, verbose)), literal}
	if slices.Contains(agents, "*") {
		who = span{"agents", prose}
	}
	switch {
	case d.Kind == golden.KindSetting:
		return []span{{join(" ", d.Action, d.Resource), literal}}
	case d.Action == "":
		return []span{who, {": " + cmp.Or(roles[state(d.Before)], state(d.Before)) + " before, now " + cmp.Or(roles[state(d.After)], state(d.After)), prose}}
	}

	can, how := " can ", ""
	switch {
	case d.After.Effect == "allow":
		how = " without asking"
	case d.After.Effect == "deny":
		can = " cannot "
	case d.Direction == golden.Looser:
		how = " after asking"
	default:
		can = " must ask to "
	}
	spans := append([]span{who, {can, prose}}, attempt(d.Action, d.Resource)...)
	spans = append(spans, span{how, prose})
	if d.Cwd != "" && d.Cwd != "." {
		spans = append(spans, span{", when started in ", prose}, span{d.Cwd, literal})
	}
	return append(spans, span{"; " + cmp.Or(earlier[d.Before.Effect], "that was not so before"), prose})
}

func isInternal(id string) bool {
	return slices.ContainsFunc(release.Current.V2.Agents, func(a release.Agent) bool { return a.ID == id && a.Internal })
}

var earlier = map[string]string{"allow": "that was allowed before", "ask": "OpenCode asked before", "deny": "that was denied before"}

// roles put an agent's mode into words.
var roles = map[string]string{"absent": "no such agent", "primary": "primary only", "subagent": "subagent only", "all": "primary and subagent"}

// verbs say what a call of each action does to its resource.
var verbs = map[string]string{
	"shell": "run", "bash": "run", "read": "read", "edit": "edit", "external_directory": "reach", "webfetch": "fetch",
	"subagent": "start the subagent", "skill": "load the skill", "opencode_read_mcp_resource": "read the MCP resource",
	"plugin.use": "run the plugin", "skill.use": "load the skill", "integration.use": "use the integration", "integration.connect": "connect the integration",
	"mcp.use": "use the MCP server", "opencode_list_mcp_resources": "list the resources of the MCP server",
}

// attempt puts a call into words, such as: run "git push".
func attempt(action, resource string) []span {
	verb, known := verbs[action]
	switch {
	case action == "opencode_session_move":
		return []span{{"move the session to another folder", prose}}
	case action == "opencode_worktree_create":
		return []span{{"make a branch and a worktree", prose}}
	case action == "subagent_depth":
		return []span{{"nest subagents to a depth of ", prose}, {resource, literal}}
	case known && resource != "":
		return []span{{verb + " ", prose}, {resource, quoted}}
	case strings.Trim(resource, "*") == "":
		return []span{{"use ", prose}, {action, literal}}
	}
	return []span{{"use ", prose}, {action, literal}, {" on ", prose}, {resource, quoted}}
}

func (v setupView) accepted(accepted []cause) *section {
	section := &section{head: span{"Accepted:", strong}, weight: weightAdvice, most: 10}
	for _, c := range accepted {
		spans := c.examples()[0].describe(v.o.Verbose)
		if c[0].Kind == golden.KindSetting {
			spans = []span{{why(c[0]), prose}}
		}
		if c[0].Reason != "" {
			spans = append(spans, span{" (" + c[0].Reason + ")", dim})
		}
		section.add("", item(spans...))
	}
	return section
}

const newAcceptsHead = "This change accepts differences of its own. Review these first:"

func (v setupView) newAccepts() *section {
	section := &section{head: span{newAcceptsHead, warn}, weight: weightFailure}
	for _, a := range v.s.NewAccepts {
		section.add("", placed(position(a.File, a.Line, 0), span{a.Text, literal}))
	}
	return section
}

// proposed ends the page with the entries that would accept what fails. They are
// never cut, because they must pass when pasted.
func (v setupView) proposed(p *page) {
	entries := slices.DeleteFunc(slices.Clone(v.s.Proposed), func(a golden.AcceptEntry) bool { return !v.o.fails(a.Direction) })
	if len(entries) == 0 || v.s.Verdict == golden.Error {
		return
	}
	p.paragraph()
	if v.s.AcceptFile == "" {
		p.entry(span{"If this is meant, save these lines as permshift.accept.yaml with a reason for each, and pass it to --accept (the action and the hook do):", prose})
		p.add(roleCode, span{"accept:", literal})
	} else {
		p.entry(span{"If this is meant, add these lines to ", prose}, span{v.s.AcceptFile, literal}, span{", with a reason for each:", prose})
	}
	for _, a := range entries {
		p.add(roleCode, span{"  - " + a.Text, literal})
	}
}
