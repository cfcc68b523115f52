// Package flatten turns the layers of a Pi policy into one ordered list of
// OpenCode 2 rules: exactly where rules can say the same, and else into the
// nearest rules that are not looser.
package flatten

import (
	"cmp"
	"errors"
	"slices"

	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	v2 "github.com/permshift/permshift/internal/opencode/v2"
	"github.com/permshift/permshift/internal/pi"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/permission"
)

// Line is a rule as it is to be written.
type Line struct {
	permission.Rule
	// Note is a comment for it, and Gap asks for a blank line above it.
	Note string
	Gap  bool
	// Purpose is set for a rule that is added so that nothing gets looser.
	Purpose *Purpose
}

// Plan is the rules for one config folder.
type Plan struct {
	Top []Line
	// Agents follow Top for the agents that have a Pi file in the same scope.
	Agents map[string][]Line
	// Limits follow Top for OpenCode's own agents, and restore what Top would lift.
	Limits map[string][]Line
	// Policies keep the denies of a global setup in force in every project.
	Policies []Line
}

// ErrTooComplex is for rules that cannot be combined within the budget.
var ErrTooComplex = errors.New("the rules are too complex to flatten; simplify the patterns that hold many * and ?")

// action is one of OpenCode's actions that has surfaces of Pi's behind it.
type action struct {
	name     string
	surfaces []string
	rules    func(agent) list
}

var actions = []action{
	{"shell", []string{"bash"}, agent.shell},
	{"read", []string{"read", pi.Path}, func(a agent) list { return a.files("read") }},
	{"edit", []string{"edit", "write", pi.Path}, func(a agent) list { return a.files("edit", "write") }},
	{"grep", []string{"grep"}, func(a agent) list { return a.search("grep") }},
	{"glob", []string{"find"}, func(a agent) list { return a.search("find") }},
	{"skill", []string{"skill"}, func(a agent) list { return a.surface("skill") }},
	{pi.Gate, []string{pi.Gate}, func(a agent) list { return a.surface(pi.Gate) }},
}

// Setup flattens the global files of a global setup, or the project files of any
// other. under, if not nil, is the global plan that OpenCode reads first: what
// that says is not said again. No personal rule gets into a project's plan.
func Setup(s *pi.Setup, under *Plan) (*Plan, error) {
	if under == nil {
		s, under = s.Only(s.Global), &Plan{}
	}
	// A project's rules are for a start in its own folder, where no path begins with "../".
	under = new(*under)
	under.Top = slices.DeleteFunc(slices.Clone(under.Top), func(l Line) bool { return l.Purpose == forParents })
	var agents []agent
	start := func(name string) agent {
		a := newAgent(s, name)
		a.globalPolicies = under.Policies
		agents = append(agents, a)
		return a
	}
	own := s.OpenCode.Place.Builtins(model.V2, nil)
	plan := &Plan{Agents: map[string][]Line{}, Limits: map[string][]Line{}}
	plan.Top = start("").lines(after(s.Home, own.Defaults, under.Top))

	before := func(id string) permission.Rules {
		rules := own.Defaults
		if i := slices.IndexFunc(own.Agents, func(a model.Agent) bool { return a.ID == id }); i >= 0 {
			rules = slices.Concat(rules, own.Agents[i].Rules)
		}
		return after(s.Home, rules, under.Top, plan.Top, under.Limits[id], under.Agents[id])
	}
	for _, f := range s.Files {
		if f.Agent != "" && f.Personal == s.Global {
			plan.Agents[f.Agent] = start(f.Agent).lines(before(f.Agent))
		}
	}
	if s.Global {
		plan.Policies = agents[0].policies(agents[1:])
	}
	for _, b := range own.Agents {
		if b.Internal || slices.Contains(s.Agents(), b.ID) {
			continue
		}
		top := after(s.Home, own.Defaults, under.Top, plan.Top)
		if lines := start("").limits(after(s.Home, slices.Concat(own.Defaults, b.Rules)), top, before(b.ID)); len(lines) > 0 {
			plan.Limits[b.ID] = lines
		}
	}
	if slices.ContainsFunc(agents, agent.Spent) {
		return nil, ErrTooComplex
	}
	return plan, nil
}

