package proof

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/opencode/release"
	"github.com/permshift/permshift/internal/pi"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/permission"
)

// layers gives the prover the lists in which Pi decides a call.
type layers struct {
	*pi.Policy
	// tool is write or edit to look at that tool alone, and else "".
	tool string
}

// Layers implements [compare.Layered].
func (l layers) Layers(action, folder string) ([]glob.List, glob.Set) {
	whole := func(s glob.Set) glob.Set { return s }
	switch action {
	case "shell":
		wrappers := constant(permission.Allow)
		for _, pattern := range pi.WrapperPatterns() {
			wrappers.Add(glob.Parse(pattern), permission.Ask.Strictness())
		}
		// Both programs trim a command.
		return []glob.List{compile(l.List("bash"), whole), wrappers}, glob.Parse(" *", "* ")
	case "skill":
		return []glob.List{compile(l.List("skill"), whole)}, glob.Literal("", "browser")
	case pi.Gate:
		return []glob.List{compile(l.List(pi.Gate), func(s glob.Set) glob.Set { return s.Before("/*") })}, nil
	case "read", "edit":
		return l.files(action, folder)
	}
	return []glob.List{constant(l.Decide(model.Call{Action: action}).Effect())}, nil
}

// files returns the layers for the files below a folder.
func (l layers) files(action, folder string) ([]glob.List, glob.Set) {
	relative, inside := strings.CutPrefix(folder, setup.Join(l.Dir, ""))
	below := func(s glob.Set) glob.Set {
		if inside {
			return glob.Union(s.After(relative), s.After(folder))
		}
		return s.After(folder)
	}
	tools := []string{cmp.Or(l.tool, action)}
	if action == "edit" && l.tool == "" {
		tools = append(tools, "write")
	}
	var lists []glob.List
	for _, surface := range append(tools, pi.Path) {
		lists = append(lists, compile(l.List(surface), below))
	}
	if !inside {
		gate := l.List(pi.Gate)
		if action == "read" {
			gate = append(gate, l.Readable...)
		}
		lists = slices.Insert(lists, 1, compile(gate, below)) // beside OpenCode's gate
	}
	// Neither a device nor a folder on the way to the home folder is a file.
	noFiles := glob.Literal(slices.Concat(pi.Devices, setup.Chain("", l.Home))...).After(folder)
	// A rule for "?:/*" is for Windows, and not for a folder of such a name.
	return lists, glob.Union(noFiles, glob.Parse("?:/*"))
}

// compile turns rules into a list over the strings that project makes of their
// patterns. The prover's strings hold no backslash, which OpenCode takes for a slash.
func compile(rules []*pi.Rule, project func(glob.Set) glob.Set) glob.List {
	var l glob.List
	for _, r := range rules {
		if !strings.Contains(r.Pattern, `\`) {
			l.Add(project(glob.Parse(r.Pattern)), r.Effect.Strictness())
		}
	}
	return l
}

func constant(effect permission.Effect) glob.List {
	var l glob.List
	l.Add(glob.All, effect.Strictness())
	return l
}

// rules compares all that the text of rules decides.
func (p *pair) rules() {
	p.search("shell", "")
	p.search("skill", "")
	p.paths()
	if p.setup.Global {
		p.at("/" + path.Base(p.pi.Dir)).paths()
	}
	for _, action := range withResource {
		p.search(action, "")
	}
	p.tools()
}

func (p *pair) paths() {
	p.search(pi.Gate, "")
	p.search("read", "")
	p.search("edit", "")
	if p.inPi {
		p.search("edit", "write")
		p.search("edit", "edit")
	}
}

// example is a call that the prover finds to differ.
type example struct {
	call   model.Call
	looser bool
}

// examplesFor runs the prover on an action. Most agents share most of their rules, so its answers are kept.
func (p *pair) examplesFor(action, tool string) []example {
	var key strings.Builder
	fmt.Fprintf(&key, "%q", []string{action, tool, p.piAgent, p.pi.Dir, p.config.Place.Dir})
	for _, r := range p.agent.Rules {
		if compare.AppliesTo(r, action) || compare.AppliesTo(r, pi.Gate) {
			fmt.Fprintf(&key, "%q", r.Rule)
		}
	}
	found, ok := p.proved[key.String()]
	if !ok {
		compare.Against(p.Prover, layers{p.pi, tool}, p.config, p.agent, action, func(call model.Call, looser bool) {
			found = append(found, example{call, looser})
		})
		p.proved[key.String()] = found
	}
	return found
}

// search records the differences that the prover finds for an action, once each has been replayed.
func (p *pair) search(action, tool string) {
	var unshown []model.Call
	for _, e := range p.examplesFor(action, tool) {
		call, looser := e.call, e.looser
		call.Resource = p.typed(call)
		unlikely := action != "shell" && farFetched.Has(call.Resource)
		if looser && tool != "" || !looser && (!p.inPi || unlikely) {
			continue
		}
		t := p.play(call, tool)
		switch replays := t.gap() != 0 && t.gap() > 0 == looser; {
		case replays && tool == "":
			p.record(t, p.cause(t))
		case replays && p.play(call, "").gap() == 0:
			p.record(t, oneEdit)
		case tool == "" && (looser || action != "shell"):
			// Pi has more layers for a command, and they can only make it stricter.
			unshown = append(unshown, call)
		}
	}
	if len(unshown) > 0 && !p.hasLooser(action) {
		undecided(p.report, fmt.Sprintf("the rules differ on %s %q, and no call was found that shows it", action, unshown[0].Resource),
			"write the same pattern on both sides")
	}
}

// farFetched are the names that a rule for "*../" also matches, and that nobody gives a folder.
var farFetched = glob.Parse("*?../*")

// typed returns a call's resource as a model would give it: a file of the project by its relative path.
func (p *pair) typed(call model.Call) string {
	if call.Action == "read" || call.Action == "edit" {
		return strings.TrimPrefix(call.Resource, setup.Join(p.config.Place.Dir, ""))
	}
	return call.Resource
}

// withResource are the other tools whose calls OpenCode tells apart.
var withResource = []string{"grep", "glob", "webfetch", "websearch", "subagent"}

// tools compares the tools that Pi decides by name alone.
func (p *pair) tools() {
	patterns := []string{"*"}
	for _, r := range p.agent.Rules {
		patterns = append(patterns, r.Action)
	}
	for _, r := range p.pi.Rules {
		patterns = append(patterns, r.Surface)
	}
	for _, r := range p.pi.List("mcp")[1:] {
		name := strings.Replace(r.Pattern, ":", "_", 1)
		patterns = append(patterns, name)
		if r.Effect != permission.Allow && name == r.Pattern {
			patterns = append(patterns, name+"_*", "*_"+name)
		} else if !strings.Contains(name, "_") {
			patterns = append(patterns, name+"_*")
		}
	}
	slices.Sort(patterns)
	var sets []glob.Set
	for _, pattern := range slices.Compact(patterns) {
		sets = append(sets, glob.Parse(pattern))
	}
	// These are compared above, or are tools of one program alone.
	apart := glob.Union(glob.Parse("", "shell", "browser", "opencode_*", "mcp_*"), glob.Literal(slices.Concat(pi.Surfaces, withResource, release.V2.Unchecked)...))
	for _, name := range p.Samples(sets, apart) {
		if !apart.Has(name) {
			p.try(model.Call{Action: name, Resource: "*"})
		}
	}
}
