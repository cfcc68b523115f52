package convert

import (
	"slices"

	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/guard"
	"github.com/permshift/permshift/internal/model"
	v2 "github.com/permshift/permshift/internal/opencode/v2"
	"github.com/permshift/permshift/permission"
)

// followGate adds what the user's own wide rules for outside paths call for.
func (t translator) followGate(st *start, b *block) {
	restricts := func(at int, r permission.Rule) bool {
		return at >= 0 && r.Effect != permission.Allow && b.items[at].from != nil && b.items[at].from.Version == model.V1
	}
	at, gate := b.last(func(r permission.Rule) bool {
		return glob.Match(r.Action, guard.Gate) && r.Effect != permission.Allow && compare.CoversOutputFolders(st.place, v2.Expand(r.Action, r.Resource, st.place.Home))
	})
	if restricts(at, gate) {
		if folders := t.closedOutputs(st, b, at, gate.Effect); len(folders) > 0 {
			b.insert(at+1, b.added(forOutput, guard.Rules(guard.Gate, permission.Allow, folders...)...))
		}
	}
}

// closedOutputs returns the output folders that the catch-all at a place in the block closes, and that OpenCode 1 kept open.
func (t translator) closedOutputs(st *start, b *block, at int, effect permission.Effect) []string {
	agent := st.before.Agent(b.id)
	if b.id == "" && len(st.before.Agents) > 0 {
		agent = st.before.Agents[0]
	} else if agent == nil || effect != permission.Deny || !compare.CanRead(agent) {
		return nil
	}
	if agent != nil && slices.ContainsFunc(agent.Rules, func(r *model.Rule) bool {
		return r.Agent == b.id && r.Rule == permission.Rule{Action: compare.Gate, Resource: st.place.Path(st.place.Release(model.V1).Output[0]) + "/*", Effect: permission.Deny}
	}) {
		return nil
	}
	return slices.DeleteFunc(guard.OutputFolders(st.place.Release(model.V2), effect), func(folder string) bool {
		return slices.ContainsFunc(b.items[at+1:], func(it *item) bool {
			return it.from != nil && compare.AppliesTo(it.from, compare.Gate) && it.from.Effect == permission.Allow && glob.Match(it.from.Pattern, folder)
		})
	})
}
