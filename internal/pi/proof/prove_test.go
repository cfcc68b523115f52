package proof_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/permshift/permshift/convert"
	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/jsonc"
	"github.com/permshift/permshift/internal/model"
	v2 "github.com/permshift/permshift/internal/opencode/v2"
	"github.com/permshift/permshift/internal/pi"
	"github.com/permshift/permshift/internal/pi/flatten"
	"github.com/permshift/permshift/internal/pi/pitest"
	"github.com/permshift/permshift/internal/pi/proof"
	"github.com/permshift/permshift/internal/prove"
	"github.com/permshift/permshift/internal/seeded"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/permission"
)

// The text of a config stands in /h/w0rk.
func env(name string) string { return map[string]string{"HOME": "/h"}[name] }

var patterns = map[string][]string{
	"bash":               {"*", "p *", "p q", "* q", "q*", "sudo *", "sudo p *", "*p*", "? p", "sh *"},
	"skill":              {"*", "a", "a*", "*b"},
	"read":               paths,
	"write":              paths,
	"edit":               paths,
	"path":               paths,
	"external_directory": {"*", "/a/*", "/a/b/*", "~/*", "~/a/*", "*/b/*", "*.env", "/a/b", "/a*", "*/?"},
}

var paths = []string{"*", "a/*", "*/b", "*.env", "a", "*/a/*", "/a/*", "~/*", "~/a/*", "*/w0rk/b/*", "~/w0rk/a/*", "?/b", "/*"}

func randomConfig(t *rapid.T) string {
	effect := rapid.SampledFrom([]string{"allow", "allow", "ask", "deny"})
	var blocks []string
	for _, surface := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{
		"*", "*", "bash", "skill", "read", "write", "edit", "path", "external_directory", "web*", "e*", "todo",
	}), 1, 7, rapid.ID).Draw(t, "surfaces") {
		if patterns[surface] == nil {
			blocks = append(blocks, fmt.Sprintf("%q: %q", surface, effect.Draw(t, "effect")))
			continue
		}
		var rules []string
		for _, pattern := range rapid.SliceOfNDistinct(rapid.SampledFrom(patterns[surface]), 1, 4, rapid.ID).Draw(t, "patterns") {
			rules = append(rules, fmt.Sprintf("%q: %q", pattern, effect.Draw(t, "effect")))
		}
		blocks = append(blocks, fmt.Sprintf("%q: {%s}", surface, strings.Join(rules, ", ")))
	}
	return `{"permission": {` + strings.Join(blocks, ", ") + "}}"
}

// smallCalls returns every call over a small alphabet. No path rule names a word of a command.
func smallCalls() (calls []model.Call) {
	joined := func(sep string, words ...string) []string {
		all := slices.Clone(words)
		for i := 0; strings.Count(all[i], sep) < 2; i++ {
			for _, w := range words {
				all = append(all, all[i]+sep+w)
			}
		}
		return all
	}
	for _, command := range joined(" ", "p", "q", "sudo", "sh", "-c") {
		if command[0] != '-' {
			calls = append(calls, model.Call{Action: "shell", Resource: command})
		}
	}
	for _, name := range joined("/", "a", "b", "c.env") {
		for _, root := range []string{"", "/", "/h/"} {
			calls = append(calls, model.Call{Action: "read", Resource: root + name}, model.Call{Action: "edit", Resource: root + name})
		}
		calls = append(calls, model.Call{Action: pi.Gate, Resource: "/" + name + "/*"})
	}
	for _, name := range []string{"a", "ab", "b", "c"} {
		calls = append(calls, model.Call{Action: "skill", Resource: name})
	}
	for _, tool := range []string{"webfetch", "todo", "grep", "glob", "subagent", "question", "exa_search", "db_query"} {
		calls = append(calls, model.Call{Action: tool, Resource: "*"})
	}
	return calls
}

// brute returns a looser and a stricter call of the build agent, where there is one.
func brute(s *pi.Setup, after *setup.Setup, skip func(model.Call, compare.Decision) bool) map[golden.Verdict]model.Call {
	found := map[golden.Verdict]model.Call{}
	c, policy := v2.Load(after, after.Place), s.Policy("")
	for _, call := range smallCalls() {
		got := compare.Decide(c, c.Agent("build"), call)
		gap := policy.Decide(call).Effect().Strictness() - got.Effect.Strictness()
		if gap > 0 {
			found[golden.Looser] = call
		} else if gap < 0 && !skip(call, got) {
			found[golden.Stricter] = call
		}
	}
	return found
}

