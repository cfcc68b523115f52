package recipes

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/prove"
	"github.com/permshift/permshift/internal/secret"
	"github.com/permshift/permshift/permission"
)

func (p *page) blocked() {
	d := cmp.Or(p.summary.blocked, p.summary.drafts[0])
	if p.summary.undecided {
		p.say("Nothing was written: permshift cannot prove what %s would do here.", p.names())
		for _, f := range p.Report.Findings {
			if f.Code == prove.UndecidedCode {
				p.list("Needs you:", [][]string{{findingText(f), f.Fix}})
			}
		}
		return
	}
	p.say("Nothing was written: %s conflicts with other rules.", d.name)
	headings := map[ConflictKind]string{
		Lifted: "It would lift:",
		Killed: "It would leave these with no effect:",
		Wins:   "These would override it:",
	}
	for _, kind := range []ConflictKind{Lifted, Killed, Wins} {
		p.list(headings[kind], p.conflicts(slices.DeleteFunc(slices.Clone(p.Obstacles), func(c Conflict) bool { return c.Kind != kind })))
	}
	p.list("What you can do:", p.remedies(d))
}

func (p *page) remedies(d *draft) [][]string {
	if opening := p.openFolderFirst(d); opening != nil {
		return [][]string{opening}
	}
	var remedies [][]string
	var repeats []string
	replaceable, isDeny, ownRules := true, false, false
	for _, c := range p.Obstacles {
		if c.Kind == Lifted && c.inherited && c.Rule.Effect == deny && c.Rule.Action != policyAction {
			if !secret.In(c.Rule.Resource) {
				repeats = append(repeats, addCommand(c.Rule, AddOptions{Agent: c.owner}))
			}
		}
		forcedAsk := d.insteadOfAsk != "" && c.Rule.Effect == ask && !c.inherited
		replaceable = replaceable && c.Rule.Effect != deny && (c.Kind == Killed || forcedAsk)
		isDeny = isDeny || c.Rule.Effect == deny
		ownRules = ownRules || c.Kind != Lifted
	}
	switch {
	case len(repeats) == 0 || p.summary.global:
	case p.summary.syntax == model.V1:
		// There a repeated key keeps the place that the global config gave it.
		remedies = append(remedies, []string{"Add it to the global config, where it goes before your denies."})
	default:
		remedies = append(remedies,
			append([]string{"Repeat your personal denies in the project, then run this again:"}, repeats...),
			[]string{"Or add it to the global config, where it goes before them."})
	}
	if d.agent != nil && ownRules {
		remedies = append(remedies, []string{"Give it another name: permshift recipe " + d.name + " --into .opencode/agents/NAME.md"})
	}
	if d.canBePolicy && !d.policy && ownRules {
		remedies = append(remedies, []string{"Add it with --policy. No rule can override a policy, and yours stay as they are."})
	}
	switch {
	case d.force:
	case replaceable:
		remedies = append(remedies, []string{"Run it again with --force, which replaces those rules."})
	case d.single && isDeny:
		remedies = append(remedies, []string{"If you mean to lift that deny, run it again with --force."})
	}
	if len(repeats) == 0 || p.summary.global {
		remedies = append(remedies, []string{"Change or delete those rules."})
	}
	return remedies
}

// openFolderFirst returns the remedy for a file rule that only the check on outside folders stands against, or nil.
func (p *page) openFolderFirst(d *draft) []string {
	if !d.single {
		return nil
	}
	s := d.sections[0]
	r := s.rules[0]
	other := func(c Conflict) bool { return c.Rule.Action != compare.Gate || c.Rule.Effect != ask }
	isFile := r.Action == "read" || r.Action == "edit"
	isOutside := strings.HasPrefix(r.Resource, "/") || strings.HasPrefix(r.Resource, "~/")
	if !isFile || !isOutside || slices.ContainsFunc(p.Obstacles, other) {
		return nil
	}
	fixedStart, _, _ := strings.Cut(r.Resource, "*")
	folder := permission.Rule{Action: compare.Gate, Resource: path.Dir(fixedStart+"x") + "/*", Effect: allow}
	return []string{
		"A path outside the project is checked by its folder first. This opens that folder, to reading and editing alike:",
		secret.Mask(addCommand(folder, AddOptions{Agent: s.agent, Global: p.summary.global})),
	}
}

func findingText(f golden.Finding) string {
	if f.File == "" {
		return f.Message
	}
	return fmt.Sprintf("%s:%d  %s", f.File, f.Line, f.Message)
}
