package convert

import (
	"slices"
	"strings"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/guard"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/prove"
	"github.com/permshift/permshift/internal/secret"
	"github.com/permshift/permshift/permission"
)

// twinKinds are the ways in which one rule can lose its meaning, with the twins that keep it.
var twinKinds = []struct {
	purpose *purpose
	twins   func(permission.Rule) permission.Rules
}{
	{forSubfolders, func(r permission.Rule) permission.Rules { return twinsFor(r, guard.FolderTwins, "read", "edit") }},
	{forRedirects, func(r permission.Rule) permission.Rules { return twinsFor(r, guard.RedirectTwins, "shell") }},
}

// twinsFor returns a rule's twins for each of the actions that it speaks of. On Windows, case does not count.
func twinsFor(r permission.Rule, twins func(permission.Rule) permission.Rules, actions ...string) permission.Rules {
	var all permission.Rules
	for _, action := range actions {
		if glob.Match(r.Action, action) {
			all = append(all, twins(permission.Rule{Action: action, Resource: r.Resource, Effect: r.Effect})...)
		} else if strings.EqualFold(r.Action, action) {
			all = append(all, twins(r)...)
		}
	}
	return all
}

// protect makes a block's derived rules anew: the twins of its own rules, the
// rules for outside paths in shell commands, and the deny on moving the session.
func (rp *repairer) protect(st *start, b *block, around surroundings) {
	builtin := builtinAgent(st, b.id)
	// An internal agent gets twins only for the user's own rules. In a native setup, its rules may be those of --exact.
	internal := builtin != nil && builtin.Internal && (len(b.parts) == 0 || rp.Repair && st.reading.Native)
	if b.frozen() || b.disable || internal {
		return
	}
	old, rendered := b.items, b.draft.out
	b.items = b.withoutDerived().items
	if around.guarded || slices.ContainsFunc(b.items, func(it *item) bool { return it.from != nil && it.from.Version == model.V1 }) {
		gate := rp.gateRules(b, around)
		limits := guard.ShellPaths(gate)
		left := len(limits) > 0 && !rp.session && rp.dropRepeatedAllow(b, around)
		// A session's rules meet any agent, so an ask in them could lift that agent's deny.
		limits = slices.DeleteFunc(limits, func(limit permission.Rule) bool {
			overridden := slices.ContainsFunc(around.later, func(r permission.Rule) bool {
				return glob.Match(r.Action, limit.Action) && guard.Covers(r.Resource, limit.Resource)
			})
			return overridden || rp.session && limit.Effect == permission.Ask
		})
		rp.addTwins(st, b, around)
		rp.tighten(st, b, len(b.items), limits, forShellPaths, around)
		rp.denySessionMove(b, gate, around)
		if left {
			rendered = nil
		}
	}
	if st.reading.ServesBoth() {
		b.dropRepeats()
	}
	unchanged := slices.EqualFunc(old, b.items, func(was, is *item) bool {
		return was == is || was.derived && was.purpose == is.purpose && slices.Equal(was.rules(), is.rules())
	})
	if unchanged {
		b.items, b.draft.out = old, rendered
	} else {
		b.draft.out = nil
	}
}

// gateRules returns the rules for outside paths that a block's shell rules must follow.
func (rp *repairer) gateRules(b *block, around surroundings) permission.Rules {
	var personal, shared permission.Rules
	for _, r := range around.earlier {
		switch {
		case r.builtin || !glob.Match(r.Action, guard.Gate):
		case r.personal:
			personal = append(personal, r.Rule)
		default:
			shared = append(shared, r.Rule)
		}
	}
	for _, r := range append(b.rules(), around.later...) {
		if glob.Match(r.Action, guard.Gate) {
			shared = append(shared, r)
		}
	}
	// Where the user's own rules keep the guard out of the project, it follows them as far as asking goes.
	asksAnywhere := personal == nil && around.guarded && !rp.V2Defaults || len(guard.ShellPaths(personal)) > 0
	if asksAnywhere || around.guarded && !rp.V2Defaults && !slices.ContainsFunc(personal, decidesEveryOutsidePath) {
		return append(guard.Rules(guard.Gate, permission.Ask, "*"), shared...)
	}
	return shared
}