// converted returns the rules for a config, and the code of the purpose of each that was added.
func converted(t rapid.TB, config string) (s *pi.Setup, rules permission.Rules, added map[permission.Rule]string) {
	t.Helper()
	s = pi.Text(&setup.Loader{Getenv: env}, "pi.json", []byte(config))
	plan, err := flatten.Setup(s, nil)
	if err != nil || !s.Given.HasRules() {
		t.Fatalf("%s: %v, %v", config, err, s.Given.Problems)
	}
	rules, added = permission.Rules{}, map[permission.Rule]string{}
	for _, line := range plan.Top {
		rules = append(rules, line.Rule)
		if line.Purpose != nil {
			added[line.Rule] = line.Purpose.Code
		}
	}
	return s, rules, added
}

func with(t rapid.TB, s *pi.Setup, rules permission.Rules) *setup.Setup {
	data, err := json.Marshal(map[string]permission.Rules{"permissions": rules})
	if err != nil {
		t.Fatal(err)
	}
	f := s.OpenCode.NewFile(s.Dir+"/opencode.json", setup.JSON, setup.Project, s.Dir)
	return s.OpenCode.With(nil, []*setup.File{s.OpenCode.Edit(f, "", data).Result()})
}

// faulted returns the directions in which the proof finds rules at fault.
func faulted(s *pi.Setup, after *setup.Setup, codes ...string) map[golden.Verdict]bool {
	var report golden.Setup
	proof.Try(&report, s, after, nil, "build")
	found := map[golden.Verdict]bool{}
	for _, d := range report.Differences {
		if slices.Contains(codes, d.Code) {
			found[d.Direction] = true
		}
	}
	return found
}

// looser returns the looser calls that count, and what keeps the proof from a verdict.
func looser(s *pi.Setup, after *setup.Setup) (found []any) {
	var report golden.Setup
	proof.Try(&report, s, after, nil, "build")
	for _, d := range report.Differences {
		if d.Direction == golden.Looser {
			found = append(found, d)
		}
	}
	for _, f := range report.Findings {
		if f.Code == prove.UndecidedCode {
			found = append(found, f)
		}
	}
	return found
}

func TestProofNeedsEachKindOfAddedRule(t *testing.T) {
	s, rules, added := converted(t, `{"permission": {"*": "allow", "external_directory": "ask",
		"path": {"config/keys/*": "deny"}, "bash": {"git push": "deny"}}}`)
	if found := looser(s, with(t, s, rules)); len(found) > 0 {
		t.Fatalf("%+v", found)
	}
	for _, code := range []string{"pi-wrapper", "pi-shell-prefix", "redirects", "pi-shell-path", "pi-shell-outside", "subfolder-start", "session-move"} {
		without := slices.DeleteFunc(slices.Clone(rules), func(r permission.Rule) bool { return added[r] == code })
		if len(looser(s, with(t, s, without))) == 0 {
			t.Errorf("dropping the %d rules for %s goes unseen", len(rules)-len(without), code)
		}
	}
}

func TestAgreesWithBruteForce(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		config := randomConfig(t)
		s, rules, added := converted(t, config)
		// OpenCode's gate cannot allow single files, and a pattern cannot end at a flag.
		byFile := slices.ContainsFunc(s.Policy("").List(pi.Gate), func(r *pi.Rule) bool { return r.Pattern != "*" && !strings.HasSuffix(r.Pattern, "/*") })
		inexact := func(c model.Call, got compare.Decision) bool {
			// A twin may match more than its rule did.
			isTwin := got.Rule != nil && added[got.Rule.Rule] != "" && !slices.Contains(pi.WrapperPatterns(), got.Rule.Resource)
			return isTwin || byFile && strings.HasPrefix(c.Resource, "/")
		}
		if found := brute(s, with(t, s, rules), inexact); len(found) > 0 {
			t.Fatalf("%s\ndiffers on %v\n%v", config, found, rules)
		}
		if found := looser(s, with(t, s, rules)); len(found) > 0 {
			t.Fatalf("%s\nthe proof finds it looser: %+v\n%v", config, found, rules)
		}
		if len(rules) == 0 {
			return
		}

		// What brute force sees of a spoilt rule, the proof must see.
		i := rapid.IntRange(0, len(rules)-1).Draw(t, "spoilt")
		if rules[i].Effect = rapid.SampledFrom([]permission.Effect{"", "allow", "ask", "deny"}).Draw(t, "effect"); rules[i].Effect == "" {
			rules = slices.Delete(rules, i, i+1)
		}
		spoilt := with(t, s, rules)
		proved := faulted(s, spoilt, proof.RuleCode, "pi-shell-wider", "pi-subfolder")
		for direction, call := range brute(s, spoilt, inexact) {
			if !proved[direction] {
				t.Fatalf("%s\nthe proof misses that %v is %s\n%v", config, call, direction, rules)
			}
		}
	})
}

