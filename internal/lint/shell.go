package lint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	v2 "github.com/permshift/permshift/internal/opencode/v2"
	"github.com/permshift/permshift/permission"
)

var (
	// homeWord matches an argument that starts a path at the home folder.
	homeWord = regexp.MustCompile(` (~|\$HOME)/`)
	// wholeCommand matches a pattern that names a command by its first words. One
	// with a wildcard among them is a guess at some flag, and promises less.
	wholeCommand = regexp.MustCompile(`^[a-z][a-z0-9_.-]*( [^*?]*)?\**$`)
)

func (l *linter) checkShell() {
	// One leak shows that a list of denies is not tight, so each block gets one of each kind.
	type block struct {
		path, agent string
		kind        int
	}
	leaked := map[block]bool{}
	for _, p := range slices.Concat(l.rules, l.policies) {
		pattern, isShell := strings.CutPrefix(p.Resource, "shell:")
		if p.Action != "tool.use" {
			pattern, isShell = p.Resource, actionOf(p.Rule) == "shell"
		}
		if !isShell || l.explained[p.Entry()] || l.file(p.Rule).HasPlaceholder(p.Pattern) {
			continue
		}
		l.home(p)
		if l.unseen(p, pattern) || p.Effect != permission.Deny || !wholeCommand.MatchString(pattern) {
			continue
		}
		line := l.sample("shell", glob.Region{In: l.set(pattern)})
		for kind, other := range respellings(line) {
			key := block{p.Source.Path, p.Agent, kind}
			if other == "" || leaked[key] || decide(p.config, p.agent, "shell", other).Effect != permission.Allow ||
				decide(p.config, p.agent, "shell", line).Effect != permission.Deny {
				continue
			}
			leaked[key] = true
			l.report(leakyDeny, p.Source, note{
				message: "shell rules match text, so another spelling of a denied command is allowed",
				example: l.call("shell", other), fix: `start the shell rules with "*" ask, and allow the commands that you trust`,
			})
			break
		}
	}
	for _, st := range l.starts {
		c := st.configs()[0]
		for _, a := range c.Agents {
			l.unhidden(c, a)
		}
	}
}

// unseen finds an ask or deny for a line that OpenCode does not put to the rules
// as it stands, and that therefore gets a looser answer.
func (l *linter) unseen(p placed, pattern string) bool {
	if !looser(permission.Allow, p.Effect) || glob.IsCatchAll(pattern) {
		return false
	}
	line := strings.NewReplacer("*", "x", "?", "x").Replace(strings.TrimSuffix(pattern, "*"))
	if strings.HasSuffix(line, " ") || strings.HasSuffix(line, "=") {
		line += "x"
	}
	d := compare.Decide(p.config, p.agent, model.Call{Action: "shell", Resource: line})
	if d.Raised.Unknown != "" || !looser(d.Effect, p.Effect) || slices.ContainsFunc(d.Steps, func(s compare.Step) bool { return l.set(pattern).Has(s.Resource) }) {
		return false
	}
	n := note{example: l.call("shell", line)}
	switch name, _, _ := strings.Cut(line, " "); {
	case len(d.Steps) > 1 && strings.ContainsAny(line, "|&;"):
		n.message = "OpenCode splits a pipeline or chain and checks each command on its own, so this rule misses the line that it spells"
		n.fix = "write a rule for the one command that matters, such as the last"
	case len(d.Steps) == 0 && (name == "cd" || name == "export"):
		n.message = "OpenCode puts no cd or export to the shell rules, so this rule stops nothing"
		n.fix = "delete it; external_directory decides where cd may go"
	default:
		return false
	}
	l.report(unseenCommand, p.Source, n)
	return true
}

// respellings returns everyday ways to run the same command, each kind in its own place, or "" where one does not apply.
func respellings(line string) [3]string {
	var out [3]string
	name, rest, _ := strings.Cut(line, " ")
	switch {
	case name == "git" && rest != "" && !strings.HasPrefix(rest, "-"):
		out[0] = "git -C app " + rest
	case name != "git" && name != "sudo" && name != "su" && name != "cd":
		out[1] = "sudo " + line
	}
	if after, ok := strings.CutPrefix(line, "rm -rf"); ok {
		out[2] = "rm -fr" + after
	}
	return out
}

// home looks at a shell pattern that names the home folder. Commands are matched as they are typed.
func (l *linter) home(p placed) {
	home := l.setup.Place.Home
	switch {
	case p.Action == "tool.use":
	case startsAtHome(p.Pattern):
		full := l.sample("shell", glob.Region{In: l.set(v2.Expand("read", p.Pattern, home))})
		if p.Resource == p.Pattern && !p.misses(p.config, "shell", full) || p.Resource != p.Pattern && !l.lostOnUpgrade(p, full) {
			return
		}
		n := note{
			message: "OpenCode 2 does not expand ~ or $HOME in a shell pattern, so this rule misses the path written in full",
			example: l.call("shell", full), fix: "add the same rule with the home folder written out",
		}
		if p.Version == model.V1 && l.session != nil {
			n.message = "~ and $HOME are not expanded in a session's rules, so this rule misses the path written in full"
		}
		l.report(unexpandedHome, p.Source, n)
	case homeWord.MatchString(p.Pattern):
		pattern := homeWord.ReplaceAllLiteralString(p.Pattern, " "+home+"/")
		if full := l.sample("shell", glob.Region{In: l.set(pattern)}); p.misses(p.config, "shell", full) {
			l.report(homeArgument, p.Source, note{
				message: "~ and $HOME are plain text in a shell pattern, so this rule misses the path written in full",
				example: l.call("shell", full), fix: "add the same rule with the home folder written out",
			})
		}
	}
}

// lostOnUpgrade reports whether a rule decides a command in OpenCode 1 that OpenCode 2 decides otherwise.
func (l *linter) lostOnUpgrade(p placed, line string) bool {
	a := p.start.v2.Agent(p.agent.ID)
	return a != nil && decide(p.config, p.agent, "shell", line) == p.Rule && decide(p.start.v2, a, "shell", line).Effect != p.Effect
}

// unhidden finds a list that denies every command, and ends in a rule that keeps the tool on offer.
func (l *linter) unhidden(c *model.Config, a *model.Agent) {
	list := rulesFor(a.Rules, "shell")
	last := list[len(list)-1]
	if last.Builtin() || last.Hides() || a.Internal {
		return
	}
	for _, r := range slices.Backward(list) {
		if r.Effect != permission.Deny {
			return
		}
		if glob.IsCatchAll(r.Resource) {
			break
		}
	}
	if compare.Decide(c, a, model.Call{Action: "shell", Resource: compare.UncheckedLine}).Effect == permission.Allow {
		l.report(unhiddenShell, last.Source, note{
			message: "every command is denied, but the shell tool is hidden only if its last rule denies \"*\"; lines that raise no check still run",
			example: l.call("shell", compare.UncheckedLine), fix: fmt.Sprintf(`make "*" deny the last shell rule, after %s`, words(last)),
		})
	}
}
