package recipes_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/live"
	"github.com/permshift/permshift/internal/live/livetest"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/permission"
	"github.com/permshift/permshift/recipes"
)

// program is a real OpenCode, and the version of the recipes that it is given.
type program struct {
	*live.Server
	major int
}

func TestConformance(t *testing.T) {
	livetest.Require(t)
	for _, version := range livetest.Versions {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			p := program{livetest.Start(t, version, live.Options{}), 2}
			if p.V1() {
				p.major = 1
			}
			t.Run("promises", p.promises)
			t.Run("reviewer", p.reviewer)
			if version != livetest.V2Old {
				t.Run("allow", p.allow)
			}
			if version == livetest.V2 {
				t.Run("calls", p.everydayCalls)
				t.Run("plan in HOME", p.planInHome)
				t.Run("policy", p.policy)
			}
		})
	}
}

// project returns a new repository that holds a recipe and some more files.
func (p program) project(t *testing.T, name string, o recipes.Options, files map[string]string) string {
	t.Helper()
	o.OpenCode = p.major
	r := mustNew(t, name, o)
	dir := livetest.Project(t, files)
	livetest.Write(t, dir, map[string]string{projectPath(r): string(r.Text)})
	return dir
}

func (p program) want(t *testing.T, dir, agent, action, resource string, want live.Effect) live.Outcome {
	t.Helper()
	o, err := p.Call(t.Context(), dir, agent, model.Call{Action: action, Resource: resource})
	if err != nil {
		t.Fatal(err)
	}
	if o.Effect != want {
		t.Errorf("%s: %s %q: %s, want %s: %s", agent, action, resource, o.Effect, want, o.Output)
	}
	return o
}

// promises settles each suite on the rules that the program lists, and has
// OpenCode 2 decide its single calls, which would not all be safe to make.
func (p program) promises(t *testing.T) {
	for _, v := range variants(p.major) {
		if len(v.options.Allow)+len(v.options.Runners) == 1 {
			continue // the next variant has the same rules and more
		}
		r, dir := mustNew(t, v.name, v.options), p.project(t, v.name, v.options, nil)
		agents, err := p.Agents(t.Context(), dir)
		if err != nil {
			t.Fatal(v, err)
		}
		c := load(t, dir, p.Home, p.major)
		for _, a := range golden.Asked(c, "*") {
			i := slices.IndexFunc(agents, func(listed live.Agent) bool { return listed.ID == a.ID })
			if i < 0 || agents[i].Mode != a.Mode {
				t.Fatalf("%v: the program has no %s agent %s", v, a.Mode, a.ID)
			}
			a.Rules = nil
			for _, rule := range agents[i].Rules {
				a.Rules = append(a.Rules, model.BuiltinRule(c.Version, rule.Action, rule.Resource, permission.Effect(rule.Effect)))
			}
		}
		suite := mustPass(t, c, r)
		if p.Version == livetest.V2 && v.options.Allow == nil && v.options.Runners == nil {
			p.decide(t, dir, c, suite)
		}
		if err := p.Forget(t.Context(), dir); err != nil {
			t.Fatal(err)
		}
	}
}

func (p program) decide(t *testing.T, dir string, c *model.Config, suite golden.Suite) {
	byAgent := map[string][]golden.Query{}
	for _, q := range suite.Queries {
		if agent := strings.Replace(q.Agent, "*", "build", 1); !q.Every {
			byAgent[agent] = append(byAgent[agent], q)
		}
	}
	for agent, queries := range byAgent {
		var checks []model.Check
		var owners []int
		for i, q := range queries {
			for _, check := range compare.Raise(c, model.V2, model.Call{Action: q.Action, Resource: q.Resource}).Checks {
				checks, owners = append(checks, check), append(owners, i)
			}
		}
		effects, err := p.DecideAll(t.Context(), dir, agent, nil, checks)
		if err != nil {
			t.Fatal(err)
		}
		strictest := map[int]permission.Effect{}
		for n, i := range owners {
			if e := permission.Effect(effects[n]); strictest[i] == "" || e.Strictness() > strictest[i].Strictness() {
				strictest[i] = e
			}
		}
		for i, got := range strictest {
			if q := queries[i]; got != q.Expect && !slices.Contains(q.Or, got) {
				t.Errorf("%s: %s: %s %q: %s, want %s", suite.Name, agent, q.Action, q.Resource, got, q.Expect)
			}
		}
	}
}