func TestProofCatchesEverySpoiltRule(t *testing.T) {
	s, rules, added := converted(t, `{"permission": {
		"read": "allow", "grep": "allow", "edit": {"src/*": "allow"}, "write": {"src/*": "allow"}, "todo": "allow",
		"path": {"*.pem": "deny", "*test.pem": "allow", "src/gen/*": "ask"},
		"bash": {"git *": "allow", "git push *": "deny", "find *": "allow"},
		"skill": {"review": "allow", "deploy-*": "deny"},
		"mcp": {"exa:*": "allow", "db_drop": "deny"},
		"external_directory": {"~/.cargo/*": "allow", "~/.ssh/*": "deny", "~/.cargo/credentials": "deny"}}}`)
	faults := func(rules permission.Rules) []golden.Difference {
		var report golden.Setup
		proof.Try(&report, s, with(t, s, rules), nil, "build")
		return slices.DeleteFunc(report.Differences, func(d golden.Difference) bool { return d.Code != proof.RuleCode && d.Code != "pi-mcp-name" })
	}
	if found := faults(rules); len(found) > 0 || len(rules) < 20 {
		t.Fatalf("%+v with %v", found, rules)
	}
	for i, r := range rules {
		if added[r] != "" && added[r] != "pi-wrapper" {
			continue // These overlap one another.
		}
		if len(faults(slices.Delete(slices.Clone(rules), i, i+1))) == 0 {
			t.Errorf("dropping %v goes unseen", r)
		}
		for _, effect := range []permission.Effect{permission.Allow, permission.Ask, permission.Deny} {
			flipped := slices.Clone(rules)
			if flipped[i].Effect = effect; effect != r.Effect && len(faults(flipped)) == 0 {
				t.Errorf("turning %v to %s goes unseen", r, effect)
			}
		}
	}
}

func TestProofLooksPastPisOwnFolder(t *testing.T) {
	s, rules, _ := converted(t, `{"permission": {"read": {"*.env": "deny", "~/*": "allow"}, "path": {"*": "ask"}}}`)
	rules = append(rules, permission.Rule{Action: "read", Resource: "/*.env", Effect: permission.Deny})
	if !faulted(s, with(t, s, rules), proof.RuleCode)[golden.Stricter] {
		t.Errorf("Pi asks for ~/a.env and %v denies it, which goes unseen", rules)
	}
}

// frontMatter writes a config's rules as an agent file.
func frontMatter(t rapid.TB, config string) string {
	doc, err := jsonc.Parse([]byte(config))
	if err != nil {
		t.Fatal(err)
	}
	text := "---\npermission:\n"
	for _, surface := range doc.Root.Get("permission").Members() {
		text += fmt.Sprintf("  %q: %s\n", surface.Key, surface.Value.Text)
		for _, rule := range surface.Value.Members() {
			text += fmt.Sprintf("    %q: %s\n", rule.Key, rule.Value.Text)
		}
	}
	return text + "---\n"
}

func TestAnyScopeIsNeverLooserByItsRules(t *testing.T) {
	seeded.Check(t, func(rt *rapid.T) {
		config, agent := randomConfig(rt), frontMatter(rt, randomConfig(rt))
		name := rapid.SampledFrom([]string{"r", "explore"}).Draw(rt, "agent") + ".md"
		files, start, o := map[string]string{}, ".", convert.Options{}
		switch rapid.IntRange(0, 2).Draw(rt, "scope") {
		case 0:
			files[pitest.Global], files["~/.pi/agent/agents/"+name], start = config, agent, "~/.pi"
		case 1:
			files["a/b/"+pitest.Project], files["a/b/.pi/agents/"+name], start = config, agent, "a/b"
		case 2:
			files[pitest.Global], files[pitest.Project], files[".pi/agents/"+name], o.Global = randomConfig(rt), config, agent, true
		}
		for name, text := range files {
			files[name] = strings.ReplaceAll(text, "w0rk", "proj")
		}
		w := pitest.Write(t, files)
		o.Getenv = w.Getenv
		r, err := convert.FromPi(w.Path(start), o)
		if err != nil {
			rt.Fatal(err)
		}
		// Only a personal rule that no policy can keep may block.
		faults := slices.DeleteFunc(r.Report.Differences, func(d golden.Difference) bool {
			return d.Direction != golden.Looser || d.Code == "pi-personal-rule"
		})
		if len(faults) > 0 || len(r.Edits) == 0 && r.Report.Verdict != golden.Looser {
			rt.Fatalf("%q\n%+v\n%+v", files, r.Report.Findings, faults)
		}
	})
}
