package convert_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/permshift/permshift/convert"
	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/model"
	v1 "github.com/permshift/permshift/internal/opencode/v1"
	v2 "github.com/permshift/permshift/internal/opencode/v2"
)

var (
	seeds = flag.Int("seeds", 250, "how many random setups to migrate")
	keep  = flag.String("keep", "", "an absolute `folder` to copy the random setups to, for PERMSHIFT_SETUPS")
)

// probes are calls that tell the generator's patterns apart. They go through the
// plain evaluator, so they check the prover as well as the converter.
var probes = func() []model.Call {
	files := []string{
		"src/a.go", "src/a.md", "x", ".env", "a.env", ".hidden", "secrets/k", "app/secrets/k", "pkg/a", "pkg/src/a.go", "pkg/a.md", "pkg/secrets/k",
		"../other/a", "../other/a.md", "../other/secrets/k", "../x", "~/.ssh/id", "~/notes.md", "/etc/hosts", "/etc/a.env", "a.md", "/.md",
	}
	var calls []model.Call
	for action, resources := range map[string][]string{
		"shell": {"git status", "git", "git push", "git push --force", "gitk", "rm x", "rm --force", "npm test", "ls", "~/bin/x", "7", "a.env", compare.UncheckedLine},
		"read":  files, "edit": files, "subagent": {"general", "a", "b"}, "skill": {"deploy", "shipyard", "other"},
		"webfetch": {"https://example.com"}, "glob": {"*.go", "a.env"}, "github_issue": {"*"}, "backup": {"*"}, "slack": {"*"},
	} {
		for _, r := range resources {
			calls = append(calls, model.Call{Action: action, Resource: r})
		}
	}
	slices.SortFunc(calls, func(a, b model.Call) int { return strings.Compare(a.Action+a.Resource, b.Action+b.Resource) })
	return calls
}()

// shift returns the worst that the probes show: looser, stricter or equivalent,
// with the call. It passes over what built-in rules decide on both sides.
func shift(before, after *model.Config) (golden.Verdict, string) {
	worst, where := golden.Equivalent, ""
	for _, a := range after.Agents {
		if b := before.Agent(a.ID); b == nil || b.Mode != a.Mode {
			return golden.Looser, "agent " + a.ID
		}
	}
	root := before.Place
	root.Dir = root.Root
	for _, b := range before.Agents {
		a := after.Agent(b.ID)
		if a == nil {
			return golden.Looser, "lost agent " + b.ID
		}
		for _, call := range probes {
			call = compare.Absolute(root, call)
			was, is := compare.Decide(before, b, call), compare.Decide(after, a, call)
			builtin := was.Own.Builtin() && is.Own.Builtin() && (was.Own.Effect != is.Own.Effect || b.Internal)
			// From a nested start, the root's patterns for the project's files are a finding.
			nested := before.Place.Dir != root.Root && strings.HasPrefix(call.Resource, root.Root+"/") &&
				!strings.HasPrefix(was.Own.Source.File, "pkg/") || before.Place.Dir != root.Root && strings.HasPrefix(call.Resource, root.Root+"/") && !strings.HasPrefix(is.Own.Source.File, "pkg/")
			// That is the OpenCode change internal-agents.
			internal := b.Internal && (was.Rule.Builtin() || was.Own.Builtin() || is.Own.Builtin())
			if was.Effect == is.Effect || builtin || nested || internal {
				continue
			}
			worst, where = golden.Stricter, fmt.Sprintf("%s: %s %q from %s: %s (%s) -> %s (%s)",
				b.ID, call.Action, call.Resource, before.Place.Dir, was.Effect, was.Rule.Source, is.Effect, is.Rule.Source)
			if is.Effect.Strictness() < was.Effect.Strictness() {
				return golden.Looser, where
			}
		}
	}
	return worst, where
}

func TestRandomSetupsMigrate(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			g := &generator{Rand: rand.New(rand.NewPCG(seed, 5))}
			files, starts := g.setup()
			f := newFixture(t, files)
			original := f.String()
			if *keep != "" {
				f.must(os.CopyFS(filepath.Join(*keep, fmt.Sprint("seed", seed)), os.DirFS(f.dir)))
			}
			var before []*model.Config
			for _, dir := range starts {
				s := f.load(dir)
				before = append(before, v1.Load(s, s.Place))
			}
			o := convert.Options{Global: true, Exact: seed%3 == 0, Force: true}
			r := f.migrate(o)
			f.apply(r)
			fail := func(format string, args ...any) {
				t.Helper()
				t.Fatalf("%s\n=== before\n%s=== after\n%s", fmt.Sprintf(format, args...), original, f)
			}

			if v := r.Report.Verdict; v != golden.Equivalent && v != golden.Stricter {
				i := max(0, slices.IndexFunc(r.Report.Differences, func(d golden.Difference) bool { return d.Direction == golden.Looser }))
				fail("verdict %s: %+v %+v", v, r.Report.Differences[i:min(i+1, len(r.Report.Differences))], r.Report.Findings[:min(1, len(r.Report.Findings))])
			}
			for _, d := range r.Report.Differences {
				if d.Code != "unportable-path" && (o.Exact || d.Code != "dormant-rule" && d.Code != "question") {
					fail("needlessly stricter: %+v", d)
				}
			}
			for i, dir := range starts {
				s := f.load(dir)
				if v, where := shift(before[i], v2.Load(s, s.Place)); v == golden.Looser || v == golden.Stricter && r.Report.Verdict != v {
					fail("verdict %s, but %s is %s", r.Report.Verdict, where, v)
				}
			}
			now := f.String()
			for _, mark := range g.marks {
				if strings.Count(now, mark) != 1 {
					fail("%s is not there just once", mark)
				}
			}
			if again := f.migrate(o); len(again.Edits) > 0 || again.Report.Verdict != golden.Equivalent {
				fail("a second run is %s, with %d edits", again.Report.Verdict, len(again.Edits))
			}
		})
	}
}

// TestTheProofCanFail spoils migrated rules, and wants the comparison to notice
// whenever a probe does.
func TestTheProofCanFail(t *testing.T) {
	noticed := 0
	for seed := range uint64(*seeds) / 4 {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 6))}
		f := newFixture(t, map[string]string{"project/opencode.jsonc": g.json(g.config(), "")})
		s := f.load("")
		before := v1.Load(s, s.Place)
		r := f.migrate(convert.Options{Exact: true})
		if r.Report.Verdict != golden.Equivalent {
			continue
		}
		lines := strings.Split(string(r.Edits[0].After), "\n")
		var rules []int
		for i, line := range lines {
			if strings.HasPrefix(strings.TrimSpace(line), `{ "action"`) {
				rules = append(rules, i)
			}
		}
		for range 12 {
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
			s := f.load("")
			after := v2.Load(s, s.Place)
			v, where := shift(before, after)
			if v == golden.Equivalent {
				continue
			}
			noticed++
			if !slices.ContainsFunc(compare.Configs(before, after, compare.Options{Exact: true}).Differences, func(d compare.Difference) bool {
				return d.Looser == (v == golden.Looser)
			}) {
				t.Fatalf("seed %d: %s is %s, and the prover missed it\n%s", seed, where, v, f)
			}
		}
	}
	if noticed < *seeds/2 {
		t.Errorf("only %d spoilt files changed a decision, so this test shows little", noticed)
	}
}