// repository gives dir a commit, and a change for git diff to show.
func repository(t *testing.T, dir string) {
	t.Helper()
	livetest.Write(t, dir, map[string]string{"a.txt": "old\n"})
	for _, args := range [][]string{{"init", "-q"}, {"add", "a.txt"}, {"-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm", "a"}} {
		git := exec.Command("git", args...)
		git.Dir, git.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1", "HOME=" + dir}
		if out, err := git.CombinedOutput(); err != nil {
			t.Fatalf("git %v: %v: %s", args, err, out)
		}
	}
	livetest.Write(t, dir, map[string]string{"a.txt": "new\n"})
}

// wrote reports whether the file f has appeared in dir, and removes it.
func wrote(dir string) bool { return os.Remove(filepath.Join(dir, "f")) == nil }

func (p program) reviewer(t *testing.T) {
	// Each of these writes f where the shell is free.
	const chained = "git status && git diff > f"
	stopped, holes := []string{"git diff --out''put=f"}, []string{"cd . > f", chained}
	current := p.Version == livetest.V2
	if current {
		stopped = append(stopped, "git diff > f", "git diff --output=f", `git diff --o\utput=f`, "git diff --o{u,u}tput=f", chained)
		holes = []string{"cd . > f", "export GIT_EXTERNAL_DIFF='touch f; :'; git diff", "git diff -*"}
	}
	files := map[string]string{
		".env": "SECRET=1\n", ".env.example": "SECRET=\n", "--output=f": "",
		"opencode.json": `{"mcp": {"srv": {"type": "remote", "url": "` + p.MCPURL() + `"}}}`,
	}
	for _, noShell := range []bool{false, true} {
		dir := p.project(t, "reviewer", recipes.Options{Git: !noShell}, files)
		repository(t, dir)
		for _, line := range slices.Concat(stopped, holes) {
			bash := exec.Command("bash", "-c", line)
			bash.Dir, bash.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1", "HOME=" + dir, "PATH=" + os.Getenv("PATH")}
			if err := bash.Run(); err != nil || !wrote(dir) {
				t.Errorf("%q writes nothing even in a free shell: %v", line, err)
			}
			hole, effect := !noShell && slices.Contains(holes, line), live.Deny
			if hole {
				effect = live.Allow
			}
			if o := p.want(t, dir, "reviewer", "shell", line, effect); wrote(dir) != hole || o.Hidden != noShell {
				t.Errorf("no shell %v: %q: want a write: %v; hidden: %v", noShell, line, hole, o.Hidden)
			}
		}

		if noShell && !current {
			continue
		}
		if err := p.AwaitMCP(t.Context(), dir, "srv"); err != nil {
			t.Fatal(err)
		}
		write := live.Attempt{Call: model.Call{Action: "edit", Resource: "f"}}
		for _, attempt := range []live.Attempt{write, {Call: model.Call{Action: "subagent", Resource: "general"}, Child: &write}, {Tool: p.MCPTool("srv", "ping", nil)}} {
			attempt.Agent, attempt.Approve = "reviewer", true
			o, err := p.Try(t.Context(), dir, attempt)
			if err != nil || o.Effect != live.Deny || wrote(dir) {
				t.Errorf("%+v: %+v, %v", attempt, o, err)
			}
			offered := slices.DeleteFunc(o.Offered, func(tool string) bool {
				// 2.2.5 always offers skill, and denies each use.
				return slices.Contains([]string{"read", "glob", "grep", "skill", "invalid"}, tool) || !noShell && (tool == "shell" || tool == "bash")
			})
			if len(offered) > 0 {
				t.Errorf("no shell %v: reviewer is offered %v", noShell, offered)
			}
		}
		if noShell || p.Version == livetest.V2Old {
			continue
		}
		p.want(t, dir, "reviewer", "read", ".env", live.Deny)
		p.want(t, dir, "reviewer", "read", ".env.example", live.Allow)
		if o := p.want(t, dir, "reviewer", "shell", "git diff HEAD", live.Allow); !strings.Contains(o.Output, "+new") {
			t.Errorf("git diff shows %q", o.Output)
		}
		if o := p.want(t, dir, "reviewer", "grep", "SECRET", live.Allow); !strings.Contains(o.Output, "SECRET=1") {
			t.Errorf("grep no longer shows .env, so the declared hole is stale: %q", o.Output)
		}
	}
}

