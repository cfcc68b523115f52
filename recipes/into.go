package recipes

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/opencode"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/permission"
)

// Into adds the recipe to a file, in memory. See the function [Into].
func (r *Recipe) Into(path string) (*Edit, error) { return Into(path, r) }

// Into adds recipes to a config file or an agent's Markdown file, which may be new.
// They go where they lift no deny and kill no rule, the global ones included. An
// agent whose own rules would defeat a promise gets the rules too. The proof reads
// the new text back with the whole setup. Nothing is written until [Edit.Apply].
//
// The error is for a file that cannot take the recipes. Rules that are in their
// way are no error; see [Edit.Obstacles].
func Into(path string, recipes ...*Recipe) (*Edit, error) {
	if len(recipes) == 0 {
		return nil, errors.New("no recipe is named")
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: not a file; name an opencode.json or an agent's Markdown file", path)
	}
	s, err := (&setup.Loader{}).LoadOrCreate(path, setup.Options{Nested: true})
	if err != nil {
		return nil, err
	}
	if s.Given == nil || s.Given.Kind == setup.Command {
		return nil, fmt.Errorf("%s: OpenCode reads no rules from this file", path)
	}
	t, err := newTarget(s, s.Given, model.Version(recipes[0].options.OpenCode))
	if err != nil {
		return nil, err
	}
	return t.addRecipes(recipes)
}

func (t *target) addRecipes(recipes []*Recipe) (*Edit, error) {
	var drafts []*draft
	for _, r := range recipes {
		d, err := r.entry.build(r.options, t.syntax, t.file.Scope == setup.Global)
		if err == nil {
			err = t.define(d.agent)
		}
		if err == nil {
			err = t.fit(d)
		}
		if err != nil {
			return nil, err
		}
		drafts = append(drafts, d)
	}
	return t.addAll(drafts)
}

// fit leaves a draft the sections that this file is to hold.
func (t *target) fit(d *draft) error {
	if t.file.IsAgent() && d.policy {
		return fmt.Errorf("%s: an agent's file cannot hold policies; name the global opencode.json", t.file.Name)
	}
	config := t.config()
	var sections []section
	for _, s := range d.sections {
		agent := config.Agent(s.agent)
		foreign := t.file.IsAgent() && s.agent != "" && s.agent != t.agentOfFile()
		absent := s.agent != "" && agent == nil
		switch {
		case s.optional && (foreign || absent || !t.file.IsAgent() && hasCatchAll(agent, s.rules[0].Action)):
			d.promises = slices.DeleteFunc(d.promises, func(q query) bool { return q.agent == s.agent })
		case d.agent != nil || !foreign && !absent:
			sections = append(sections, s)
		case foreign:
			return fmt.Errorf("%s: %s is about the %s agent, and this file is %s's; name opencode.json", t.file.Name, d.name, s.agent, t.agentOfFile())
		default:
			return fmt.Errorf("%s: %s is about the %s agent, which this setup disables", t.file.Name, d.name, s.agent)
		}
	}
	d.sections = sections
	return nil
}

// hasCatchAll reports whether an agent's own rules decide all calls of an action, so that no top-level rule counts.
func hasCatchAll(a *model.Agent, action string) bool {
	return slices.ContainsFunc(a.Rules, func(r *model.Rule) bool {
		return r.Agent == a.ID && r.Resource == "*" && compare.AppliesTo(r, action)
	})
}

// addAll adds one draft after the other, and stops at the first that is blocked.
func (t *target) addAll(drafts []*draft) (*Edit, error) {
	e := &Edit{summary: summary{drafts: drafts, syntax: t.syntax, global: t.file.Scope == setup.Global}}
	_, settled := opencode.ReadAt(t.original, t.original.Place).Syntax()
	e.summary.shutsOutV1 = t.syntax == model.V2 && opencode.Syntax(t.file) == 0 && (!settled || slices.ContainsFunc(t.original.Files, opencode.HasV1Form))
	base := t.setup
	for _, d := range drafts {
		tr, err := t.place(d)
		if err != nil {
			return nil, err
		}
		if tr.changesSomething(t) {
			t.apply(tr.edits...)
			e.summary.noteRepairs(t, d, tr)
		}
		e.Obstacles, e.Removed = tr.obstacles, append(e.Removed, tr.removed...)
		for _, c := range tr.exceptions {
			e.Exceptions = merge(e.Exceptions, c)
		}
		e.summary.checks = append(e.summary.checks, tr.checks...)
		if len(tr.obstacles) > 0 {
			e.summary.blocked = d
			break
		}
	}
	if e.summary.blocked == nil {
		t.recheck(e, drafts[:len(drafts)-1])
	}
	t.finish(e, base)
	return e, nil
}

// recheck makes sure that later recipes have left the earlier ones' promises alone.
func (t *target) recheck(e *Edit, drafts []*draft) {
	for _, d := range drafts {
		for _, c := range t.check(d, t.setup) {
			for _, miss := range c.misses {
				if !c.optional && !c.yieldsTo(miss) {
					e.Obstacles, e.summary.blocked = merge(e.Obstacles, t.conflict(Wins, miss.Rule, c.agent, miss)), d
				}
			}
		}
	}
}

// changesSomething reports whether a trial does more than shuffle the rules that the files have.
func (tr *trial) changesSomething(t *target) bool {
	differs := len(tr.removed) > 0
	for _, proof := range tr.proofs {
		differs = differs || len(proof.Differences) > 0
	}
	have := map[ruleID]bool{}
	for _, c := range configs(t.setup, t.versions[0], t.places) {
		for r := range allRules(c) {
			have[idOf(r)] = true
		}
	}
	return differs || slices.ContainsFunc(tr.additions, func(a addition) bool {
		return slices.ContainsFunc(a.rules, func(r permission.Rule) bool { return !have[ruleID{a.list, r}] })
	})
}
