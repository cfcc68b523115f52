package plan

import (
	"errors"
	"slices"
	"strings"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/mixed"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/oc1"
	"github.com/permshift/permshift/internal/session"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/internal/tree"
	"github.com/permshift/permshift/internal/verdict"
)

// Session plans and proves the conversion of a lone file that holds a session's
// rules. They can meet any agent, so no agent's own rule is ever said again in
// them, and the prompt for outside paths is left to the config.
func Session(s *setup.Setup, o Options) (*Result, error) {
	o.V2Defaults = true
	p := newPlanner(s, o)
	if err := p.choose(); err != nil {
		return nil, err
	}
	f := s.Given
	if s.Form != setup.LoneFile {
		return nil, errors.New("--from session takes a file that holds an array of rules, or - for stdin")
	}
	before := session.Read(f)
	switch {
	case before == nil && f.Err != nil && f.Kind == setup.JSON:
		p.noteBroken(f, oc1.CheckRules(f))
	case before == nil:
		p.note(golden.SeverityError, f.At(tree.Pos{Line: 1, Column: 1}), "invalid-value", "this is no list of rules",
			`give an array of {"permission", "pattern", "action"}; from a whole session, take its "permission"`)
	default:
		p.noteBroken(f, before.Faults)
	}
	if len(p.report.Findings) > 0 {
		return p.result(), nil
	}

	st := &start{place: s.Place, scope: setup.Project, reading: &mixed.Reading{}, rank: map[*setup.File]int{f: 1}, before: before.Config(s.Place)}
	p.starts, p.session = []*start{st}, true
	b := p.draft(f).topBlock()
	for _, r := range before.Rules {
		p.addSessionRule(st, b, r)
	}
	p.carryMCP(st, b)
	p.followGate(st, b)
	for again := true; again; again = p.tryOtherForms() {
		after := p.renderSession(b, before)
		if after == nil {
			break
		}
		st.after = after.Config(s.Place)
		st.proof = compare.Configs(st.before, st.after, compare.Options{V2Defaults: true, Queries: verdict.Queries()})
	}
	return p.result(), nil
}

func (p *planner) addSessionRule(st *start, b *block, r *model.Rule) {
	p.addRule(st, b, r)
	if r.Version != model.V1 {
		return
	}
	it := b.items[len(b.items)-1]
	if it.dormant && strings.IndexAny(r.Pattern, "~$") == 0 && isFileAction(r.Action) {
		// With no ~ expanded, it does nothing in either version.
		it.dormant, it.forms = false, append(it.forms[:0], with(r.Rule, r.Effect, r.Pattern))
	}
	if r.Action == "skill" && !glob.IsCatchAll(r.Pattern) {
		p.warnRule(r, "skill-id", "OpenCode 2 matches a skill's folder, not its name:, and no skill is read here", "check that the two are the same")
	}
	names := session.Fields[model.V1]
	for _, e := range r.Entry().Value.Entries {
		if !slices.Contains(names[:], e.Key) {
			p.note(golden.SeverityWarning, b.draft.file.At(e.Pos), "dropped-value", e.Key+" is no part of a rule, so it is left out", "")
		}
	}
}

// renderSession prints the block in place of the old array, and reads it back.
func (p *planner) renderSession(b *block, before *session.Session) *session.Session {
	d := b.draft
	if d.out = d.file; before.Version == model.V2 {
		return before
	}
	var elements []*tree.Entry
	for _, it := range b.items {
		elements = append(elements, it.entries()...)
	}
	data, err := before.Doc.Rewrite(before.Doc.Root.With(elements), before.Doc.HasComments)
	if err != nil {
		p.noteUnwritable(d.file, err)
		return nil
	}
	d.out = p.setup.Apply(setup.Edit{File: d.file, Data: data})
	after := session.Read(d.out)
	p.index(b, tree.NewObject(tree.Member("permissions", after.Doc.Root)))
	return after
}
