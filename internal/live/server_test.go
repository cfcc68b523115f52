package live_test

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/permshift/permshift/internal/live"
	"github.com/permshift/permshift/internal/live/livetest"
)

func agent(t testing.TB, s *live.Server, dir, id string) live.Agent {
	t.Helper()
	agents, err := s.Agents(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	i := slices.IndexFunc(agents, func(a live.Agent) bool { return a.ID == id })
	if i < 0 {
		t.Fatalf("no agent %q in %v", id, agents)
	}
	return agents[i]
}

func wantRule(t testing.TB, a live.Agent, action, resource, effect string) {
	t.Helper()
	if want := (live.Rule{Action: action, Resource: resource, Effect: effect}); !slices.Contains(a.Rules, want) {
		t.Errorf("agent %s lacks %v: %v", a.ID, want, a.Rules)
	}
}

func TestListing(t *testing.T) {
	livetest.Each(t, func(t *testing.T, s *live.Server) {
		dir := filepath.Join(livetest.Folder(t), "a b+%41é")
		if err := live.InitGit(dir); err != nil {
			t.Fatal(err)
		}
		livetest.Write(t, dir, map[string]string{
			"opencode.json":             `{"permission": {"read": {"one": "deny"}}}`,
			".opencode/agent/helper.md": "---\nmode: subagent\nhidden: true\ndescription: Helps\nmodel: a/b\npermission:\n  edit: ask\n---\nBe brief.\n",
			".opencode/command/ship.md": "---\ndescription: Ships\n---\nShip it.\n",
		})
		a := agent(t, s, dir, "helper")
		wantRule(t, a, "read", "one", "deny")
		wantRule(t, a, "edit", "*", "ask")
		if a.Mode != "subagent" || !a.Hidden || a.Description != "Helps" || a.System != "Be brief." || a.Model != "a/b" {
			t.Errorf("got %+v", a)
		}

		commands, err := s.Commands(t.Context(), dir)
		if !slices.ContainsFunc(commands, func(c live.Command) bool { return c.Name == "ship" && c.Description == "Ships" }) {
			t.Errorf("commands: %v, %v", commands, err)
		}
		if _, err := s.Get(t.Context(), "/no/such/path", dir); err == nil {
			t.Error("an unknown path gave no error")
		}
		if !strings.Contains(s.Log(), "listening on") {
			t.Errorf("log: %q", s.Log())
		}

		livetest.Write(t, dir, map[string]string{"opencode.json": `{"permission": {"read": {"two": "deny"}}}`})
		if err := s.Forget(t.Context(), dir); err != nil {
			t.Fatal(err)
		}
		wantRule(t, agent(t, s, dir, "helper"), "read", "two", "deny")
	})
}

func TestRefused(t *testing.T) {
	shared := livetest.Start(t, livetest.V1, live.Options{})
	for name, config := range map[string]string{
		"bad effect":  `{"permission": {"bash": "Allow"}}`,
		"bad JSON":    `{"permission" {}}`,
		"native key":  `{"permissions": []}`,
		"absent file": `{"username": "{file:absent}"}`,
	} {
		t.Run(name, func(t *testing.T) {
			setup := livetest.NewSetup(t, map[string]string{"project/opencode.json": config, "home/.config/opencode/opencode.json": config})
			_, inProject := shared.Agents(t.Context(), setup.Project)
			_, global := livetest.TryStart(t, livetest.V1, setup.Options())
			for _, err := range []error{inProject, global} {
				var refused *live.Refused
				if !errors.As(err, &refused) || !strings.Contains(refused.Message, "opencode.json") {
					t.Errorf("got %v, want a refusal that names the file", err)
				}
			}
		})
	}
}