// dropRepeatedAllow leaves out an agent's allow for every command where that is
// the default anyway. It would override the top level's shell rules, and need its own.
func (rp *repairer) dropRepeatedAllow(b *block, around surroundings) bool {
	allowAll := permission.Rule{Action: "shell", Resource: "*", Effect: permission.Allow}
	at := slices.IndexFunc(b.items, func(it *item) bool {
		return slices.ContainsFunc(it.rules(), func(r permission.Rule) bool { return glob.Match(r.Action, allowAll.Action) })
	})
	if b.id == "" || at < 0 {
		return false
	}
	it := b.items[at]
	if !it.own || it.from.Version != model.V1 || !slices.Equal(it.rules(), []permission.Rule{allowAll}) {
		return false
	}
	for _, r := range slices.Backward(around.earlier) {
		if r.derived && r.Effect != permission.Deny || !glob.Match(r.Action, allowAll.Action) {
			continue
		}
		if r.Effect != permission.Allow {
			return false
		}
		if glob.IsCatchAll(r.Resource) {
			break
		}
	}
	it.drop("Left out: it repeats the default, and would override the checks on outside paths in commands.")
	it.dormant = false
	rp.note(golden.SeverityAdvice, it.from.Source, "repeated-default", "allowing every command repeats the default, and would override the checks on outside paths, so it is left out", "")
	return true
}

// addTwins adds the twins of the block's asks and denies. Each goes after its rule, and before any later rule that is looser.
func (rp *repairer) addTwins(st *start, b *block, around surroundings) {
	for _, it := range slices.Clone(b.items) {
		for _, r := range it.rules() {
			drives := guard.DriveTwins(r)
			if typed := it.from != nil && it.from.Pattern == r.Resource; !typed && len(drives) > 0 || rp.Repair && r.Resource == "/*" && isFileAction(r.Action) {
				rp.addDriveTwins(b, it, drives)
			}
		}
	}
	for _, kind := range twinKinds {
		// Twins that may stand in the same place are added together, as one group.
		var ends []*item
		limits := map[*item]permission.Rules{}
		for at, it := range b.items {
			if it.from == nil || it.from.Version != model.V1 && !rp.Repair {
				continue
			}
			for _, r := range it.rules() {
				if !rp.affordTwins(r) {
					return
				}
				twins := kind.twins(r)
				if len(twins) == 0 {
					continue
				}
				rp.twinWork.Spend(4 * len(twins) * (len(b.items) - at))
				end := b.nextLooser(at, twins)
				if end != nil && slices.ContainsFunc(end.rules(), func(later permission.Rule) bool {
					return glob.Match(later.Action, r.Action) && glob.IsCatchAll(later.Resource)
				}) {
					continue // The rule never applies.
				}
				if limits[end] == nil {
					ends = append(ends, end)
				}
				limits[end] = append(limits[end], twins...)
			}
		}
		for _, end := range ends {
			until := len(b.items)
			if end != nil {
				until = slices.Index(b.items, end)
			}
			slices.SortStableFunc(limits[end], func(a, b permission.Rule) int { return a.Effect.Strictness() - b.Effect.Strictness() })
			rp.tighten(st, b, until, limits[end], kind.purpose, around)
		}
	}
}

// twinBudget bounds the work on twins, over all the rounds of one migration.
const twinBudget = 2 * glob.DefaultBudget

