package compare

import (
	"cmp"
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/permission"
)

// OpenCode 1 put the paths in these commands to the gate. Under an ask, only
// those that can destroy, change or reveal a file must still be asked about.
var (
	harmfulCommands = []string{"rm", "cat", "mv", "cp", "chmod", "chown"}
	pathCommands    = append(slices.Clone(harmfulCommands), "mkdir", "touch")
)

// typicalLines has a usual way to call each of them, with PATH for the path.
var typicalLines = map[string]string{
	"rm": "rm -rf PATH", "cat": "cat PATH", "mv": "mv notes.txt PATH", "cp": "cp notes.txt PATH",
	"chmod": "chmod 777 PATH", "chown": "chown root PATH", "mkdir": "mkdir PATH", "touch": "touch PATH",
}

func typicalLine(command, path string) string {
	return strings.Replace(typicalLines[command], "PATH", path, 1)
}

// proveShellLines compares what OpenCode 1 did with a line besides matching its
// commands: it put their paths to the gate, and cut the redirect off a chained one.
func (c *comparison) proveShellLines(p *proof, v view, agents [2]*model.Agent) {
	gate := v.gate[before]
	gate = gate[lastForEveryFolder(c.place.System, gate):]
	for i, r := range gate {
		// --v2-defaults gives up OpenCode 1's own prompt, and the native rule that stands for it.
		givenUp := c.options.V2Defaults && (r.Builtin() || r.Version == model.V2)
		firstGivenUp := c.options.V2Defaults && gate[0].Builtin()
		addsNothing := i > 0 && level(r) <= level(gate[0]) && !firstGivenUp
		if r.Effect != permission.Allow && !givenUp && !addsNothing && !agents[before].Internal {
			c.proveShellPaths(p, v, agents, r, i == 0)
		}
	}
	c.proveRedirects(p, v)
	for _, zone := range []Zone{ShellPath, Redirect} {
		c.findStricterTwin(p, v, agents, zone)
	}
}

// lastForEveryFolder returns the index of the last rule of the gate that matches every folder.
func lastForEveryFolder(system model.System, gate []*model.Rule) int {
	i := len(gate) - 1
	for i > 0 && !glob.IsCatchAll(strings.TrimPrefix(gate[i].Resource, system.RootPattern())) {
		i--
	}
	return i
}

// outsideArguments returns patterns for the ordinary ways to name a path that a rule of the gate matches.
func (c *comparison) outsideArguments(r *model.Rule, everyFolder bool) []string {
	drives := c.place.System.Drives
	switch {
	case everyFolder && drives && r.Effect == permission.Deny:
		return []string{"?:/*"}
	case drives:
		return nil // the other spellings are the same on every system
	case everyFolder && r.Effect == permission.Deny:
		return []string{"/*", "~/*", "../*", `"/*" *`, `'/*' *`}
	case everyFolder:
		return []string{"/*", "~/*", "../*", `"/*" *`}
	}
	paths, _ := c.parse(r.Resource).Below()
	atHome := r.Pattern != r.Resource
	var arguments []string
	if !atHome {
		for _, rest := range paths.After("/").Patterns() {
			arguments = append(arguments, "/"+rest)
		}
	}
	// A full path that happens to be this user's home folder says nothing about "~" on another machine.
	if atHome || strings.HasPrefix(r.Pattern, "*") {
		for _, rest := range paths.After(c.place.Home + "/").Patterns() {
			arguments = append(arguments, "~/"+rest)
			if atHome && !strings.HasPrefix(rest, "*") {
				arguments = append(arguments, c.place.Home+"/"+rest)
			}
		}
	}
	return arguments
}