// Agent flattens all of one agent's policy, for a file that has to stand alone.
func Agent(s *pi.Setup, name string) ([]Line, error) {
	a := newAgent(s, name)
	lines := a.lines(after(s.Home, s.OpenCode.Place.Builtins(model.V2, nil).Defaults))
	if a.Spent() {
		return nil, ErrTooComplex
	}
	return lines, nil
}

func newAgent(s *pi.Setup, name string) agent {
	a := agent{algebra: algebra{glob.NewProver(glob.DefaultBudget)}, Policy: s.Policy(name)}
	if !s.Global {
		a.root = s.OpenCode.Place.Root
	}
	a.wrote = func(r *pi.Rule) bool {
		return slices.ContainsFunc(s.Files, func(f *pi.File) bool {
			return f.Path == r.Source.Path && f.Agent == name && f.Personal == s.Global
		})
	}
	return a
}

// after returns OpenCode's own rules followed by lines, as it reads them.
func after(home string, own []*model.Rule, lines ...[]Line) permission.Rules {
	var rules permission.Rules
	for _, r := range own {
		rules = append(rules, r.Rule)
	}
	for _, l := range slices.Concat(lines...) {
		if l.Purpose == forDrives {
			continue // These are added last, to the rules that are kept.
		}
		l.Resource = v2.Expand(l.Action, l.Resource, home)
		rules = append(rules, l.Rule)
	}
	return rules
}

// about returns the rules that speak of an action.
func about(rules permission.Rules, action string) list {
	var l list
	for _, r := range rules {
		if glob.Match(r.Action, action) {
			l = append(l, rule{pattern: r.Resource, effect: r.Effect})
		}
	}
	return l.trimmed()
}

// group is lines that stay together, and the place of their surface in the user's file.
type group struct {
	lines []Line
	place int
}

// lines returns what has to follow before for OpenCode to decide as the policy does.
func (a agent) lines(before permission.Rules) []Line {
	var earlier list
	for _, r := range before {
		if r.Resource == "*" {
			earlier = append(earlier, rule{pattern: r.Action, effect: r.Effect})
		}
	}
	var names []string
	for _, act := range actions {
		names = append(names, act.name)
	}
	tools := a.shared(a.prune(earlier, a.tools(), domain{Region: glob.Everything.Without(glob.Literal(names...), glob.Literal(pi.Surfaces...))}))
	// A name that also matches one of the actions has to come before that action's rules.
	first := len(tools)
	for first > 0 && !slices.ContainsFunc(names, glob.Parse(tools[first-1].pattern).Has) {
		first--
	}
	groups := []group{{a.print("", tools[:first]), -1}, {a.print("", tools[first:]), a.place(func(surface string) bool {
		return surface == "mcp" || !slices.Contains(pi.Surfaces, surface)
	})}}
	before = append(slices.Clone(before), after(a.Home, nil, groups[0].lines)...)

	for _, act := range actions {
		earlier := about(before, act.name)
		l := a.following(earlier, act)
		if act.name == "read" && liftsEnvPrompt(earlier, l) {
			l[0].why = "OpenCode asks before reading .env files, and Pi does not."
		}
		groups = append(groups, group{a.print(act.name, l), a.place(func(surface string) bool { return slices.Contains(act.surfaces, surface) })})
	}
	slices.SortStableFunc(groups, func(x, y group) int { return cmp.Compare(x.place, y.place) })

	var out []Line
	long := false
	for _, g := range groups {
		if len(g.lines) > 0 {
			g.lines[0].Gap = len(out) > 0 && (long || len(g.lines) > 2 || g.lines[0].Note != "")
			out, long = append(out, g.lines...), len(g.lines) > 2
		}
	}
	return out
}