// affordTwins charges for making a rule's twins, and reports whether the budget still holds.
// A path has twins for each of its folders, and each is held against the others.
func (rp *repairer) affordTwins(r permission.Rule) bool {
	if r.Effect != permission.Allow && r.Action != "shell" {
		folders := strings.Count(r.Resource, "/") + strings.Count(r.Resource, `\`)
		rp.twinWork.Spend(8 * min(folders*folders, twinBudget/4096) * len(r.Resource))
	}
	return !rp.twinWork.Spent()
}

// giveUp leaves a plan that is past the work budget undecided. What its proofs
// found is of a repair that was cut short, and would only mislead.
func (rp *repairer) giveUp() {
	for _, st := range rp.proofs {
		st.proof.Differences, st.proof.Undecided = nil, nil
	}
	rp.note(golden.SeverityWarning, model.Source{}, prove.UndecidedCode,
		"the rules are too many or too intricate to repair and compare within the work budget, so calls may get looser", prove.SimplerRules)
}

// addDriveTwins puts the Windows twins of an item's rule after the item, unless the block has them.
func (rp *repairer) addDriveTwins(b *block, it *item, twins permission.Rules) {
	at := slices.Index(b.items, it) + 1
	for at < len(b.items) && b.items[at].purpose == forWindows {
		at++
	}
	if at < len(b.items) && slices.Equal(b.items[at].rules(), twins) {
		return
	}
	added := b.added(forWindows, twins...)
	added.derived = true
	if b.items[at-1].purpose == forWindows {
		added.note = ""
	}
	b.insert(at, added)
}

// nextLooser returns the first item after an index that is looser than the twins for some of their calls, or nil.
func (b *block) nextLooser(at int, twins permission.Rules) *item {
	for _, it := range b.items[at+1:] {
		for _, r := range it.rules() {
			if slices.ContainsFunc(twins, func(twin permission.Rule) bool { return guard.Loosens(r, twin) }) {
				return it
			}
		}
	}
	return nil
}

// tighten inserts derived rules among a block's first items, so that those keep the limits.
func (rp *repairer) tighten(st *start, b *block, until int, limits permission.Rules, why *purpose, around surroundings) {
	if len(limits) == 0 {
		return
	}
	// A project's rules must serve teammates too, who lack this user's asks and
	// denies. But an ask that could lift one of those denies is added only where this user needs it.
	forTeam := around.earlierRules(func(r inherited) bool {
		return !r.personal || r.Effect == permission.Allow && glob.IsCatchAll(r.Resource)
	})
	var teamLimits, userLimits permission.Rules
	for _, limit := range limits {
		if limit.Effect == permission.Ask && slices.ContainsFunc(around.earlier, func(r inherited) bool { return r.personal && rp.couldLift(st, limit, r.Rule) }) {
			userLimits = append(userLimits, limit)
		} else {
			teamLimits = append(teamLimits, limit)
		}
	}
	insert := func(earlier, limits permission.Rules, keep func(permission.Rule) bool) {
		list := (&block{items: b.items[:until]}).rules()
		for _, in := range slices.Backward(guard.TightenWithin(rp.twinWork, earlier, list, limits)) {
			rules := slices.DeleteFunc(in.Rules, func(r permission.Rule) bool { return !keep(r) })
			if len(rules) == 0 {
				continue
			}
			it := b.added(why, rules...)
			it.derived = true
			b.insert(b.itemAt(in.At, until), it)
			until++
		}
	}
	insert(forTeam, teamLimits, func(permission.Rule) bool { return true })
	if userLimits == nil {
		return
	}
	forUser := around.earlierRules(func(inherited) bool { return true })
	insert(forUser, userLimits, func(r permission.Rule) bool {
		repeatsPersonalDeny := r.Effect == permission.Deny && !slices.ContainsFunc(forTeam, func(deny permission.Rule) bool {
			return deny.Effect == permission.Deny && glob.Match(deny.Action, r.Action) && guard.Covers(deny.Resource, r.Resource)
		})
		return (!repeatsPersonalDeny || rp.Global) && !secret.In(r.Resource)
	})
}

// itemAt returns the index of the item that a rule's index falls before, at most limit.
func (b *block) itemAt(rule, limit int) int {
	for i, it := range b.items[:limit] {
		if rule <= 0 && len(it.rules()) > 0 {
			return i
		}
		rule -= len(it.rules())
	}
	return limit
}

// couldLift reports whether an ask would override a deny that no policy keeps in force.
func (rp *repairer) couldLift(st *start, ask, deny permission.Rule) bool {
	if deny.Effect != permission.Deny || !glob.Match(deny.Action, ask.Action) || !guard.Overlap(deny.Resource, ask.Resource) {
		return false
	}
	policy := asPolicies(permission.Rules{deny})[0]
	planned := slices.ContainsFunc(rp.marked, func(b *block) bool { return slices.Contains(b.draft.policies, policy) })
	return !planned && !slices.ContainsFunc(st.before.Policies, func(p *model.Rule) bool { return p.Rule == policy })
}

// denySessionMove keeps the tool hidden wherever a block's rules ask or deny something.
func (rp *repairer) denySessionMove(b *block, gate permission.Rules, around surroundings) {
	restricts := func(r permission.Rule) bool { return r.Effect != permission.Allow }
	if rp.V2Defaults && !slices.ContainsFunc(gate, restricts) {
		return
	}
	speaks := func(r permission.Rule) bool { return glob.Match(r.Action, guard.SessionMove.Action) }
	var list permission.Rules
	for _, r := range around.earlier {
		if speaks(r.Rule) && (!r.personal || r.Effect != permission.Deny) {
			list = append(list, r.Rule)
		}
	}
	list = append(list, b.rules()...)
	last := func(f func(permission.Rule) bool) int {
		for i, r := range slices.Backward(list) {
			if f(r) {
				return i
			}
		}
		return 0
	}
	chosen := list[last(speaks)].Action == guard.SessionMove.Action && list[last(speaks)].Effect == permission.Allow
	// Under KeepV1 the top level names the tool in any case, which shows that the setup serves both versions.
	named := list[last(speaks)].Action == guard.SessionMove.Action || !rp.KeepV1 || b.id != ""
	if chosen || named && list.Hides(guard.SessionMove.Action) || slices.ContainsFunc(around.later, speaks) {
		return
	}
	at, _ := b.last(speaks)
	// It reads best after the rules for outside paths.
	for at+1 < len(b.items) && slices.ContainsFunc(b.items[at+1].rules(), func(r permission.Rule) bool { return r.Action == guard.Gate }) {
		at++
	}
	it := b.added(forSessionMove, guard.SessionMove)
	it.derived = true
	b.insert(at+1, it)
}