// proveShellPaths wants the commands that name a path which a rule of the gate
// matches to be decided at least as strictly as that rule.
func (c *comparison) proveShellPaths(p *proof, v view, agents [2]*model.Agent, gate *model.Rule, everyFolder bool) {
	commands := harmfulCommands
	if gate.Effect == permission.Deny {
		commands = pathCommands
	}
	var lines glob.Set
	for _, argument := range c.outsideArguments(gate, everyFolder) {
		for _, command := range commands {
			if command != "chmod" && command != "chown" { // a mode or an owner comes first
				lines = append(lines, c.parse(command+" "+argument)...)
			}
			lines = append(lines, c.parse(command+" * "+argument)...)
		}
	}
	if lines == nil {
		return
	}
	var floor glob.List
	floor.Add(glob.All, level(gate))
	layers := c.layers("shell", [2][]*model.Rule{after: v.rules[after]}, space{}.project)
	list := layers[0].lists[after]
	isLooser := func(_, j int) bool { return list.Levels[j] < level(gate) }
	for cell := range c.prover.DiffWhere(floor, list, glob.Region{In: lines}, glob.Wanted{Pair: isLooser}) {
		if d, ok := c.looserLine(agents, cell.Region); ok {
			d.Spans = []Span{{Region: cell.Region}}
			p.add(d)
		}
	}
}

// looserLine returns a command of the region that the gate decided more strictly
// than the later side does. There is none if the gate lets all their paths through.
func (c *comparison) looserLine(agents [2]*model.Agent, region glob.Region) (Difference, bool) {
	var lines []string
	for _, path := range []string{"~/Documents", "/etc/hosts", "../other"} {
		for _, command := range pathCommands {
			lines = append(lines, typicalLine(command, path))
		}
	}
	for i := range region.In {
		part := glob.Region{In: region.In[i : i+1], Not: region.Not}
		if line, ok := c.prover.Find(part); ok {
			named, _ := part.Example(func(glob.Gap) []string { return []string{"data"} })
			lines = append(lines, Typical("shell", part, line), named, line, line+" /etc/hosts")
		}
	}
	asV1 := *c.configs[before]
	asV1.Version = model.V1
	for _, line := range lines {
		if !region.Has(line) {
			continue
		}
		call := model.Call{Action: "shell", Resource: line}
		was, is := Decide(&asV1, agents[before], call), Decide(c.configs[after], agents[after], call)
		byGate := was.Rule != nil && level(was.Rule) > level(was.Own)
		// Where native rules decide both, the setup did not have that check before either.
		if byGate && level(is.Rule) < level(was.Rule) && is.Raised.Refused == "" && (was.Rule.Version == model.V1 || was.Own.Version == model.V1) {
			return Difference{Looser: true, Call: call, Zone: ShellPath, Before: outcomeOf(was.Rule), After: is.Outcome}, true
		}
	}
	return Difference{}, false
}

// isExactLimit reports whether a rule of OpenCode 1 asks about or denies commands with a fixed end.
func isExactLimit(r *model.Rule) bool {
	return r.Version == model.V1 && r.Effect != permission.Allow && !strings.HasSuffix(r.Resource, "*")
}

// notOneCommand are the texts that OpenCode 1 never matched for a chained command.
var notOneCommand = glob.Parse("", "*>*", "*<*", "*|*", "*&*", "*;*")

// proveRedirects wants an exact ask or deny to hold for a chained command that ends in a redirect.
func (c *comparison) proveRedirects(p *proof, v view) {
	limits := marked(v.rules[before], isExactLimit)
	if !slices.Contains(limits, true) {
		return
	}
	for _, redirect := range []string{" 2>&1", " > out.txt"} {
		s := space{zone: Redirect, region: glob.Everything.Without(notOneCommand), looserOnly: true, only: [2][]bool{before: limits}}
		s.suffix[model.V2] = redirect
		c.visitDifferences(v, s, func(d Difference) {
			known := slices.ContainsFunc(p.differences, func(o Difference) bool { return o.Looser && o.Zone == Anywhere && o.Before == d.Before })
			if isExactLimit(d.Before.Own) && !known {
				d.Call.Resource = "cd src && " + d.Call.Resource
				p.add(d)
			}
		})
	}
}

