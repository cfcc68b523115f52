//go:build linux

package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

type rule struct{ pattern, effect string }

var (
	effects  = []string{"allow", "ask", "deny"}
	programs = strings.Fields("git npm pnpm cargo go docker kubectl helm terraform gh aws gcloud make pip uv bun")
	verbs    = strings.Fields("add apply build check clean create delete diff exec get init install list log pull push run show status test")
	flags    = strings.Fields("force hard all global delete exec output prune recursive no-verify")
)

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

// word returns something that reads like a name.
func word(r *rand.Rand) string {
	var b []byte
	for range 2 + r.IntN(2) {
		b = append(b, pick(r, []byte("bcdfgklmnprstvz")), pick(r, []byte("aeiou")))
	}
	return string(b)
}

// distinct returns n rules with different patterns and random effects.
func distinct(r *rand.Rand, n int, pattern func(*rand.Rand) string) []rule {
	var rules []rule
	for seen := map[string]bool{}; len(rules) < n; {
		if p := pattern(r); !seen[p] {
			seen[p], rules = true, append(rules, rule{p, pick(r, effects)})
		}
	}
	return rules
}

// nativeConfig returns an OpenCode 2 config that asks for every command, and then has the rules.
func nativeConfig(rules []rule) []byte {
	text := []byte(`{ "permissions": [` + "\n" + `  { "action": "shell", "resource": "*", "effect": "ask" }`)
	for _, r := range rules {
		text = fmt.Appendf(text, ",\n"+`  { "action": "shell", "resource": %q, "effect": %q }`, r.pattern, r.effect)
	}
	return append(text, "\n] }\n"...)
}

// comparing writes two lists, and returns the command that compares them.
func (b *bench) comparing(dir string, before, after []rule) (command, error) {
	project, home, err := newSetup(dir)
	if err == nil {
		err = writeFiles(dir, map[string][]byte{"old.json": nativeConfig(before), "new.json": nativeConfig(after)})
	}
	if err == nil {
		err = writeFiles(project, map[string][]byte{"opencode.json": nativeConfig(after)})
	}
	return command{dir: dir, home: home, args: []string{b.permshift, "verify", "old.json", "new.json"}}, err
}

// everyday is a pattern in about the mix that real lists have: most name a command, and a fifth have an inner or leading star.
func everyday(r *rand.Rand) string {
	switch r.IntN(10) {
	case 0:
		return "*--" + pick(r, flags) + "*"
	case 1:
		return pick(r, programs) + " * --" + pick(r, flags) + "*"
	case 2:
		return pick(r, programs) + " " + pick(r, verbs)
	}
	return pick(r, programs) + " " + pick(r, verbs) + " *"
}

// shuffled swaps neighbours that have one effect or cannot match the same command, many times over.
func shuffled(r *rand.Rand, rules []rule) []rule {
	head := func(x rule) string { before, _, _ := strings.Cut(x.pattern, "*"); return strings.TrimSpace(before) }
	rules = slices.Clone(rules)
	for range 20 * len(rules) * len(rules) {
		i := r.IntN(len(rules) - 1)
		if x, y := rules[i], rules[i+1]; x.effect == y.effect || !strings.HasPrefix(head(x), head(y)) && !strings.HasPrefix(head(y), head(x)) {
			rules[i], rules[i+1] = y, x
		}
	}
	return rules
}

// smt asks for a command that the lists decide differently.
func smt(lists ...[]rule) []byte {
	expression := func(pattern string) string {
		parts := strings.Split(pattern, "*")
		for i, literal := range parts {
			parts[i] = fmt.Sprintf("(str.to_re %q)", literal)
		}
		return `(re.++ (str.to_re "") ` + strings.Join(parts, " re.all ") + ")"
	}
	text := "(declare-const s String)\n(assert (distinct"
	for _, rules := range lists {
		decision := fmt.Sprint(slices.Index(effects, "ask"))
		for _, r := range rules {
			matches := expression(r.pattern)
			if bare, ok := strings.CutSuffix(r.pattern, " *"); ok {
				matches = "(re.union " + matches + " " + expression(bare) + ")"
			}
			decision = fmt.Sprintf("(ite (str.in_re s %s) %d %s)", matches, slices.Index(effects, r.effect), decision)
		}
		text += "\n" + decision
	}
	return []byte(text + "))\n(check-sat)\n")
}

