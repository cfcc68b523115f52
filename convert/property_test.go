package convert_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/permshift/permshift/convert"
	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/setup"
)

var (
	seeds = flag.Int("seeds", 120, "how many random setups to migrate")
	keep  = flag.String("keep", "", "an absolute `folder` to copy the random setups to, for PERMSHIFT_SETUPS")
)

// step is one run of migrate, on a path in the fixture.
type step struct {
	path    string
	options convert.Options
}

// steps returns one of the orders in which a setup can be migrated.
func (g *generator) steps(files map[string]string) []step {
	whole, global := step{"project", convert.Options{Global: true}}, "home/.config/opencode"
	names := slices.Sorted(maps.Keys(files))
	hasGlobal := slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, global) })
	agent := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, "project/.opencode/agents/") })
	switch {
	case hasGlobal && g.oneIn(2):
		return []step{{path: global}, whole}
	case hasGlobal && g.oneIn(3):
		return []step{{path: "project"}, whole}
	case agent >= 0 && g.oneIn(4):
		return []step{{"project", convert.Options{Only: names[agent : agent+1]}}, whole}
	}
	whole.options.Exact = g.oneIn(3)
	return []step{whole}
}

func (f fixture) run(s step) *convert.Result {
	f.t.Helper()
	s.options.Getenv = f.getenv
	if s.options.Only != nil {
		s.options.Only = []string{f.path(s.options.Only[0])}
	}
	r, err := convert.Migrate(f.path(s.path), s.options)
	f.must(err)
	return r
}

// addGlobalRule adds a deny by hand, at the start of the migrated global rules.
func (f fixture) addGlobalRule(g *generator) {
	const name, list = "home/.config/opencode/opencode.jsonc", "\n  \"permissions\": ["
	text, err := os.ReadFile(f.path(name))
	if err == nil {
		rule := fmt.Sprintf(`{ "action": %q, "resource": "*", "effect": "deny" },`, g.pick([]string{"websearch", "webfetch", "skill"}))
		f.write(name, strings.Replace(string(text), list, list+rule, 1))
	}
}

func (f fixture) loadAll() *setup.Setup {
	f.t.Helper()
	s, err := (&setup.Loader{Getenv: f.getenv}).Load(f.path("project"), setup.Options{Nested: true})
	f.must(err)
	return s
}

// needless are the causes of a stricter call that a better choice of rules might have avoided.
var needless = []string{"added-rule", "removed-rule", "changed-rule", "rule", "rule-order", "merge", "hiding", "renamed-action", "default-mode"}

func TestRandomSetupsMigrate(t *testing.T) {
	var blocked, tooStrict atomic.Int64
	t.Cleanup(func() {
		if blocked.Load() > int64(*seeds/20) {
			t.Errorf("%d of %d migrations in steps end blocked", blocked.Load(), *seeds)
		}
		if tooStrict.Load() > int64(*seeds/10) {
			t.Errorf("%d of %d migrations are stricter than they need be", tooStrict.Load(), *seeds)
		}
	})
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			if !migratesSafely(t, seed, &tooStrict) {
				blocked.Add(1)
			}
		})
	}
}