// shellTwins returns the later side's new rules that are there to keep the calls of a zone from getting looser.
func (c *comparison) shellTwins(v view) map[*model.Rule]Zone {
	typed := map[string]permission.Effect{}
	for _, r := range v.rules[before] {
		if r.Version == model.V1 {
			typed[r.Resource] = r.Effect
		}
	}
	gate := 0
	for _, r := range v.gate[before] {
		gate = max(gate, level(r))
	}
	hasExact := slices.ContainsFunc(v.rules[before], isExactLimit)
	twins := map[*model.Rule]Zone{}
	for _, r := range slices.Concat(v.rules[after], c.configs[after].Policies) {
		pattern := r.Resource
		if r.Action == "tool.use" {
			pattern = strings.TrimPrefix(pattern, "shell:")
		}
		switch {
		case r.Effect == permission.Allow || typed[pattern] == r.Effect:
		case level(r) <= gate && namesOutsidePath(pattern, v.gate[before]):
			twins[r] = ShellPath
		case hasExact && strings.ContainsAny(pattern, "<>"):
			twins[r] = Redirect
		}
	}
	return twins
}

// namesOutsidePath reports whether a pattern is one of the pathCommands with what looks like a path outside the project.
func namesOutsidePath(pattern string, gate []*model.Rule) bool {
	end := strings.IndexAny(pattern, " *")
	if end <= 0 || !slices.ContainsFunc(pathCommands, func(command string) bool { return glob.Match(pattern[:min(end, len(command))], command) }) {
		return false
	}
	return strings.ContainsAny(pattern, "/~") || strings.Contains(pattern, "..") || slices.ContainsFunc(gate, func(r *model.Rule) bool {
		folder := strings.Trim(r.Resource, "*/")
		return folder != "" && strings.Contains(pattern, folder)
	})
}

// findStricterTwin adds one command that the twins of a zone make stricter, if there is any.
func (c *comparison) findStricterTwin(p *proof, v view, agents [2]*model.Agent, zone Zone) {
	var twins glob.Set
	for _, r := range v.rules[after] {
		if v.twins[r] == zone {
			twins = append(twins, c.parse(r.Resource)...)
		}
	}
	if twins == nil {
		return
	}
	add := func(d Difference) {
		d.Zone, d.Twin, d.Spans = zone, true, []Span{{Region: glob.Region{In: twins}}}
		p.add(d)
	}
	shows := func(line string) bool {
		if !twins.Has(line) {
			return false
		}
		d, differs := c.play(agents, model.Call{Action: "shell", Resource: line})
		if !differs || d.Looser || v.twins[d.After.Own] != zone {
			return false
		}
		add(d)
		return true
	}
	var lines []string
	for _, command := range slices.Concat([]string{"cat"}, pathCommands) {
		lines = append(lines, typicalLine(command, "docs/../README.md"))
	}
	if p.find(Difference{Zone: zone, Twin: true}) != nil || slices.ContainsFunc(lines, shows) {
		return
	}
	l := c.layers("shell", v.rules, space{}.project)[0]
	isTwin := marked(v.rules[after], func(r *model.Rule) bool { return v.twins[r] == zone })
	const mostTries = 20
	var first *glob.Cell
	tries := 0
	isStricter := func(i, j int) bool { return l.lists[before].Levels[i] < l.lists[after].Levels[j] }
	for cell := range c.prover.DiffWhere(l.lists[before], l.lists[after], glob.Everything, glob.Wanted{B: isTwin, Pair: isStricter}) {
		if shows(Typical("shell", cell.Region, cell.Example)) {
			return
		}
		first = cmp.Or(first, &cell)
		if tries++; tries == mostTries {
			break
		}
	}
	// The gate stopped each example too. It let the same command through with a path in the project, spelt in full.
	if first != nil {
		call := model.Call{Action: "shell", Resource: first.Example}
		add(Difference{Call: call, Before: outcomeOf(v.rules[before][first.A]), After: outcomeOf(v.rules[after][first.B])})
	}
}
