package recipes_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/live/livetest"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/recipes"
)

// into adds a recipe to a file, writes it unless it is blocked, and checks that a second run changes nothing.
func into(t *testing.T, r *recipes.Recipe, path string) *recipes.Edit {
	t.Helper()
	edit, err := r.Into(path)
	if err != nil {
		t.Fatal(r.Name, err)
	}
	if edit.Report.Blocked {
		return edit
	}
	if err := os.WriteFile(path, edit.After, 0o644); err != nil {
		t.Fatal(err)
	}
	again, err := r.Into(path)
	if err != nil || again.Report.Blocked || !bytes.Equal(again.After, edit.After) || len(again.Report.Differences) > 0 {
		t.Fatalf("%s: a second run gives %+v, %v after\n%s", r.Name, again, err, edit.After)
	}
	return edit
}

func native(triples ...string) string {
	var lines []string
	for rule := range slices.Chunk(triples, 3) {
		lines = append(lines, `{ "action": "`+rule[0]+`", "resource": "`+rule[1]+`", "effect": "`+rule[2]+`" }`)
	}
	return "{\"permissions\": [\n" + strings.Join(lines, ",\n") + "\n]}\n"
}

func TestIntoKeepsTextAndPromises(t *testing.T) {
	home := setHome(t)
	for major, texts := range map[int][]string{
		1: {"\uFEFF{\r\n\t// mine\r\n\t\"model\": \"a/b\", // too\r\n}\r\n"},
		2: {"\uFEFF{\r\n\t// mine\r\n\t\"permissions\": [], // too\r\n}\r\n", ""},
	} {
		for _, text := range texts {
			for _, v := range variants(major) {
				r, dir := mustNew(t, v.name, v.options), livetest.Project(t, map[string]string{"opencode.json": text})
				after := string(into(t, r, filepath.Join(dir, "opencode.json")).After)
				mustPass(t, load(t, dir, home, major), r)
				if text != "" && (!strings.HasPrefix(after, "\uFEFF{\r\n\t// mine\r\n") || !strings.Contains(after, "// too\r\n") || strings.Count(after, "\n") != strings.Count(after, "\r\n")) {
					t.Errorf("%v gives %q", v, after)
				}
			}
		}
	}
}

