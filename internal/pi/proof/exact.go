package proof

import (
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

// space is the calls of one action, as strings. On each side the strictest layer decides.
type space struct {
	action        string
	region        glob.Region
	before, after []glob.List
	// A string stands for the resource prefix+string+suffix.
	prefix, suffix string
	// tool is set if the space is that of write or edit alone.
	tool string
}

// view turns the resources that a pattern matches into the strings of a space.
type view func(glob.Set) glob.Set

func whole(s glob.Set) glob.Set { return s }

func below(prefix string) view { return func(s glob.Set) glob.Set { return s.After(prefix) } }

// piList compiles rules of Pi's. The spaces hold no backslash, which OpenCode takes for a slash.
func piList(rules []*pi.Rule, v view) glob.List {
	var l glob.List
	for _, r := range rules {
		if !strings.Contains(r.Pattern, `\`) {
			l.Add(v(glob.Parse(r.Pattern)), r.Effect.Strictness())
		}
	}
	return l
}

// lists compiles OpenCode's rules for an action, and its policies.
func (p *pair) lists(action string, v view) []glob.List {
	var rules glob.List
	for _, r := range p.agent.Rules {
		if compare.AppliesTo(r, action) {
			rules.Add(v(glob.Parse(r.Resource)), r.Effect.Strictness())
		}
	}
	out := []glob.List{rules}
	kinds := [][2]string{{"tool.use", action + ":"}, {action + ".use", ""}}
	for _, kind := range kinds {
		var policies glob.List
		policies.Add(glob.All, 0)
		for _, r := range p.config.Policies {
			if r.Action == kind[0] {
				policies.Add(v(glob.Parse(r.Resource).After(kind[1])), r.Effect.Strictness())
			}
		}
		out = append(out, policies)
	}
	return out
}

// rules compares all that the text of rules decides.
func (p *pair) rules() {
	var wrappers glob.List
	wrappers.Add(glob.All, 0)
	for _, pattern := range pi.WrapperPatterns() {
		wrappers.Add(glob.Parse(pattern), permission.Ask.Strictness())
	}
	commands := space{
		action: "shell", region: glob.Everything.Without(glob.Parse(" *", "* ")),
		before: []glob.List{piList(p.pi.List("bash"), whole)}, after: p.lists("shell", whole),
	}
	// The patterns take in more than the wrappers, which is safe in one direction only.
	p.stricter(commands)
	commands.before = append(commands.before, wrappers)
	p.looser(commands)

	p.both(space{
		action: "skill", region: glob.Everything.Without(glob.Literal("", "browser")),
		before: []glob.List{piList(p.pi.List("skill"), whole)}, after: p.lists("skill", whole),
	})
	p.paths()
	if p.setup.Global {
		p.at("/" + path.Base(p.pi.Dir)).paths()
	}
	p.tools()
}

// unclean are the strings that are no clean relative path.
var unclean = glob.Parse("", "/*", "*/", "*//*", ".", "./*", "*/.", "*/./*", "..", "../*", "*/..", "*/../*")

func (p *pair) paths() {
	place := p.config.Place
	folder := func(s glob.Set) glob.Set { return s.Before("/*").After("/") }
	outside := glob.Everything.Without(unclean, glob.Union(glob.Literal(place.Root), glob.Prefix(place.Root+"/")).After("/"))
	p.both(space{
		action: pi.Gate, region: outside, prefix: "/", suffix: "/*",
		before: []glob.List{piList(p.pi.List(pi.Gate), folder)}, after: p.lists(pi.Gate, folder),
	})
	p.try(model.Call{Action: pi.Gate, Resource: "/./*"})

	// Neither a device nor a folder on the way to the project or to home is a file.
	outside = outside.Without(glob.Literal(slices.Concat(pi.Devices, setup.Chain("", place.Root), setup.Chain("", place.Home))...).After("/"))
	for _, s := range p.files(outside, "read", "read") {
		p.both(s)
	}
	for _, s := range p.files(outside, "edit", "write", "edit") {
		p.both(s)
	}
	for _, tool := range []string{"write", "edit"} {
		for _, s := range p.files(outside, "edit", tool) {
			s.tool = tool
			p.stricter(s)
		}
	}
}

// files returns the spaces of an action that stands for Pi's tools: in the start
// folder, in the rest of the repository, and outside it.
func (p *pair) files(outside glob.Region, action string, tools ...string) []space {
	layers := func(v view, gated bool) []glob.List {
		var out []glob.List
		for _, surface := range append([]string{pi.Path}, tools...) {
			out = append(out, piList(p.pi.List(surface), v))
		}
		if gated && action == "read" {
			return append(out, piList(append(p.pi.List(pi.Gate), p.pi.Readable...), v))
		} else if gated {
			return append(out, piList(p.pi.List(pi.Gate), v))
		}
		return out
	}
	spaces := []space{{
		action: action, region: glob.Everything.Without(unclean), after: p.lists(action, whole),
		before: layers(func(s glob.Set) glob.Set { return glob.Union(s, s.After(p.pi.Dir+"/")) }, false),
	}}
	for dir, up := p.pi.Dir, "../"; dir != p.config.Place.Root; dir, up = path.Dir(dir), up+"../" {
		above, name := path.Split(dir)
		spaces = append(spaces, space{
			action: action, region: glob.Everything.Without(unclean, glob.Literal(name), glob.Prefix(name+"/")), prefix: above,
			before: layers(below(above), true), after: p.lists(action, below(up)),
		})
	}
	gate := p.lists(pi.Gate, func(s glob.Set) glob.Set {
		files, ok := s.Below()
		if !ok {
			undecided(p.report, "an external_directory pattern of OpenCode's ends in ?", "end it in /*")
		}
		return files.After("/")
	})
	return append(spaces, space{
		action: action, region: outside, prefix: "/", before: layers(below("/"), true), after: append(p.lists(action, below("/")), gate...),
	})
}

// withResource are the other tools whose calls OpenCode tells apart.
var withResource = []string{"grep", "glob", "webfetch", "websearch", "subagent"}

// tools compares the tools that Pi decides by name alone.
func (p *pair) tools() {
	for _, action := range withResource {
		var before glob.List
		before.Add(glob.All, p.pi.Decide(model.Call{Action: action}).Effect().Strictness())
		p.both(space{action: action, region: glob.Everything, before: []glob.List{before}, after: p.lists(action, whole)})
	}

	patterns := []string{"*"}
	for _, r := range p.agent.Rules {
		patterns = append(patterns, r.Action)
	}
	for _, r := range p.pi.Rules {
		patterns = append(patterns, r.Surface)
	}
	for _, r := range p.pi.List("mcp")[1:] {
		name := strings.Replace(r.Pattern, ":", "_", 1)
		if patterns = append(patterns, name); r.Effect != permission.Allow && name == r.Pattern {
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

func (p *pair) both(s space) {
	p.looser(s)
	p.stricter(s)
}

func (p *pair) looser(s space) { p.search(s, s.before, s.after, true) }

func (p *pair) stricter(s space) {
	if p.twin {
		p.search(s, s.after, s.before, false)
	}
}

// search finds, for each rule of a high layer, a string that it decides and on
// which every low layer is looser.
func (p *pair) search(s space, high, low []glob.List, looser bool) {
	for _, l := range high {
		for _, part := range p.Split(l, s.region) {
			var unshown []string
			shown := p.under(part.Region, low, l.Levels[part.Rule], func(example string) bool {
				ok, settled := p.show(s, example, looser)
				if !ok && !settled {
					unshown = append(unshown, example)
				}
				return ok
			})
			if !shown && len(unshown) > 0 {
				undecided(p.report, fmt.Sprintf("the rules differ on %s %q, and no call was found that shows it", s.action, s.prefix+unshown[0]+s.suffix),
					"write the same pattern on both sides")
			}
		}
	}
}

// under calls found with strings of r on which all lists are below level, until it returns true.
func (p *pair) under(r glob.Region, lists []glob.List, level int, found func(string) bool) bool {
	if len(lists) == 0 {
		example, ok := p.Find(r)
		return ok && found(example)
	}
	l := lists[0]
	for i := len(l.Sets) - 1; i >= 0 && !p.Spent(); i-- {
		if l.Levels[i] < level {
			if in := p.Within(r, l.Sets[i]); len(in.In) > 0 {
				in = in.Without(l.Sets[i+1:]...)
				if _, ok := p.Find(in); ok && p.under(in, lists[1:], level, found) {
					return true
				}
			}
		}
		if l.Sets[i].IsAll() {
			break
		}
	}
	return false
}

// show replays an example. settled says that it is known why it shows no difference.
func (p *pair) show(s space, example string, looser bool) (shown, settled bool) {
	call := model.Call{Action: s.action, Resource: s.prefix + example + s.suffix}
	t := p.play(call, s.tool)
	if t.gap() == 0 || t.gap() > 0 != looser {
		return false, !looser && (s.tool != "" || t.before.Rule == pi.Wrapper || t.before.Layer != "bash" && s.action == "shell")
	}
	// Such a call is not reported, and so stands for no other.
	if !looser && readsOwnFolder(t) {
		return false, true
	}
	if s.tool == "" {
		p.record(t, p.cause(t))
	} else if p.play(call, "").gap() == 0 {
		p.record(t, oneEdit)
	}
	return true, true
}