// liftsEnvPrompt reports whether l allows everything after earlier rules that do so too, but for .env files.
func liftsEnvPrompt(earlier, l list) bool {
	if len(l) == 0 || l[0].pattern != "*" || l[0].effect != permission.Allow || earlier[0].effect != permission.Allow {
		return false
	}
	return slices.ContainsFunc(earlier, func(r rule) bool { return r.pattern == "*.env" && r.effect == permission.Ask })
}

// following returns the rules for an action that have to follow earlier ones.
func (a agent) following(earlier list, act action) list {
	d, whole := a.domain(act.name), act.rules(a)
	if act.name == "shell" && whole[0].effect != permission.Allow {
		earlier = withoutStaleTwins(earlier, whole)
	}
	all := a.prune(earlier, whole, d)
	l := a.shared(slices.Clone(all))
	if len(l) == len(all) {
		return l
	}
	if act.name == "shell" && !a.policiesKeep(all) {
		l = a.narrowRepeatedAsks(earlier, l)
	}
	// What Pi and the project alone both limit must not go with the personal rules.
	policy, fallback := *a.Policy, *a.Fallback
	policy.Rules = slices.DeleteFunc(slices.Clone(a.Rules), func(r *pi.Rule) bool { return r.Personal })
	project := a
	project.Policy, policy.Fallback, fallback.Personal = &policy, &fallback, false
	alone := act.rules(project)
	if a.Fallback.Personal {
		fallback.Effect = permission.Allow
	}
	// The shell's added rules overlap so widely that they would always seem to be lost.
	limits := act.rules
	if act.name == "shell" {
		limits = agent.commands
	}
	if a.keeps(slices.Concat(earlier, l), limits(project), limits(a), d) {
		return l
	}
	return a.prune(earlier, alone, d)
}

// shared drops from a project's rules those that come from the user's own files.
func (a agent) shared(l list) list {
	return slices.DeleteFunc(l, func(r rule) bool { return r.personal && a.root != "" })
}

func (a agent) domain(action string) domain {
	switch action {
	case "read", "edit":
		return domain{Region: a.paths()}
	case pi.Gate:
		return a.folders()
	}
	return anything
}

func (a agent) place(holds func(surface string) bool) int {
	if i := slices.IndexFunc(a.Rules, func(r *pi.Rule) bool { return holds(r.Surface) }); i >= 0 {
		return i
	}
	return len(a.Rules)
}

// limited are the actions that OpenCode withholds from some of its own agents.
var limited = []string{"edit", "subagent", "skill", "question"}

// limits returns what has to follow now for an agent of OpenCode's to be as
// strict as both its own rules and the top level.
func (a agent) limits(own, top, now permission.Rules) []Line {
	var out []Line
	for _, action := range limited {
		wanted := a.strictest(about(own, action), about(top, action))
		out = append(out, a.print(action, a.prune(about(now, action), wanted, a.domain(action)))...)
	}
	return out
}

// print returns a list as the lines of an action, or with "" as lines for whole tools.
func (a agent) print(action string, l list) []Line {
	if onPaths(action) {
		l = withDriveTwins(l)
	}
	lines := make([]Line, len(l))
	for i, r := range l {
		lines[i] = Line{Rule: r.plain(action), Purpose: r.purpose}
		switch {
		case action == "":
			lines[i].Action, lines[i].Resource = r.pattern, "*"
		case onPaths(action):
			if short := setup.Tilde(a.Home, r.pattern); v2.Expand(action, short, a.Home) == r.pattern {
				lines[i].Resource = short
			}
		}
		if i == 0 || r.reason != l[i-1].reason || r.why != l[i-1].why {
			lines[i].Note = cmp.Or(r.reason, r.why)
			lines[i].Gap = i > 0 && r.why != l[i-1].why
		}
	}
	return lines
}
