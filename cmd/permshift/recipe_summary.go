package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/report"
)

// recipeSummary tells what came of adding a recipe to a file.
type recipeSummary struct {
	name, file string
	verbose    bool
}

// recipeCause is one example for all the calls and agents that one rule accounts for.
type recipeCause struct {
	key, example, rule string
	agents             []string
}

type recipeCauses []recipeCause

func (cs *recipeCauses) add(key, example, rule, agent string) {
	i := slices.IndexFunc(*cs, func(c recipeCause) bool { return c.key == key })
	if i < 0 {
		i, *cs = len(*cs), append(*cs, recipeCause{key: key, example: example, rule: rule})
	}
	if c := &(*cs)[i]; agent != "" && !slices.Contains(c.agents, agent) {
		c.agents = append(c.agents, agent)
	}
}

func (r recipeSummary) print(out io.Writer, s golden.Setup) error {
	w := bufio.NewWriter(out)
	switch {
	case s.Blocked:
		fmt.Fprintf(w, "%s: blocked: the promises of %s cannot be proved here, so nothing was written\n", r.file, r.name)
		r.list(w, "Change these rules or, where they are in an agent's file, add the recipe there first:", recipeDefeats(s), 0)
		return w.Flush()
	case s.Files[0].Status == golden.Unchanged:
		fmt.Fprintf(w, "%s: has %s already", r.file, r.name)
	case s.DryRun:
		fmt.Fprintf(w, "%s: would add %s", r.file, r.name)
	default:
		fmt.Fprintf(w, "%s: added %s", r.file, r.name)
	}
	fmt.Fprintf(w, "; its promises hold (%s)\n", report.Clean(s.Scope))

	var lifted, looser, stricter recipeCauses
	for _, d := range s.Differences {
		list := &stricter
		switch {
		case d.Kind != golden.KindCall:
			looser.add(d.Agent, fmt.Sprintf("agent %q: %s → %s", d.Agent, d.Before.Mode, d.After.Mode), "", "")
			continue
		case d.Direction == golden.Looser && d.Before.Rule != "" && d.Before.Effect == "deny":
			list = &lifted
		case d.Direction == golden.Looser:
			list = &looser
		}
		was := ""
		if d.Before.Rule != "" {
			was = "overrides " + d.Before.Source + ": " + d.Before.Rule
		}
		change := d.Before.Effect + " → " + d.After.Effect
		list.add(was+d.Action+change, fmt.Sprintf("%s %q: %s", d.Action, d.Resource, change), was, d.Agent)
	}
	const few = 6
	r.list(w, "Denies of yours that no longer hold:", lifted, 0)
	r.list(w, "Looser:", looser, few)
	r.list(w, "Stricter:", stricter, few)
	for _, f := range s.Findings {
		fmt.Fprintf(w, "\nWarning: %s\n", report.Clean(f.Message))
	}
	return w.Flush()
}

// list prints up to limit causes, or all of them if that is 0.
func (r recipeSummary) list(w io.Writer, heading string, causes recipeCauses, limit int) {
	if len(causes) > 0 {
		fmt.Fprintf(w, "\n%s\n", heading)
	}
	for i, c := range causes {
		if i == limit && limit > 0 && !r.verbose {
			fmt.Fprintf(w, "  and %d more; --verbose lists them\n", len(causes)-i)
			break
		}
		if len(c.agents) > 0 {
			c.example += " (" + strings.Join(c.agents, ", ") + ")"
		}
		fmt.Fprintf(w, "  %s\n", report.Clean(c.example))
		if c.rule != "" {
			fmt.Fprintf(w, "    %s\n", report.Clean(c.rule))
		}
	}
}

func recipeDefeats(s golden.Setup) (causes recipeCauses) {
	for _, r := range s.Results {
		switch {
		case r.Passed:
		case r.Message != "":
			causes.add(r.Message, r.Message, "", "")
		default:
			call := fmt.Sprintf("%s %q", r.Action, cmp.Or(r.Counterexample, r.Resource))
			if r.Action == "*" {
				call = fmt.Sprintf("tool %q", r.Counterexample)
			}
			rule := r.Got.Source + ": " + cmp.Or(r.Got.Rule, "OpenCode's own rule")
			causes.add(rule, rule, fmt.Sprintf("%s gets %s, and the promise is %s", call, r.Got.Effect, r.Expect), r.Agent)
		}
	}
	if len(causes) == 0 {
		for _, f := range s.Findings {
			causes.add(f.Message, f.Message, f.Fix, "")
		}
	}
	return causes
}
