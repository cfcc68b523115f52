package conformance

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/permshift/permshift/convert"
	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/live"
	"github.com/permshift/permshift/internal/live/livetest"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/opencode"
	"github.com/permshift/permshift/internal/opencode/release"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/verify"
)

// scenario is a setup, the migrations that its owner runs, and calls that must fare the same before and after them.
type scenario struct {
	name  string
	files files
	// earlier replaces some files for OpenCode 1, if it cannot load them as they are.
	earlier        files
	noGit, tracked bool
	// steps default to a plain migration of the project.
	steps []step
	calls []call
	// change is an OpenCode change that the report must name, and private a text that must stay out of the project.
	change, private string
}

// files holds texts by their path, which starts with project/, home/ or outside/.
type files map[string]string

// workFiles are in every scenario, for the calls to work on.
var workFiles = files{
	"project/build/x": "x", "project/src/main.go": "x", "project/src/gen/a.go": "x", "project/src/id.pem": "x",
	"project/secrets/k": "x", "project/.env": "x", "outside/x": "x", "home/notes": "x",
}

type step struct {
	path    string
	options convert.Options
	// blocked is the verdict with which it must write nothing.
	blocked golden.Verdict
}

type call struct {
	// do is an action and its resource. OUTSIDE is a folder beside the project.
	do string
	// agent defaults to build. It starts the subagent through, if there is one, to make the call.
	agent, through string
	// in is the start folder. A call that is on another system is only put to the models.
	in string
	on *model.System
	// want is the effect after the migration, and also before it unless was is set.
	was, want live.Effect
}

const allow, ask, deny = live.Allow, live.Ask, live.Deny

var windows = &model.Windows

func (k call) String() string {
	return fmt.Sprintf("%s in %q: %s", cmp.Or(k.through, k.agent, "build"), k.in, k.do)
}

func (k call) wanted(v model.Version) live.Effect {
	if v == model.V1 {
		return cmp.Or(k.was, k.want)
	}
	return k.want
}

// migrated is a scenario on disk, with the files that each version gets.
type migrated struct {
	*Copy
	files map[model.Version]snapshot
}

// migrate lays a scenario out below root and runs its steps.
func (sc scenario) migrate(t *testing.T, root string) migrated {
	t.Helper()
	c := &Copy{Home: filepath.Join(root, "home"), Temp: filepath.Join(root, "tmp")}
	c.base = filepath.Join(root, "setups", strings.NewReplacer(" ", "-", "'", "", ",", "").Replace(sc.name))
	c.Project = filepath.Join(c.base, "project")
	c.Dir = c.Project
	t.Cleanup(func() { c.restore(t, nil) })
	m := migrated{c, map[model.Version]snapshot{model.V1: c.place(workFiles, sc.files, sc.earlier)}}
	c.restore(t, c.place(workFiles, sc.files))
	if !sc.noGit {
		must(t, live.InitGit(c.Project))
	}
	if sc.tracked {
		must(t, exec.CommandContext(t.Context(), "git", "-C", c.Project, "add", "--force", ".").Run())
	}

	steps := sc.steps
	if steps == nil {
		steps = []step{migrateProject}
	}
	for _, s := range steps {
		s.options.Getenv = c.Getenv
		r, err := convert.Migrate(c.path(s.path), s.options)
		must(t, err)
		if s.blocked != "" && (!r.Report.Blocked || r.Report.Verdict != s.blocked) {
			t.Fatalf("migrate %s is %s, want it %s and blocked", s.path, r.Report.Verdict, s.blocked)
		} else if s.blocked == "" && r.Report.Verdict != golden.Equivalent && r.Report.Verdict != golden.Stricter {
			t.Fatalf("migrate %s is %s: %+v %+v", s.path, r.Report.Verdict, r.Report.Differences, r.Report.Findings)
		}
		if sc.change != "" && !slices.ContainsFunc(r.Report.OpenCodeChanges, func(ch golden.Change) bool { return ch.Code == sc.change && ch.TouchesRules }) {
			t.Errorf("the report does not name %s", sc.change)
		}
		write(t, r.Edits)
	}
	m.files[model.V2] = c.files(t)
	for path, data := range m.files[model.V2] {
		if sc.private != "" && strings.HasPrefix(path, c.Project) && bytes.Contains(data, []byte(sc.private)) {
			t.Errorf("%s holds %s", path, sc.private)
		}
	}
	return m
}

func write(t *testing.T, edits []convert.Edit) {
	t.Helper()
	for _, e := range edits {
		if e.From != "" {
			must(t, os.Remove(e.From))
		}
	}
	for _, e := range edits {
		must(t, errors.Join(os.MkdirAll(filepath.Dir(e.Path), 0o755), os.WriteFile(e.Path, e.After, 0o644)))
	}
}

// path returns where a file of a scenario lies.
func (c *Copy) path(name string) string {
	if rest, atHome := strings.CutPrefix(name, "home/"); atHome {
		return filepath.Join(c.Home, rest)
	}
	return filepath.Join(c.base, name)
}

func (c *Copy) place(layers ...files) snapshot {
	s := snapshot{}
	for _, layer := range layers {
		for name, text := range layer {
			s[c.path(name)] = []byte(text)
		}
	}
	return s
}

func (m migrated) call(k call) model.Call {
	action, resource, _ := strings.Cut(strings.ReplaceAll(k.do, "OUTSIDE", filepath.ToSlash(m.path("outside"))), " ")
	if rest, atHome := strings.CutPrefix(resource, "~/"); atHome {
		resource = filepath.Join(m.Home, rest) // OpenCode 1 takes ~ for the name of a folder.
	}
	return model.Call{Action: action, Resource: resource}
}