// reordered has permshift and z3 prove a list equal to a reordering of it.
func (b *bench) reordered() error {
	header("Proving a reordering equal", "permshift", "z3", "Faster by", "Target")
	for _, n := range []int{50, 200} {
		r, dir := b.random(n), filepath.Join(b.work, fmt.Sprint("reordered-", n))
		before := distinct(r, n, everyday)
		after := shuffled(r, before)
		ours, err := b.comparing(dir, before, after)
		if err == nil {
			err = writeFiles(dir, map[string][]byte{"query.smt2": smt(before, after)})
		}
		if err != nil {
			return err
		}
		ours.check = wants(0, "Equivalent")
		z3 := command{dir: dir, args: []string{"z3", fmt.Sprintf("-T:%.0f", b.z3Timeout.Seconds()), "query.smt2"}, check: wants(1, "unsat", "timeout")}

		// To be stopped several times would tell no more than once.
		theirs, err := b.peak(z3)
		commands, stopped := []command{ours, z3}, strings.Contains(theirs.output, "timeout")
		if err != nil {
			return err
		} else if stopped {
			commands = commands[:1]
		}
		costs, err := b.measure(commands...)
		if err != nil {
			return err
		}
		took, faster := "stopped at %v", "over %.0f×"
		if !stopped {
			theirs, took, faster = costs[1], "%v", "%.0f×"
		}
		row(fmt.Sprint(n, " rules"), costs[0], fmt.Sprintf(took, theirs), fmt.Sprintf(faster, ratio(theirs, costs[0])), met("100×", ratio(theirs, costs[0]) >= 100))
	}
	return nil
}

// shape is a kind of pattern, for an action in OpenCode 1's name.
type shape struct {
	name, action string
	pattern      func(*rand.Rand) string
}

var shapes = []shape{
	{"`cmd sub *`", "bash", func(r *rand.Rand) string { return pick(r, programs) + " " + word(r) + " *" }},
	{"`*flag*`", "bash", func(r *rand.Rand) string { return "*--" + word(r) + "*" }},
	{"`git * --opt*`", "bash", func(r *rand.Rand) string { return "git * --" + word(r) + "*" }},
	{"`*a*b*`", "bash", func(r *rand.Rand) string { return "*" + word(r) + "*" + word(r) + "*" }},
}

// shapes compares long lists in which one rule has moved.
func (b *bench) shapes() error {
	header("1,000 rules, one moved", "permshift", "OpenCode 2 loading them", "Faster by", "Target")
	var all []rule
	var groups [][]rule
	for i := range len(shapes) + 1 {
		r, name, before, movers := b.random(1000+i), "all four, 4,000 rules", all, groups
		if i < len(shapes) {
			name, before = shapes[i].name, distinct(r, 1000, shapes[i].pattern)
			all, groups, movers = append(all, before...), append(groups, before), [][]rule{before}
		} else {
			r.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		}
		ours, err := b.slowestMove(filepath.Join(b.work, fmt.Sprint("shape-", i)), before, movers)
		if err != nil {
			return err
		}
		load, err := b.loading(ours.dir)
		if err != nil {
			return err
		}
		costs, err := b.measure(ours, load)
		if err != nil {
			return err
		}
		faster := ratio(costs[1], costs[0])
		row(name, costs[0], costs[1], fmt.Sprintf("%.1f×", faster), met("decided, and faster", faster > 1))
	}
	return nil
}

// slowestMove moves each group's first rule to the end of the list, and its last
// to the front, and returns the comparison that takes longest.
func (b *bench) slowestMove(dir string, before []rule, groups [][]rule) (command, error) {
	var slowest command
	var longest time.Duration
	for g, group := range groups {
		members := slices.DeleteFunc(slices.Clone(before), func(r rule) bool { return !slices.Contains(group, r) })
		for way, mover := range []rule{members[0], members[len(members)-1]} {
			rest := slices.DeleteFunc(slices.Clone(before), func(r rule) bool { return r == mover })
			after := slices.Insert(rest, []int{len(rest), 0}[way], mover)
			c, err := b.comparing(fmt.Sprint(dir, "-", g, "-", way), before, after)
			if err != nil {
				return command{}, err
			}
			c.check = decided
			result, err := b.once(c)
			if err != nil {
				return command{}, err
			}
			if result.took > longest {
				slowest, longest = c, result.took
			}
		}
	}
	return slowest, nil
}

// decided checks that a comparison was finished within the work budget.
func decided(code int, output string) error {
	if strings.Contains(strings.ToLower(output), "undecided") {
		return errors.New("the comparison is undecided")
	}
	return wants(1, "Equivalent", "Stricter", "Looser")(code, output)
}
