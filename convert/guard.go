package convert

import (
	"slices"
	"strings"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/opencode"
	v1 "github.com/permshift/permshift/internal/opencode/v1"
	v2 "github.com/permshift/permshift/internal/opencode/v2"
	"github.com/permshift/permshift/internal/prove"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/internal/tree"
	"github.com/permshift/permshift/permission"
)

// OpenCode's own folders, as they are spelt on any machine.
const (
	toolOutput  = "~/.local/share/opencode/tool-output/*"
	shellOutput = "~/.local/share/opencode/shell/*"
	skillFolder = "~/.config/opencode/skills/*"
	planFolder  = "~/.opencode/plan/*"
	tempFolder  = "/tmp/opencode/*"
	// repoFolder holds the clones of references that are repositories.
	repoFolder = "~/.local/share/opencode/repos/*"
)

var guardFolders = []string{toolOutput, shellOutput, skillFolder, planFolder, tempFolder}

func gateRules(effect permission.Effect, patterns ...string) []permission.Rule {
	return with(permission.Rule{Action: compare.Gate}, effect, patterns...)
}

func decidesEveryOutsidePath(r permission.Rule) bool {
	return glob.Match(r.Action, compare.Gate) && compare.CoversEveryFolder(r.Resource)
}

// guard restores the prompt for paths outside the project, and makes sure that
// the start's JSON has "permissions", which keeps OpenCode 1 from running the
// converted agents without their rules.
func (p *planner) guard(st *start) {
	st.idle = !st.reading.Native && !p.hasV1(st)
	if st.reading.Native || st.idle {
		return
	}
	var shared, inherited []*v1.Part
	for _, part := range st.reading.Tops {
		if _, read := st.rank[part.File]; part.File.Scope == st.scope {
			shared = append(shared, part)
		} else if read {
			inherited = append(inherited, part)
		}
	}
	b := p.firstTop(st, shared)
	if b == nil {
		return
	}
	b.marker, b.draft.out = true, nil

	decided := func(r *model.Rule) bool { return decidesEveryOutsidePath(r.Rule) }
	switch {
	case p.V2Defaults || slices.ContainsFunc(v1.Merge(shared).Rules, decided):
	case slices.ContainsFunc(b.items, func(it *item) bool { return it.guard }):
		p.openNestedFolders(st)
	case p.overridesGlobal(inherited):
	default:
		folders := guardFolders
		if p.Exact {
			folders = slices.DeleteFunc(slices.Clone(folders), func(f string) bool { return f == planFolder })
		}
		guard := []*item{b.added("Ask outside the project, as OpenCode 1 did, except in OpenCode's own folders.",
			append(gateRules(permission.Ask, "*"), gateRules(permission.Allow, folders...)...)...)}
		guard[0].guard = true
		guard = append(guard, p.namedFolders(st, b, func(f *setup.File) bool { return !p.personal(f) })...)
		if len(b.items) > 0 {
			b.items[0].gap = true
		}
		b.insert(0, guard...)
	}
}

// hasV1 reports whether a start has anything to migrate. A config with no rules
// at all has: it relied on the prompt.
func (p *planner) hasV1(st *start) bool {
	ours := func(f *setup.File) bool { return f.Scope == st.scope || st.scope == setup.Global && p.isGlobalRule(f) }
	configured, native := slices.ContainsFunc(st.reading.Files, ours) || slices.ContainsFunc(p.skipped, ours), false
	for _, part := range slices.Concat(st.reading.Tops, st.reading.Parts) {
		if part.File.Scope != st.scope {
			continue
		}
		native = native || part.V2 && part.Native != nil
		if opencode.HasV1Block(part.File) && part.File.Kind == setup.JSON {
			return true
		}
	}
	return configured && !native || slices.ContainsFunc(p.drafts, func(d *draft) bool {
		return d.file.Scope == st.scope && d.file.IsAgent() && d.changesAgent()
	})
}

// firstTop returns the top level of the first JSON file that a start reads and
// that can be written, making the file if there is none.
func (p *planner) firstTop(st *start, tops []*v1.Part) *block {
	// That of a start above this one comes first, even if OpenCode reads it later.
	for _, d := range p.drafts {
		if d.top != nil && d.top.marker && d.file.Scope == st.scope && setup.Within(home(d.file), st.place.Dir) {
			return d.top
		}
	}
	for _, f := range st.inOrder(tops) {
		if p.writable(f) && st.owns(f) {
			return p.draft(f).topBlock()
		}
	}
	folder := st.place.Dir
	if st.scope == setup.Global {
		folder = st.place.Config
	}
	if d := p.create(st, folder); d != nil {
		return d.topBlock()
	}
	return nil
}

// overridesGlobal reports, with a finding, whether the guard would override the user's own rules for outside paths.
func (p *planner) overridesGlobal(inherited []*v1.Part) bool {
	for _, r := range v1.Merge(inherited).Rules {
		ours := r.Action == compare.Gate &&
			(r.Pattern == "*" && r.Effect == permission.Ask && r.Version == model.V2 || r.Effect == permission.Allow && slices.Contains(guardFolders, r.Pattern))
		if glob.Match(r.Action, compare.Gate) && !ours {
			p.warnRule(r, "no-guard", "the project gets no rule that asks outside it, because that would override your own rules for outside paths",
				"teammates need their own: permshift migrate --global; or run with --isolated to add it to the project")
			return true
		}
	}
	return false
}

