package convert

import (
	"cmp"
	"slices"

	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	v1 "github.com/permshift/permshift/internal/opencode/v1"
	v2 "github.com/permshift/permshift/internal/opencode/v2"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/permission"
)

// planStart lays out the blocks that no earlier start has read.
func (p *planner) planStart(st *start) {
	st.rank = map[*setup.File]int{}
	for i, f := range v2.Files(p.setup, st.place) {
		st.rank[f] = i + 1
	}
	for _, d := range p.drafts {
		if d.file.Kind == setup.JSON && d.path != d.file.Path {
			st.rank[d.file] = 0 // the global config.json, under its new name
		}
	}

	p.planLevel(st, st.reading.Tops, (*draft).topBlock)
	ids, parts := v1.ByAgent(st.reading.Parts)
	for _, id := range ids {
		blocks := p.planLevel(st, parts[id], func(d *draft) *block { return d.agentBlock(id) })
		p.planSettings(st, id, parts[id], blocks)
	}
	for _, part := range st.reading.Unused {
		if p.writable(part.File) {
			b := p.draft(part.File).agentBlock(part.ID)
			p.planLevel(st, []*v1.Part{part}, func(*draft) *block { return b })
			b.disable, b.model = true, modelOf([]*v1.Part{part})
		}
	}
	p.guard(st)
}

// inOrder returns the files of the parts that OpenCode 2 reads, in its order.
func (st *start) inOrder(parts []*v1.Part) []*setup.File {
	var files []*setup.File
	for _, part := range parts {
		if _, read := st.rank[part.File]; read && !slices.Contains(files, part.File) {
			files = append(files, part.File)
		}
	}
	slices.SortFunc(files, func(a, b *setup.File) int { return cmp.Compare(st.rank[a], st.rank[b]) })
	return files
}

func partsIn(parts []*v1.Part, files ...*setup.File) []*v1.Part {
	return slices.DeleteFunc(slices.Clone(parts), func(part *v1.Part) bool { return !slices.Contains(files, part.File) })
}

// planLevel lays out the blocks of the top level or of one agent, and returns
// the new ones. OpenCode 2 appends each to those before, so each must say what
// it takes to get from OpenCode 1's merge of the earlier files to its merge with this one.
func (p *planner) planLevel(st *start, parts []*v1.Part, blockOf func(*draft) *block) []*block {
	parts = slices.DeleteFunc(slices.Clone(parts), func(part *v1.Part) bool { return p.personal(part.File) && !p.writable(part.File) })
	// What only OpenCode 1 reads is carried into the first block that can take it.
	var unread, seen []*setup.File
	for _, part := range parts {
		if _, read := st.rank[part.File]; !read {
			unread = append(unread, part.File)
		}
	}
	var blocks []*block
	var earlier []*model.Rule
	for _, f := range st.inOrder(parts) {
		if seen = append(seen, f); p.writable(f) && (f.Scope == setup.Global || st.scope == setup.Project && !p.plannedGlobal(seen)) {
			seen, unread = append(seen, unread...), nil
		}
		merged := v1.Merge(partsIn(parts, seen...)).Rules
		if p.writable(f) {
			if b := blockOf(p.draft(f)); !b.planned {
				b.planned, b.parts = true, partsIn(parts, f)
				p.layOut(st, b, earlier, merged)
				blocks = append(blocks, b)
			}
		}
		earlier = merged
	}
	return blocks
}

func (p *planner) plannedGlobal(files []*setup.File) bool {
	return slices.ContainsFunc(files, func(f *setup.File) bool { return f.Scope == setup.Global && p.writable(f) })
}

// layOut fills a block so that, appended to the rules earlier, it decides as merged does.
func (p *planner) layOut(st *start, b *block, earlier, merged []*model.Rule) {
	file := b.draft.file
	var rules, overridden []*model.Rule
	inMerged := set(merged)
	for _, part := range b.parts {
		for _, r := range slices.Concat(part.Tools.Rules(), part.Permission.Rules()) {
			if inMerged[r] {
				continue
			}
			// A rule that loses only on this machine, or only from here, still holds elsewhere.
			if winner := lastOf(merged, r.Action); winner == nil || together(file, p.fileOf(winner)) {
				overridden = append(overridden, r)
			} else {
				rules = append(rules, r)
			}
		}
	}
	was := map[*model.Rule]int{}
	for i, r := range earlier {
		was[r] = i
	}
	rules = closure(rules, merged, func(i int, r *model.Rule) bool {
		at, inherited := was[r]
		// A later file's tools can move an earlier key ahead of others.
		return !inherited || i > 0 && slices.ContainsFunc(merged[:i], func(o *model.Rule) bool {
			other, ok := was[o]
			return ok && other > at && conflict(o, r)
		})
	})
	for _, r := range rules {
		p.addRule(st, b, r)
	}
	p.addIgnoredMap(st, b)
	for _, r := range overridden {
		p.addOverridden(b, r, lastOf(merged, r.Action))
	}
	p.dropErased(b, earlier, merged)
	p.carryMCP(st, b)
	p.followGate(st, b)
}

