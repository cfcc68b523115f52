package convert

import (
	"slices"

	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/opencode"
	"github.com/permshift/permshift/internal/opencode/release"
	v1 "github.com/permshift/permshift/internal/opencode/v1"
	v2 "github.com/permshift/permshift/internal/opencode/v2"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/permission"
)

// inherited is a rule that OpenCode 2 reads before some block.
type inherited struct {
	permission.Rule
	// personal marks a rule from outside the project, before a block of the project.
	personal         bool
	builtin, derived bool
}

func inherit(rules permission.Rules, personal bool) []inherited {
	out := make([]inherited, len(rules))
	for i, r := range rules {
		out[i] = inherited{Rule: r, personal: personal}
	}
	return out
}

func builtin(rules permission.Rules) []inherited {
	out := inherit(rules, false)
	for i := range out {
		out[i].builtin = true
	}
	return out
}

// surroundings are the rules around a block in OpenCode 2's list.
type surroundings struct {
	earlier []inherited
	// later are the top-level rules of the same folder's files that follow a top level.
	later permission.Rules
	// guarded is set if the block's start is owed the guard.
	guarded bool
}

// earlierRules returns the earlier rules that keep picks.
func (s surroundings) earlierRules(keep func(inherited) bool) permission.Rules {
	rules := make(permission.Rules, 0, len(s.earlier))
	for _, r := range s.earlier {
		if keep(r) {
			rules = append(rules, r.Rule)
		}
	}
	return rules
}

// protectAll brings the derived rules of every block up to date. It visits each
// block once, from the first start that reads it and in OpenCode 2's order.
func (rp *repairer) protectAll() {
	var created []*setup.File
	for _, d := range rp.drafts {
		if d.created {
			created = append(created, d.file)
		}
	}
	withCreated := rp.setup.With(nil, created)
	done := map[*block]bool{}
	for _, st := range rp.starts {
		if st.onlyJudged {
			continue
		}
		files := opencode.ReadAt(withCreated, st.place).Files(model.V2)
		// The global config.json is read under its new name.
		if renamed := rp.byFile[rp.setup.File(setup.Join(st.place.Config, "config.json"))]; renamed != nil && renamed.path != renamed.file.Path {
			files = slices.Insert(slices.Clone(files), 0, renamed.file)
		}
		guarded := slices.ContainsFunc(rp.guarded, func(above *start) bool {
			return above.scope == st.scope && setup.Within(above.place.Dir, st.place.Dir)
		})
		own := st.place.Release(model.V2)
		top := rp.protectLevel(st, files, "", surroundings{earlier: builtin(own.Defaults), guarded: guarded}, done)[len(own.Defaults):]
		for _, f := range files {
			if rp.byFile[f] == nil {
				continue
			}
			for _, b := range rp.byFile[f].agents {
				if done[b] {
					continue
				}
				earlier := builtin(own.Defaults)
				if i := slices.IndexFunc(own.Agents, func(a release.Agent) bool { return a.ID == b.id }); i >= 0 {
					earlier = append(earlier, builtin(own.Agents[i].Rules)...)
				}
				rp.protectLevel(st, files, b.id, surroundings{earlier: append(earlier, top...), guarded: guarded}, done)
			}
		}
	}
}

// protectLevel protects the blocks of one agent, or of the top level, and returns the list that they end.
func (rp *repairer) protectLevel(st *start, files []*setup.File, id string, around surroundings, done map[*block]bool) []inherited {
	parts := st.reading.Tops
	if id != "" {
		parts = slices.DeleteFunc(slices.Clone(st.reading.Parts), func(part *v1.Part) bool { return part.ID != id })
	}
	for i, f := range files {
		personal := f.Scope != setup.Project && st.scope == setup.Project
		b := rp.blockIn(f, id)
		if b == nil {
			around.earlier = append(around.earlier, inherit(asRead(partsIn(parts, f)), personal)...)
			continue
		}
		if !done[b] {
			done[b], around.later = true, nil
			for _, next := range files[i+1:] {
				if later := rp.blockIn(next, id); later != nil && readTogether(f, next) {
					around.later = append(around.later, later.withoutDerived().rules()...)
				}
			}
			rp.protect(st, b, around)
		}
		for _, it := range b.items {
			for _, r := range it.rules() {
				around.earlier = append(around.earlier, inherited{Rule: r, personal: personal, derived: it.derived})
			}
		}
	}
	return around.earlier
}

// blockIn returns a file's block for an agent or for the top level, or nil if the plan has none.
func (p *plan) blockIn(f *setup.File, id string) *block {
	if d := p.byFile[f]; d != nil {
		for _, b := range d.blocks() {
			if b.id == id {
				return b
			}
		}
	}
	return nil
}

// asRead returns the rules of parts that are not rewritten, in OpenCode 2's names.
func asRead(parts []*v1.Part) permission.Rules {
	var rules permission.Rules
	for _, r := range v1.Merge(parts).Rules {
		rule := permission.Rule{Action: r.Action, Resource: r.Pattern, Effect: r.Effect}
		if r.Version == model.V1 {
			rule.Action = v2.Rename(r.Action)
		}
		rules = append(rules, rule)
	}
	return rules
}

// withoutDerived returns a copy of the block that has only the items which others are derived from.
func (b *block) withoutDerived() *block {
	return &block{draft: b.draft, id: b.id, items: slices.DeleteFunc(slices.Clone(b.items), func(it *item) bool { return it.derived })}
}
