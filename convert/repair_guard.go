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

// addGuard restores the prompt for paths outside the project, and makes sure that
// the start's JSON has "permissions", which keeps OpenCode 1 from running the
// converted agents without their rules.
func (rp *repairer) addGuard(st *start) {
	rp.idle[st] = !st.reading.Native && !rp.hasV1(st)
	if st.reading.Native || rp.idle[st] {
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
	b := rp.firstTop(st, shared)
	if b == nil {
		return
	}
	b.marker, b.draft.out = true, nil

	decided := func(r *model.Rule) bool { return decidesEveryOutsidePath(r.Rule) }
	switch {
	case rp.V2Defaults || slices.ContainsFunc(v1.Merge(shared).Rules, decided):
	case slices.ContainsFunc(b.items, func(it *item) bool { return it.guard }):
		rp.openNestedFolders(st)
	case rp.overridesGlobal(inherited):
	default:
		folders := guardFolders
		if rp.Exact {
			folders = slices.DeleteFunc(slices.Clone(folders), func(f string) bool { return f == planFolder })
		}
		guard := []*item{b.added("Ask outside the project, as OpenCode 1 did, except in OpenCode's own folders.",
			append(gateRules(permission.Ask, "*"), gateRules(permission.Allow, folders...)...)...)}
		guard[0].guard = true
		guard = append(guard, rp.namedFolders(st, b, func(f *setup.File) bool { return !rp.personal(f) })...)
		if len(b.items) > 0 {
			b.items[0].gap = true
		}
		b.insert(0, guard...)
	}
}

// hasV1 reports whether a start has anything to migrate. A config with no rules
// at all has: it relied on the prompt.
func (rp *repairer) hasV1(st *start) bool {
	ours := func(f *setup.File) bool { return f.Scope == st.scope || st.scope == setup.Global && rp.isGlobalRule(f) }
	configured, native := slices.ContainsFunc(st.reading.Files, ours) || slices.ContainsFunc(rp.skipped, ours), false
	for _, part := range slices.Concat(st.reading.Tops, st.reading.Parts) {
		if part.File.Scope != st.scope {
			continue
		}
		native = native || part.V2 && part.Native != nil
		if opencode.HasV1Block(part.File) && part.File.Kind == setup.JSON {
			return true
		}
	}
	return configured && !native || slices.ContainsFunc(rp.drafts, func(d *draft) bool {
		return d.file.Scope == st.scope && d.file.IsAgent() && slices.Contains(st.reading.Files, d.file) && d.changesAgent()
	})
}

// firstTop returns the top level of the first JSON file that a start reads and
// that can be written, making the file if there is none.
func (rp *repairer) firstTop(st *start, tops []*v1.Part) *block {
	// That of a start above this one comes first, even if OpenCode reads it later.
	for _, d := range rp.drafts {
		if d.top != nil && d.top.marker && d.file.Scope == st.scope && setup.Within(startFolder(d.file), st.place.Dir) {
			return d.top
		}
	}
	for _, f := range st.inOrder(tops) {
		if rp.writable(f) && st.owns(f) {
			return rp.draft(f).topBlock()
		}
	}
	folder := st.place.Dir
	if st.scope == setup.Global {
		folder = st.place.Config
	}
	if d := rp.create(st, folder); d != nil {
		return d.topBlock()
	}
	return nil
}

// overridesGlobal reports, with a finding, whether the guard would override the user's own rules for outside paths.
func (rp *repairer) overridesGlobal(inherited []*v1.Part) bool {
	for _, r := range v1.Merge(inherited).Rules {
		ours := r.Action == compare.Gate &&
			(r.Pattern == "*" && r.Effect == permission.Ask && r.Version == model.V2 || r.Effect == permission.Allow && slices.Contains(guardFolders, r.Pattern))
		if glob.Match(r.Action, compare.Gate) && !ours {
			rp.warnRule(r, "no-guard", "the project gets no rule that asks outside it, because that would override your own rules for outside paths",
				"teammates need their own: permshift migrate --global; or run with --isolated to add it to the project")
			return true
		}
	}
	return false
}

// openNestedFolders opens the folders that a nested config names. The guard above it cannot know them.
func (rp *repairer) openNestedFolders(st *start) {
	for _, f := range st.inOrder(st.reading.Tops) {
		if st.owns(f) && rp.writable(f) {
			b := rp.draft(f).topBlock()
			b.insert(0, rp.namedFolders(st, b, func(other *setup.File) bool { return other == f })...)
		}
	}
}

// namedFolders returns an item that opens the reference and skill folders which
// the chosen files name, as OpenCode 1 did.
func (rp *repairer) namedFolders(st *start, b *block, chosen func(*setup.File) bool) []*item {
	var patterns []string
	for _, folder := range st.before.Folders {
		f := rp.setup.File(folder.Source.Path)
		relative := !prove.Rooted(folder.Typed) && !strings.HasPrefix(folder.Typed, "{env:")
		switch {
		case !chosen(f):
		case !relative:
			patterns = append(patterns, strings.TrimRight(folder.Typed, `/\`)+"/*")
			if folder.Skills {
				rp.note(golden.SeverityAdvice, folder.Source, "skill-folder", "the guard opens all of "+folder.Typed+", where OpenCode 1 opened each skill in it",
					"narrow that rule if the folder holds more than skills")
			}
		case setup.Within(st.place.Root, folder.Path):
		case f.Scope == setup.Global && !folder.Skills:
			patterns = append(patterns, setup.Tilde(st.place.Home, folder.Path)+"/*")
		default:
			rp.note(golden.SeverityWarning, folder.Source, "unportable-path",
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
