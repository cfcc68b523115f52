package guard

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/opencode/release"
	"github.com/permshift/permshift/internal/seeded"
	"github.com/permshift/permshift/permission"
)

// shell reads rules written as "effect pattern".
func shell(lines ...string) permission.Rules {
	var rules permission.Rules
	for _, line := range lines {
		effect, pattern, _ := strings.Cut(line, " ")
		rules = append(rules, Rules("shell", permission.Effect(effect), pattern)...)
	}
	return rules
}

func TestOutside(t *testing.T) {
	rules := Outside(&release.V2)
	for folder, want := range map[string]permission.Effect{
		"/etc/*":                                  permission.Ask,
		"~/.local/share/opencode/*":               permission.Ask,
		"~/.config/opencode/skills/new/*":         permission.Ask,
		"/srv/opencode/shell/*":                   permission.Ask,
		"~/.local/share/opencode/shell/a/*":       permission.Allow,
		"/private/var/folders/ab/cd/T/opencode/*": permission.Allow,
	} {
		if got, _ := rules.Decide(Gate, folder); got != want {
			t.Errorf("%s: %s, want %s", folder, got, want)
		}
	}
}

func TestFolderTwins(t *testing.T) {
	for pattern, want := range map[string][]string{
		"secrets/*":      {"*../secrets/*"},
		".env":           {"*../.env"},
		"**/.env":        {".env"},
		"**/*.pem":       {"*.pem"},
		"a/b/c/*":        {"*../a/b/c/*", "b/c/*", "*../b/c/*", "c/*", "*../c/*"},
		"config/key.yml": {"*../config/key.yml", "key.yml", "*../key.yml"},
		"src/*.key":      {"*../src/*.key"},
		"../secrets/*":   {"*../secrets/*"},
		"*.env":          nil,
		"**/*":           nil,
		"~/.ssh/*":       nil,
		`C:\keys\*`:      nil,
	} {
		var got []string
		for _, twin := range FolderTwins(permission.Rule{Action: "read", Resource: pattern, Effect: permission.Deny}) {
			got = append(got, twin.Resource)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", pattern, diff)
		}
	}
	if twins := FolderTwins(permission.Rule{Action: "edit", Resource: "docs/*", Effect: permission.Allow}); twins != nil {
		t.Errorf("an allow has twins: %v", twins)
	}
}

func TestShellPaths(t *testing.T) {
	asks := ShellPaths(Rules(Gate, permission.Ask, "*"))
	if len(asks) != 20 {
		t.Errorf("%d rules under an ask, want 20", len(asks))
	}
	keys := ShellPaths(append(Rules(Gate, permission.Allow, "*"), Rules(Gate, permission.Deny, "~/.ssh/**")...))
	for _, c := range []struct {
		rules   permission.Rules
		command string
		want    permission.Effect
	}{
		{asks, "rm -rf /srv/data", permission.Ask},
		{asks, "cat ~/.ssh/id_rsa", permission.Ask},
		{asks, `cp a "/tmp/my file"`, permission.Ask},
		{asks, "chown me ../other", permission.Ask},
		{asks, "rm -rf build/x", permission.Allow},
		{asks, "mkdir /tmp/x", permission.Allow},
		{keys, "cat /home/me/.ssh/id_rsa", permission.Deny},
		{keys, "touch ~/.ssh/config", permission.Deny},
		{keys, "cat /etc/hosts", permission.Allow},
	} {
		if got, _ := append(shell("allow *"), c.rules...).Decide("shell", c.command); got != c.want {
			t.Errorf("%s: %s, want %s", c.command, got, c.want)
		}
	}
}

func TestTighten(t *testing.T) {
	for name, c := range map[string]struct{ earlier, list, limits, want permission.Rules }{
		"before a deny": {shell("allow *"), shell("deny rm -rf *"), shell("ask rm* /*"), shell("ask rm* /*", "deny rm -rf *")},
		"kept already":  {shell("allow *"), shell("ask *", "allow git *"), shell("ask rm* /*"), shell("ask *", "allow git *")},
		"narrowed":      {shell("allow *"), shell("deny *", "allow cat a*"), shell("ask cat *..*"), shell("deny *", "allow cat a*", "ask cat a*..*")},
		"fixed deny":    {shell("allow *", "deny rm -rf *"), nil, shell("ask rm *..*"), shell("ask rm *..*", "deny rm -rf *..*")},
		"one group": {
			shell("allow *"), shell("ask *", "allow cat *", "allow ls", "allow cp *"), shell("ask cat *..*", "ask cp *..*"),
			shell("ask *", "allow cat *", "allow ls", "allow cp *", "ask cat *..*", "ask cp *..*"),
		},
	} {
		if diff := cmp.Diff(c.want, Apply(c.list, Tighten(c.earlier, c.list, c.limits))); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestTightenKeepsItsWord(t *testing.T) {
	calls := []string{""}
	for i := 0; len(calls[i]) < 5; i++ {
		calls = append(calls, calls[i]+"a", calls[i]+"b", calls[i]+" ")
	}
	rules := func(effects ...permission.Effect) *rapid.Generator[[]permission.Rule] {
		return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) permission.Rule {
			return permission.Rule{Action: "shell", Resource: rapid.StringMatching(`[ab* ]{1,3}`).Draw(t, "pattern"), Effect: rapid.SampledFrom(effects).Draw(t, "effect")}
		}), 0, 4)
	}
	anyRules := rules(permission.Allow, permission.Ask, permission.Deny)
	seeded.Check(t, func(t *rapid.T) {
		earlier, list := append(shell("allow *"), anyRules.Draw(t, "earlier")...), anyRules.Draw(t, "list")
		limits := slices.Concat(rules(permission.Ask).Draw(t, "asks"), rules(permission.Deny).Draw(t, "denies"))
		after := Apply(list, Tighten(earlier, list, limits))
		for _, call := range calls {
			was, _ := slices.Concat(earlier, list).Decide("shell", call)
			is, _ := slices.Concat(earlier, after).Decide("shell", call)
			want, limited := was.Strictness(), false
			for _, limit := range limits {
				if glob.Match(limit.Resource, call) {
					want, limited = max(want, limit.Effect.Strictness()), true
				}
			}
			if is.Strictness() < want || !limited && is != was {
				t.Fatalf("%q was %s and is %s, with %v", call, was, is, after)
			}
		}
		if again := Tighten(earlier, after, limits); again != nil {
			t.Fatalf("a second run adds %v to %v", again, after)
		}
	})
}

func TestOutsideOpensOnlyOpenCodesFolders(t *testing.T) {
	for _, c := range []struct {
		temp, data, folder string
		want               permission.Effect
	}{
		{"/scratch", "/data", "/scratch/opencode/*", permission.Allow},
		{"/scratch", "/data", "/data/opencode/tool-output/*", permission.Allow},
		{"/scratch", "/data", "/data/opencode/*", permission.Ask},
		{"", "", "/tmp/opencode/*", permission.Allow},
		{"", "", "/opencode/*", permission.Ask},
		{"", "", "/opencode/tool-output/*", permission.Ask},
	} {
		fill := strings.NewReplacer("{env:TMPDIR}", c.temp, "{env:XDG_DATA_HOME}", c.data).Replace
		var got permission.Effect
		for _, r := range Outside(&release.V2) {
			if permission.Match(fill(r.Resource), c.folder) {
				got = r.Effect
			}
		}
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