func TestIntoFindsThePlace(t *testing.T) {
	home := setHome(t)
	for _, c := range []struct {
		why, recipe string
		options     recipes.Options
		text        string
		// want maps "action resource" to build's decision; lifted is the user's rule that has to give way.
		want   map[string]string
		lifted string
	}{
		{"after the catch-all, before the exceptions", "ask-shell", recipes.Options{},
			native("shell", "*", "allow", "shell", "ls *", "allow", "shell", "git push *", "deny"),
			map[string]string{"shell make": "ask", "shell ls": "allow", "shell git push": "deny"}, ""},
		{"after an allow that would defeat it", "ask-shell", recipes.Options{},
			native("shell", "git *", "allow", "shell", "git push *", "deny", "edit", "*.md", "ask"),
			map[string]string{"shell git commit": "ask", "shell git push": "deny"}, ""},
		{"a deny that must give way is reported", "ask-shell", recipes.Options{},
			native("shell", "go *", "deny"), map[string]string{"shell go test": "allow"}, `shell "go *" deny`},
		{"other denies are carried past it", "ask-shell", recipes.Options{},
			native("shell", "git push *", "deny", "shell", "git push -n *", "ask", "shell", "go *", "deny", "shell", "curl *", "allow"),
			map[string]string{"shell git push": "deny", "shell git push -n": "ask", "shell go test": "allow", "shell curl x": "ask"}, `shell "go *" deny`},
		{"no allow outlasts no-destroy", "no-destroy", recipes.Options{},
			native("shell", "rm *", "deny", "shell", "timeout *", "allow"), map[string]string{"shell timeout 5 rm a": "deny"}, ""},
		{"a new agent gets the top-level denies", "reviewer", recipes.Options{},
			native("read", "secrets/*", "deny", "shell", "git log -p*", "deny"), nil, ""},
		{"but for one that defeats a promise", "reviewer", recipes.Options{},
			native("read", "secrets/*", "deny", "shell", "git *", "deny"), nil, `shell "git *" deny`},
		{"and so does one in v1", "reviewer", recipes.Options{OpenCode: 1},
			`{"permission": {"read": {"secrets/*": "deny"}, "bash": {"git log -p*": "deny"}}}`, nil, ""},
		{"plan's own deny stays whole", "allow-all", recipes.Options{},
			`{"agents": {"plan": ` + native("edit", "*", "deny") + `}}`, nil, ""},
		{"a hidden tool stays hidden", "no-destroy", recipes.Options{},
			native("shell", "*", "deny"), map[string]string{"shell cd . > f": "deny"}, ""},
		{"a cancelled copy is moved", "block-secrets", recipes.Options{},
			native("read", "*.env", "deny", "read", "*.env.*", "deny", "read", "*.env.example", "allow", "read", "*.env.test", "allow"),
			map[string]string{"read .env.test": "deny"}, ""},
		{"no other folder stays open", "headless", recipes.Options{},
			native("external_directory", "/opt/*", "allow"), map[string]string{"read /opt/a": "deny"}, ""},
		{"the user's folders stay as they are", "outside-ask", recipes.Options{},
			native("external_directory", "/opt/*", "allow", "external_directory", "~/.ssh/*", "deny"),
			map[string]string{"read /opt/a": "allow", "read ~/.ssh/a": "deny", "read /usr/a": "ask"}, ""},
		{"denies outlast allow-all", "allow-all", recipes.Options{},
			native("edit", "*", "ask", "shell", "rm *", "deny"), map[string]string{"edit a": "allow", "shell rm a": "deny"}, `edit "*" ask`},
		{"a v1 word becomes a map", "no-destroy", recipes.Options{OpenCode: 1},
			`{"permission": {"bash": "ask"}}`, map[string]string{"shell ls": "ask", "shell rm a": "deny"}, ""},
		{"a v1 block of one word", "block-secrets", recipes.Options{OpenCode: 1},
			`{"permission": "allow"}`, map[string]string{"read .env": "deny", "read /opt/a": "allow"}, ""},
		{"a v1 key moves past a later *", "no-destroy", recipes.Options{OpenCode: 1},
			`{"permission": {"bash": {"rm *": "ask"}, "*": "allow"}}`, map[string]string{"shell rm a": "deny"}, ""},
		{"v1 denies stay last", "ask-shell", recipes.Options{OpenCode: 1},
			`{"permission": {"bash": {"*": "allow", "git push *": "deny"}}}`, map[string]string{"shell make": "ask", "shell git push": "deny"}, ""},
	} {
		t.Run(c.why, func(t *testing.T) {
			dir := livetest.Project(t, map[string]string{"opencode.json": c.text})
			edit := into(t, mustNew(t, c.recipe, c.options), filepath.Join(dir, "opencode.json"))
			config := load(t, dir, home, c.options.OpenCode)
			for call, want := range c.want {
				action, resource, _ := strings.Cut(call, " ")
				if got := compare.Decide(config, config.Agent("build"), model.Call{Action: action, Resource: resource}).Effect; string(got) != want {
					t.Errorf("%s: %s, want %s, in\n%s", call, got, want, edit.After)
				}
			}
			lifted := ""
			for _, d := range edit.Report.Differences {
				if d.Direction == golden.Looser && d.Before.Rule != "" {
					lifted = d.Before.Rule
				}
			}
			if lifted != c.lifted {
				t.Errorf("reported as lifted: %q, want %q", lifted, c.lifted)
			}
		})
	}
}

func TestIntoCopiesNoPersonalRule(t *testing.T) {
	livetest.Write(t, setHome(t), map[string]string{".config/opencode/opencode.json": native("read", "diary/*", "deny")})
	dir := livetest.Project(t, map[string]string{"opencode.json": "{}"})
	edit := into(t, mustNew(t, "reviewer", recipes.Options{}), filepath.Join(dir, "opencode.json"))
	reported := slices.ContainsFunc(edit.Report.Differences, func(d golden.Difference) bool {
		return d.Direction == golden.Looser && d.Before.Source == "~/.config/opencode/opencode.json:2"
	})
	if !reported || bytes.Contains(edit.After, []byte("diary")) {
		t.Errorf("reported: %v, in\n%s", reported, edit.After)
	}
}