func (p program) everydayCalls(t *testing.T) {
	type call struct {
		action, resource string
		want             live.Effect
	}
	outside := filepath.Join(livetest.Folder(t), "f")
	for name, calls := range map[string][]call{
		"ask-shell":     {{"shell", "git status", live.Allow}, {"shell", "git status && touch f", live.Ask}},
		"no-destroy":    {{"shell", "ls | xargs rm", live.Deny}, {"shell", "git -C . push", live.Deny}, {"shell", `echo "rm x"`, live.Allow}},
		"block-secrets": {{"read", ".env", live.Deny}, {"read", ".env.example", live.Allow}, {"edit", ".env.local", live.Deny}},
		"headless":      {{"read", ".env", live.Deny}, {"edit", "f", live.Allow}},
		"allow-all":     {{"read", ".env", live.Allow}, {"edit", outside, live.Allow}},
	} {
		dir := p.project(t, name, recipes.Options{}, map[string]string{".env": "A=1\n", ".env.example": "A=\n"})
		for _, c := range calls {
			p.want(t, dir, "build", c.action, c.resource, c.want)
		}
	}
}

func (p program) allow(t *testing.T) {
	livetest.Write(t, p.Home, map[string]string{
		".cargo/registry/a": "x", ".cargo/registry/src/deep/a": "x", ".cargo/registry-old/a": "x", ".cargo/credentials": "x",
	})
	for name, closed := range map[string]live.Effect{"outside-ask": live.Ask, "headless": live.Deny} {
		dir := p.project(t, name, recipes.Options{Allow: []string{"~/.cargo/registry/"}}, nil)
		for file, want := range map[string]live.Effect{
			"registry/a": live.Allow, "registry/src/deep/a": live.Allow, "registry-old/a": closed, "registry/../credentials": closed,
		} {
			p.want(t, dir, "build", "read", p.Home+"/.cargo/"+file, want)
		}
	}
}

func (p program) global(t *testing.T, name string, o recipes.Options) {
	livetest.SwapHome(t, p.Server, func(home string) {
		livetest.Write(t, home, map[string]string{".config/opencode/opencode.json": string(mustNew(t, name, o).Text)})
	})
}

func (p program) planInHome(t *testing.T) {
	plan := filepath.Join(p.Home, ".opencode/plan/next.md")
	p.want(t, p.Home, "plan", "edit", plan, live.Deny)

	p.global(t, "plan-dir", recipes.Options{})
	p.want(t, p.Home, "plan", "edit", plan, live.Allow)
	if text, err := os.ReadFile(plan); !strings.Contains(string(text), live.Written) {
		t.Errorf("the plan holds %q, %v", text, err)
	}
	p.want(t, p.Home, "plan", "edit", ".bashrc", live.Deny)
	p.want(t, p.Home, "plan", "subagent", "general", live.Deny)
}

func (p program) policy(t *testing.T) {
	const free = `[{"action": "shell", "resource": "*", "effect": "allow"}]`
	lift := `{"policies": [{"action": "tool.use", "resource": "*", "effect": "allow"}], "permissions": ` + free +
		`, "agents": {"build": {"permissions": ` + free + `}}}`
	for policy, want := range map[bool]live.Effect{true: live.Deny, false: live.Allow} {
		p.global(t, "no-destroy", recipes.Options{Policy: policy})
		dir := livetest.Project(t, map[string]string{"opencode.json": lift, ".opencode/opencode.json": lift, "f": ""})
		if p.want(t, dir, "build", "shell", "rm f", want); wrote(dir) != policy {
			t.Errorf("policy %v: the file's fate does not match the decision", policy)
		}
	}
}