// openNestedFolders opens the folders that a nested config names. The guard above it cannot know them.
func (p *planner) openNestedFolders(st *start) {
	for _, f := range st.inOrder(st.reading.Tops) {
		if st.owns(f) && p.writable(f) {
			b := p.draft(f).topBlock()
			b.insert(0, p.namedFolders(st, b, func(other *setup.File) bool { return other == f })...)
		}
	}
}

// namedFolders returns an item that opens the reference and skill folders which
// the chosen files name, as OpenCode 1 did.
func (p *planner) namedFolders(st *start, b *block, chosen func(*setup.File) bool) []*item {
	var patterns []string
	for _, folder := range st.before.Folders {
		f := p.setup.File(folder.Source.Path)
		relative := !prove.Rooted(folder.Typed) && !strings.HasPrefix(folder.Typed, "{env:")
		switch {
		case !chosen(f):
		case !relative:
			patterns = append(patterns, strings.TrimRight(folder.Typed, `/\`)+"/*")
			if folder.Skills {
				p.note(golden.SeverityAdvice, folder.Source, "skill-folder", "the guard opens all of "+folder.Typed+", where OpenCode 1 opened each skill in it",
					"narrow that rule if the folder holds more than skills")
			}
		case setup.Within(st.place.Root, folder.Path):
		case f.Scope == setup.Global && !folder.Skills:
			patterns = append(patterns, setup.Tilde(st.place.Home, folder.Path)+"/*")
		default:
			p.note(golden.SeverityWarning, folder.Source, "unportable-path",
				"OpenCode 2 will ask before it enters "+folder.Typed+": a rule can only name it by a path that differs from machine to machine",
				"allow its full path under external_directory, after the guard, if that is the same for everyone")
		}
	}
	for _, top := range st.reading.Tops {
		if chosen(top.File) && namesRepository(top.Node) {
			patterns = append(patterns, repoFolder)
		}
	}
	if len(patterns) == 0 {
		return nil
	}
	slices.Sort(patterns)
	return []*item{b.added("Reference and skill folders were open in OpenCode 1.", gateRules(permission.Allow, slices.Compact(patterns)...)...)}
}

func namesRepository(root *tree.Node) bool {
	return slices.ContainsFunc(slices.Concat(root.Get("reference").Members(), root.Get("references").Members()), func(e *tree.Entry) bool {
		return e.Value.Get("repository") != nil || e.Value.Is(tree.String) && strings.IndexAny(e.Value.Text, "./~{") != 0
	})
}

// followGate adds what the user's own wide rules for outside paths call for.
func (p *planner) followGate(st *start, b *block) {
	restricts := func(at int, r permission.Rule) bool {
		return at >= 0 && r.Effect != permission.Allow && b.items[at].from != nil && b.items[at].from.Version == model.V1
	}
	if at, gate := b.last(decidesEveryOutsidePath); restricts(at, gate) && gate.Effect == permission.Deny {
		_, move := b.last(func(r permission.Rule) bool { return glob.Match(r.Action, compare.SessionMove) })
		if move.Resource != "*" || move.Effect != permission.Deny {
			b.insert(at+1, b.added("Moving the session would get past that deny.", permission.Rule{Action: compare.SessionMove, Resource: "*", Effect: permission.Deny}))
		}
	}
	// A session's rules came after OpenCode 1's own allow for its output.
	at, gate := b.last(func(r permission.Rule) bool {
		return glob.Match(r.Action, compare.Gate) && r.Effect != permission.Allow && compare.CoversOutputFolders(st.place, v2.Expand(r.Action, r.Resource, st.place.Home))
	})
	if restricts(at, gate) && !p.session {
		if folders := p.closedOutputs(st, b, at, gate.Effect); len(folders) > 0 {
			b.insert(at+1, b.added("OpenCode reads long tool output back from here.", gateRules(permission.Allow, folders...)...))
		}
	}
}

// closedOutputs returns the output folders that the catch-all at a place in the block closes, and that OpenCode 1 kept open.
func (p *planner) closedOutputs(st *start, b *block, at int, effect permission.Effect) []string {
	agent := st.before.Agent(b.id)
	if b.id == "" && len(st.before.Agents) > 0 {
		agent = st.before.Agents[0]
	} else if agent == nil || effect != permission.Deny || !compare.CanRead(agent) {
		return nil
	}
	if agent != nil && slices.ContainsFunc(agent.Rules, func(r *model.Rule) bool {
		return r.Agent == b.id && r.Rule == permission.Rule{Action: compare.Gate, Resource: st.place.Data + "/tool-output/*", Effect: permission.Deny}
	}) {
		return nil
	}
	return slices.DeleteFunc([]string{toolOutput, shellOutput}, func(folder string) bool {
		return slices.ContainsFunc(b.items[at+1:], func(it *item) bool {
			return it.from != nil && compare.AppliesTo(it.from, compare.Gate) && it.from.Effect == permission.Allow && glob.Match(it.from.Pattern, folder)
		})
	})
}
