//go:build linux

package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
)

// maxGrowth is how many times as long ten times the input may take.
const maxGrowth = 12

// block returns rules as the members of an OpenCode 1 object.
func block(rules []rule) string {
	members := make([]string, len(rules))
	for i, r := range rules {
		members[i] = fmt.Sprintf("%q: %q", r.pattern, r.effect)
	}
	return strings.Join(members, ",\n    ")
}

// v1Config returns an OpenCode 1 config with rules for one action, or for tools if that is "".
func v1Config(action string, rules []rule) []byte {
	if action == "" {
		return fmt.Appendf(nil, "{ \"permission\": {\n    %s\n} }\n", block(rules))
	}
	return fmt.Appendf(nil, "{ \"permission\": { %q: {\n    %s\n} } }\n", action, block(rules))
}

// inProject writes a project, and returns the command that runs permshift in it.
func (b *bench) inProject(name string, files map[string][]byte, check func(int, string) error, args ...string) (command, error) {
	project, home, err := newSetup(filepath.Join(b.work, name))
	if err == nil {
		err = writeFiles(project, files)
	}
	return command{dir: project, home: home, args: append([]string{b.permshift}, args...), check: check}, err
}

// manyStars are rules as people write them to catch a command however it is spelt.
var manyStars = []rule{
	{"*", "allow"}, {"*psql*DROP*TABLE*", "ask"}, {"*gh*release*delete*", "ask"}, {"*rm*-*r*f*/*", "deny"},
	{"*rm*-*f*r*~*", "deny"}, {"*git*push*--force*main*", "deny"}, {"*git*reset*--hard*origin*", "ask"}, {"*curl*|*sh*", "deny"},
	{"*chmod*-R*777*", "deny"}, {"*dd*if=*of=/dev/sd?*", "deny"}, {"*kubectl*delete*--all*", "ask"}, {"*>*/dev/sd?*", "deny"},
	{"*cat*.env*", "deny"}, {"*echo*$*TOKEN*", "deny"}, {"*sudo*rm*", "deny"}, {"git push*--dry-run*", "allow"},
}

var recorded = wants(0, "queries:")

// recordStars records a suite for a few rules with several stars each.
func (b *bench) recordStars() error {
	ours, err := b.inProject("stars", map[string][]byte{"opencode.json": v1Config("bash", manyStars)}, recorded, "test", "--record")
	if err != nil {
		return err
	}
	load, err := b.loading(filepath.Dir(ours.dir))
	if err != nil {
		return err
	}
	costs, err := b.measure(ours, load)
	if err != nil {
		return err
	}
	header("`test --record`", "permshift", "OpenCode 2 loading them", "Faster by", "Target")
	faster := ratio(costs[1], costs[0])
	row(fmt.Sprint(len(manyStars), " rules with several `*` each"), costs[0], costs[1], fmt.Sprintf("%.0f×", faster), met("faster", faster > 1))
	return nil
}

// growthShapes are the shapes of shell rules, then paths and tools.
var growthShapes = append(slices.Clone(shapes),
	shape{"paths like `src/a/*`", "edit", func(r *rand.Rand) string { return pick(r, []string{"src/", "docs/", "*/"}) + word(r) + "/*" }},
	shape{"tools like `server_*`", "", func(r *rand.Rand) string { return word(r) + "_" + pick(r, []string{"*", pick(r, verbs)}) }},
)

// ruleGrowth runs a command on n rules and on a tenth of them, for each shape.
func (b *bench) ruleGrowth(n int, check func(int, string) error, args ...string) error {
	header("`"+strings.Join(args, " ")+"`", fmt.Sprint(n, " rules"), fmt.Sprint(n/10, " rules"), "Takes", "Target")
	for i, s := range growthShapes {
		rules := distinct(b.random(2000+i), n, s.pattern)
		err := b.growth(s.name, n, func(size int) (command, error) {
			return b.inProject(fmt.Sprint(args[0], "-", i, "-", size), map[string][]byte{"opencode.json": v1Config(s.action, rules[:size])}, check, args...)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// growth prints a row for a command at size n, against a tenth of that.
func (b *bench) growth(name string, n int, at func(size int) (command, error)) error {
	large, err := at(n)
	if err != nil {
		return err
	}
	small, err := at(n / 10)
	if err != nil {
		return err
	}
	costs, err := b.measure(large, small)
	if err != nil {
		return err
	}
	times := ratio(costs[0], costs[1])
	row(name, costs[0], costs[1], fmt.Sprintf("%.1f×", times), met(fmt.Sprintf("at most %d×", maxGrowth), times <= maxGrowth))
	return nil
}

func (b *bench) recordGrowth() error { return b.ruleGrowth(1000, recorded, "test", "--record") }

func (b *bench) explainGrowth() error {
	return b.ruleGrowth(3000, func(code int, output string) error {
		if table, _, _ := strings.Cut(output, "* has exceptions"); strings.Contains(table, "?") {
			return errors.New("a cell is undecided")
		}
		return wants(0, "Agents in")(code, output)
	}, "explain")
}

// monorepo returns a repository with agents at its root, and packages that each have rules of their own.
func (b *bench) monorepo(agents, packages int) map[string][]byte {
	r := b.random(3000)
	root := append([]rule{{"*", "ask"}}, distinct(r, 10, shapes[0].pattern)...)
	files := map[string][]byte{
		"opencode.json": fmt.Appendf(nil, `{ "permission": { "bash": { %s }, "read": { "secrets/*": "deny" } } }`, block(root)),
	}
	for i := range agents {
		files[fmt.Sprintf(".opencode/agents/agent%d.md", i)] = fmt.Appendf(nil,
			"---\ndescription: An agent\nmode: subagent\npermission:\n  edit: %s\n  bash:\n    %q: %s\n---\nA prompt.\n",
			pick(r, effects), shapes[0].pattern(r), pick(r, effects))
	}
	for i := range packages {
		files[fmt.Sprintf("packages/p%d/opencode.json", i)] = fmt.Appendf(nil,
			`{ "permission": { "bash": { %s }, "edit": { "packages/p%d/generated/*": "deny" } } }`, block(distinct(r, 2, shapes[0].pattern)), i)
	}
	return files
}

func (b *bench) packageGrowth() error {
	const agents = 50
	header("`migrate --dry-run`", fmt.Sprint(b.packages, " packages"), fmt.Sprint(b.packages/10, " packages"), "Takes", "Target")
	return b.growth(fmt.Sprint(agents, " agents"), b.packages, func(size int) (command, error) {
		return b.inProject(fmt.Sprint("packages-", size), b.monorepo(agents, size), wants(0, "Would migrate"), "migrate", "--dry-run")
	})
}