func set(rules []*model.Rule) map[*model.Rule]bool {
	in := make(map[*model.Rule]bool, len(rules))
	for _, r := range rules {
		in[r] = true
	}
	return in
}

func lastOf(rules []*model.Rule, action string) *model.Rule {
	for _, r := range slices.Backward(rules) {
		if r.Action == action {
			return r
		}
	}
	return nil
}

func (p *planner) fileOf(r *model.Rule) *setup.File { return p.setup.File(r.Source.Path) }

// closure appends to chosen the rules of list that must be said, and each later
// rule that one of those would otherwise override.
func closure(chosen, list []*model.Rule, must func(int, *model.Rule) bool) []*model.Rule {
	for i, r := range list {
		if must(i, r) || slices.ContainsFunc(chosen, func(c *model.Rule) bool { return conflict(c, r) }) {
			chosen = append(chosen, r)
		}
	}
	return chosen
}

// conflict reports whether the order of two rules can matter.
func conflict(a, b *model.Rule) bool {
	if a.Effect == b.Effect && a.Hides() == b.Hides() {
		return false
	}
	sameTool := overlap(a.Action, b.Action) || a.Version != b.Version && overlap(newName(a.Action), newName(b.Action))
	return sameTool && overlap(a.Resource, b.Resource)
}

func overlap(a, b string) bool {
	switch {
	case a == b || a == "*" || b == "*":
		return true
	case glob.IsLiteral(a):
		return glob.Match(b, a)
	case glob.IsLiteral(b):
		return glob.Match(a, b)
	}
	prover := glob.NewProver(100_000)
	return len(prover.Intersect(glob.Parse(a), glob.Parse(b))) > 0 || prover.Spent()
}

// addOverridden keeps, as a comment, a rule that another key of the same name replaced.
func (p *planner) addOverridden(b *block, r, winner *model.Rule) {
	it := &item{block: b, from: r, own: true, forms: [][]permission.Rule{nil}}
	// "bash": true under tools only makes way for the rules under permission.
	it.silent = winner != nil && (winner.Effect == r.Effect && winner.Pattern == r.Pattern || r.Effect == permission.Allow && r.Key == winner.Key && winner.Pattern != "*")
	if !it.silent {
		it.why = "Left out: OpenCode 1 replaced it with another entry for " + r.Action + "."
		by := "another entry for " + r.Action
		if winner != nil {
			by += " (" + winner.Source.String() + ")"
		}
		p.warnRule(r, "overridden-rule", r.String()+" was replaced by "+by+" in OpenCode 1, so it is left out", "")
	}
	at := slices.IndexFunc(b.items, func(o *item) bool { return o.from != nil && o.from.Action == r.Action })
	b.insert(max(at, 0), it)
}

// dropErased takes out of earlier files the rules that this one wiped out. No
// rule appended here could bring back what they had covered.
func (p *planner) dropErased(b *block, earlier, merged []*model.Rule) {
	inMerged := set(merged)
	for _, r := range earlier {
		if inMerged[r] || slices.ContainsFunc(merged, func(o *model.Rule) bool {
			return o.Action == r.Action && (o.Pattern == r.Pattern || glob.IsCatchAll(o.Pattern))
		}) {
			continue
		}
		for _, d := range p.drafts {
			for _, other := range append([]*block{d.top}, d.agents...) {
				if other == nil || other == b || other.id != b.id || !together(d.file, b.draft.file) {
					continue
				}
				for _, it := range other.items {
					if it.from != nil && it.from.Version == model.V1 && it.from.Action == r.Action && it.from.Pattern == r.Pattern {
						it.drop("Left out: " + b.draft.file.Name + " replaced it in OpenCode 1.")
						p.warnRule(it.from, "overridden-rule", it.from.String()+" was replaced by "+b.draft.file.Name+" in OpenCode 1, so it is left out", "")
					}
				}
			}
		}
	}
}