func TestRecipesCombineInAnyOrder(t *testing.T) {
	home := setHome(t)
	names := []string{"ask-shell", "no-destroy", "block-secrets", "outside-ask", "plan-dir"}
	var configs []*model.Config
	dir := livetest.Project(t, nil)
	for range 2 {
		livetest.Write(t, dir, map[string]string{"opencode.json": "{}"})
		for _, name := range names {
			if into(t, mustNew(t, name, recipes.Options{}), filepath.Join(dir, "opencode.json")).Report.Blocked {
				t.Fatal(name, "is blocked")
			}
		}
		configs = append(configs, load(t, dir, home, 2))
		slices.Reverse(names)
	}
	if r := compare.Configs(configs[0], configs[1], compare.Options{}); len(r.Differences)+len(r.Undecided) > 0 {
		t.Errorf("the order matters: %+v", r)
	}
}

func TestIntoNamesTheRuleThatDefeatsIt(t *testing.T) {
	home := setHome(t)
	agent := func(rule string) string { return "---\npermissions:\n  - " + rule + "\n---\nx" }
	for _, c := range []struct {
		recipe, file, text, source string
	}{
		{"no-destroy", ".opencode/agents/a.md", agent(`{ action: shell, resource: "sudo *", effect: allow }`), ".opencode/agents/a.md:3"},
		{"headless", ".opencode/opencode.json", native("external_directory", "/opt/*", "allow"), ".opencode/opencode.json:2"},
		{"headless", ".opencode/opencode.json", native("github_*", "*", "ask"), ".opencode/opencode.json:2"},
		{"reviewer", ".opencode/agents/reviewer.md", agent(`{ action: shell, resource: "make lint", effect: allow }`), ".opencode/agents/reviewer.md:3"},
		{"block-secrets", "opencode.json", "{\n\"agents\": {\"a\":\n" + native("read", "*", "allow") + "}}", "opencode.json:4"},
		{"ask-shell", "~/.config/opencode/agents/a.md", agent(`{ action: "*", resource: "*", effect: allow }`), "~/.config/opencode/agents/a.md:3"},
	} {
		dir := livetest.Project(t, map[string]string{"opencode.json": "{}"})
		if global, ok := strings.CutPrefix(c.file, "~/"); ok {
			livetest.Write(t, home, map[string]string{global: c.text})
		} else {
			livetest.Write(t, dir, map[string]string{c.file: c.text})
		}
		report := into(t, mustNew(t, c.recipe, recipes.Options{}), filepath.Join(dir, "opencode.json")).Report
		i := slices.IndexFunc(report.Results, func(r golden.Result) bool { return !r.Passed })
		if !report.Blocked || i < 0 || report.Results[i].Got.Source != c.source {
			t.Errorf("%s against %s: blocked %v, result %d of %+v", c.recipe, c.source, report.Blocked, i, report.Results)
		}
	}
}

func TestIntoRefuses(t *testing.T) {
	setHome(t)
	const md = ".opencode/agents/a.md"
	for _, c := range []struct {
		recipe           string
		options          recipes.Options
		file, text, want string
	}{
		{"no-destroy", recipes.Options{}, "opencode.json", `{"permission": {}}`, "permshift migrate"},
		{"no-destroy", recipes.Options{}, md, "---\ntemperature: 1\n---\nx", "permshift migrate"},
		{"no-destroy", recipes.Options{OpenCode: 1}, "opencode.json", `{"permissions": []}`, "leave out --opencode 1"},
		{"no-destroy", recipes.Options{}, "opencode.json", `{"a" 1}`, "opencode.json:1:6: "},
		{"no-destroy", recipes.Options{}, "opencode.json", `{"permissions": "ask"}`, "opencode.json:1:17: "},
		{"no-destroy", recipes.Options{Policy: true}, "opencode.json", `{"policies": {"a": 1}}`, "opencode.json:1:14: "},
		{"no-destroy", recipes.Options{Policy: true}, md, "---\nmode: all\n---\nx", "cannot hold policies"},
		{"plan-dir", recipes.Options{}, md, "---\nmode: all\n---\nx", "is about the plan agent"},
		{"plan-dir", recipes.Options{}, "opencode.json", `{"agents": {"plan": {"disabled": true}}}`, "disables"},
		{"reviewer", recipes.Options{}, "opencode.json", `{"agents": {"reviewer": {"disabled": true}}}`, "disables"},
		{"no-destroy", recipes.Options{}, md, "---\ndisabled: true\n---\nx", "disables"},
		{"no-destroy", recipes.Options{}, "notes.txt", "hello", "notes.txt"},
	} {
		dir := livetest.Project(t, map[string]string{c.file: c.text})
		if _, err := mustNew(t, c.recipe, c.options).Into(filepath.Join(dir, c.file)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s into %s: %v, want %q", c.recipe, c.text, err, c.want)
		}
	}
}