// migratesSafely migrates a random setup and checks the result. It reports false if the last of several steps was blocked.
func migratesSafely(t *testing.T, seed uint64, tooStrict *atomic.Int64) bool {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 5))}
	files := g.setup()
	f := newFixture(t, files)
	if g.oneIn(12) && files["project/pkg/opencode.jsonc"] == "" {
		f.must(os.RemoveAll(f.path("project/.git")))
	}
	if *keep != "" {
		f.must(os.CopyFS(filepath.Join(*keep, fmt.Sprint("seed", seed)), os.DirFS(f.dir)))
	}
	inV1, steps := f.loadAll(), g.steps(files)
	// Someone upgraded without migrating, and has added a rule by hand since.
	handEdited := g.oneIn(8)
	if handEdited {
		const added = `{ "permissions": [{ "action": "websearch", "resource": "*", "effect": "deny" }],`
		f.write("project/opencode.jsonc", added+files["project/opencode.jsonc"][1:])
	}
	original := f.String()
	fail := func(format string, args ...any) {
		t.Helper()
		t.Fatalf("%s\nsteps: %v\n=== before\n%s=== after\n%s", fmt.Sprintf(format, args...), steps, original, f)
	}

	var report golden.Setup
	for _, s := range steps {
		r := f.run(s)
		report = r.Report
		if s.path == "project" {
			f.apply(r)
		} else {
			f.applyWithJournal(r)
			if g.oneIn(3) {
				f.addGlobalRule(g)
			}
		}
	}
	if report.Blocked && len(steps) > 1 {
		return false
	}
	if v := report.Verdict; v != golden.Equivalent && v != golden.Stricter {
		i := max(0, slices.IndexFunc(report.Differences, func(d golden.Difference) bool { return d.Direction == golden.Looser }))
		fail("verdict %s: %+v %+v", v, report.Differences[i:min(i+1, len(report.Differences))], report.Findings[:min(1, len(report.Findings))])
	}
	if len(steps) == 1 && slices.ContainsFunc(report.Differences, func(d golden.Difference) bool {
		return slices.Contains(needless, d.Code) && !strings.Contains(d.After.Rule, `"?:/`)
	}) {
		tooStrict.Add(1)
	}

	migrated := f.loadAll()
	for _, v := range viewpoints {
		got, where := shift(v.read(inV1, model.V1), v.read(migrated, model.V2))
		unreported := got == golden.Stricter && report.Verdict != got && len(steps) == 1 && !handEdited
		if got == golden.Looser || unreported {
			fail("verdict %s, but on %s %s is %s", report.Verdict, v.system.Name, where, got)
		}
	}
	// Only a project that is migrated without the global config may lose a mode that was set there.
	if len(steps) == 1 && slices.ContainsFunc(report.Differences, func(d golden.Difference) bool { return d.Kind == golden.KindMode }) {
		fail("an agent's mode has changed")
	}
	now := f.String()
	for _, mark := range g.marks {
		if strings.Count(now, mark) != 1 {
			fail("%s is not there just once", mark)
		}
	}
	if again := f.run(steps[len(steps)-1]); len(again.Edits) > 0 || again.Report.Verdict != golden.Equivalent {
		fail("a second run is %s, with %d edits", again.Report.Verdict, len(again.Edits))
	}
	return true
}

// TestTheProofCanFail spoils migrated rules, and wants the comparison to notice
// whenever a probe gets looser from any folder or on any system.
func TestTheProofCanFail(t *testing.T) {
	noticed := 0
	for seed := range uint64(*seeds) / 4 {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 6))}
		f := newFixture(t, map[string]string{"project/opencode.jsonc": g.json(g.config(), "")})
		inV1 := f.loadAll()
		r := f.migrate(convert.Options{})
		if r.Report.Blocked {
			continue
		}
		lines := strings.Split(string(r.Edits[0].After), "\n")
		var rules []int
		for i, line := range lines {
			if strings.HasPrefix(strings.TrimSpace(line), `{ "action"`) {
				rules = append(rules, i)
			}
		}
		for range 6 {
			spoilt := slices.Clone(lines)
			switch i, j := rules[g.IntN(len(rules))], rules[g.IntN(len(rules))]; g.IntN(3) {
			case 0:
				spoilt[i] = ""
			case 1:
				spoilt[i], spoilt[j] = spoilt[j], spoilt[i]
			default:
				spoilt[i] = strings.NewReplacer(`"allow"`, `"deny"`, `"ask"`, `"allow"`, `"deny"`, `"ask"`).Replace(spoilt[i])
			}
			f.write("project/opencode.jsonc", strings.Join(spoilt, "\n"))
			now := f.loadAll()
			i := slices.IndexFunc(viewpoints, func(v viewpoint) bool {
				got, _ := shift(v.read(inV1, model.V1), v.read(now, model.V2))
				return got == golden.Looser
			})
			if i < 0 {
				continue
			}
			noticed++
			root := viewpoint{system: model.Linux}
			found := compare.Configs(root.read(inV1, model.V1), root.read(now, model.V2), compare.Options{Everywhere: true})
			if !slices.ContainsFunc(found.Differences, func(d compare.Difference) bool { return d.Looser }) {
				_, where := shift(viewpoints[i].read(inV1, model.V1), viewpoints[i].read(now, model.V2))
				t.Fatalf("seed %d: %s is looser, and the prover missed it\n%s", seed, where, f)
			}
		}
	}
	if noticed < *seeds/8 {
		t.Errorf("only %d spoilt files changed a decision, so this test shows little", noticed)
	}
}