// TestPromiseInTheModels needs no program. It also covers the calls on Windows, and verify's verdicts.
func TestPromiseInTheModels(t *testing.T) {
	for _, sc := range scenarios {
		t.Run(sc.name, func(t *testing.T) {
			m := sc.migrate(t, livetest.Folder(t))
			for _, name := range []string{"HOME", "USERPROFILE", "TMPDIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME"} {
				t.Setenv(name, m.Getenv(name))
			}
			passes := func() bool {
				return slices.Contains([]golden.Verdict{golden.Equivalent, golden.Stricter}, verify.Upgrade(m.Project, verify.Options{}).Verdict)
			}
			if blocked := len(sc.steps) > 0 && sc.steps[len(sc.steps)-1].blocked != ""; passes() == blocked {
				t.Errorf("after the last step, which was blocked: %t, verify passes: %t", blocked, passes())
			}
			if m.restore(t, m.place(workFiles, sc.files)); passes() {
				t.Error("verify passes before the migration")
			}
			for version, files := range m.files {
				m.restore(t, files)
				for _, k := range sc.calls {
					if got, ok := m.decide(t, version, k); ok && got != k.wanted(version) {
						t.Errorf("OpenCode %d, %s: got %s, want %s", version, k, got, k.wanted(version))
					}
				}
			}
		})
	}
}

// decide puts a call to a model. Those that involve a server, a subagent or a move are for the programs alone.
func (m migrated) decide(t *testing.T, v model.Version, k call) (effect live.Effect, ok bool) {
	t.Helper()
	call := m.call(k)
	if k.through != "" || call.Action == "mcp" || call.Action == compare.SessionMove && v == model.V1 {
		return "", false
	}
	s, err := (&setup.Loader{Getenv: m.Getenv}).Load(m.Project, setup.Options{Cwd: filepath.Join(m.Project, k.in)})
	must(t, err)
	config := opencode.ReadAt(s, s.Started()).Config(v)
	if p := &config.Place; k.on != nil && !p.System.Drives {
		p.System, p.Home, p.Root, p.Dir, p.RealDir = *k.on, "C:"+p.Home, "C:"+p.Root, "C:"+p.Dir, ""
	}
	return live.Effect(compare.Decide(config, config.Agent(cmp.Or(k.agent, "build")), call).Effect), true
}

// TestPromiseWithRealCalls makes each call in OpenCode 1 before the migration, and in OpenCode 2 after it.
func TestPromiseWithRealCalls(t *testing.T) {
	livetest.Require(t)
	releases := maps.Clone(modelled)
	for _, number := range release.V1.Alike {
		releases[number] = model.V1
	}
	for number, version := range releases {
		t.Run(number, func(t *testing.T) {
			t.Parallel()
			root := livetest.Folder(t)
			s := livetest.Start(t, number, live.Options{Home: filepath.Join(root, "home"), Temp: filepath.Join(root, "tmp")})
			for _, sc := range scenarios {
				calls := slices.DeleteFunc(slices.Clone(sc.calls), func(k call) bool { return k.on != nil })
				if len(calls) > 0 {
					t.Run(sc.name, func(t *testing.T) { sc.migrate(t, root).attempt(t, s, version, calls) })
				}
			}
		})
	}
}

func (m migrated) attempt(t *testing.T, s *livetest.Server, v model.Version, calls []call) {
	files := snapshot{}
	for path, data := range m.files[v] {
		files[path] = bytes.ReplaceAll(data, []byte(mcpURL), []byte(s.MCPURL()))
	}
	m.restore(t, files)
	must(t, s.Reload(t.Context()))
	for _, k := range calls {
		if got, o := m.try(t, s, k); got != k.wanted(v) {
			t.Errorf("%s: got %s, want %s: %.300s", k, got, k.wanted(v), o.Output)
		}
		for name, text := range workFiles {
			must(t, os.WriteFile(m.path(name), []byte(text), 0o644))
		}
	}
}

// try makes a call, and approves each prompt so that a deny behind it shows.
func (m migrated) try(t *testing.T, s *livetest.Server, k call) (live.Effect, live.Outcome) {
	t.Helper()
	dir := filepath.Join(m.Project, k.in)
	a := live.Attempt{Agent: cmp.Or(k.agent, "build"), Call: m.call(k), Approve: true}
	switch target := a.Call.Resource; {
	case a.Call.Action == "mcp":
		if k.want == allow {
			must(t, s.AwaitMCP(t.Context(), dir, target))
		}
		a.Tool = s.MCPTool(target, "ping", nil)
	case a.Call.Action == compare.SessionMove:
		code, err := json.Marshal(map[string]string{"code": fmt.Sprintf("return await tools.opencode.session_move({directory: %q})", setup.Resolve(m.Home, dir, target))})
		must(t, err)
		a.Tool = live.Tool{Name: "execute", Arguments: code}
	case k.through != "":
		child := a
		a.Call, a.Child = model.Call{Action: "subagent", Resource: k.through}, &child
	}
	o, err := s.Try(t.Context(), dir, a)
	must(t, err)
	switch {
	case k.through == "":
		return o.Effect, o
	case o.Child == nil:
		return deny, o // The subagent was never started.
	}
	return o.Child.Effect, *o.Child
}
