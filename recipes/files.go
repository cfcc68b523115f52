package recipes

import (
	"errors"
	"slices"

	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/permission"
)

// These are the patterns with which OpenCode itself asks about .env files.
var envFiles = []string{"*.env", "*.env.*"}

const (
	envExample = "*.env.example"
	planFolder = "~/.opencode/plan/*"
)

func envRules() permission.Rules {
	return slices.Concat(rules(deny, "read", envFiles...), rules(allow, "read", envExample))
}

func envDenied(agent string) []query {
	return slices.Concat(every(agent, deny, "read", "*.env", "*.env.local", "*.env.production"), calls(agent, deny, "read", ".env", "app/.env.staging"))
}

func blockSecrets(Options, model.Version) (*draft, error) {
	return &draft{
		sections: []section{
			{comment: "No .env files, but for the example.", rules: envRules()},
			{rules: rules(deny, "edit", envFiles...)},
		},
		promises: slices.Concat(
			envDenied("*"), calls("build", allow, "read", ".env.example"),
			calls("*", deny, "edit", ".env", ".env.local", ".env.production", "app/.env"),
		),
		sealed: every("*", deny, "read", envFiles...),
		spared: slices.Concat(every("build", deny, "edit", envFiles...), calls("build", allow, "read", "src/env.go"), calls("build", allow, "edit", "src/env.go")),
		notes:  []string{".env.example can be read and not edited: a top-level allow for it would let plan write it too."},
		holes: []hole{
			{
				"The shell and the grep tool ignore read rules, so they can show .env. ask-shell makes the shell ask first.",
				slices.Concat(calls("build", allow, "shell", "cat .env"), calls("build", allow, "grep", "SECRET")),
			},
			{"Secrets under other names stay readable, and so does a symlink to .env.", calls("build", allow, "read", ".envrc", "secrets/key.pem")},
		},
	}, nil
}

// outputFolders frees the folders where OpenCode keeps output that is too long
// to show. OpenCode 1 has one, and always frees it.
func outputFolders(v model.Version) permission.Rules {
	if v == model.V1 {
		return nil
	}
	return rules(allow, compare.Gate, "~/.local/share/opencode/tool-output/*", "~/.local/share/opencode/shell/*")
}

// outsideExamples are the promises that folders outside the project get an
// effect, but for the ones that are freed.
func outsideExamples(effect permission.Effect, freed []string) []query {
	return except(freed, every("*", effect, compare.Gate, "/etc/*", "/var/*", "~/.ssh/*", "~/Documents/*"))
}

func outsideHole(v model.Version) hole {
	text := "Of shell commands, OpenCode 2 checks only where cd goes: any other can reach outside the project."
	if v == model.V1 {
		text = "OpenCode 1 checks the paths of only a few shell commands: any other can reach outside the project."
	}
	return hole{text + " So can a symlink in it.", calls("build", allow, "shell", "head /etc/hosts")}
}

func outsideAsk(o Options, v model.Version) (*draft, error) {
	freed, err := folderPatterns(o.Allow)
	if err != nil {
		return nil, err
	}
	plans, comment := planFolder, "Ask outside the project, as OpenCode 1 did, except in OpenCode's own folders."
	if v == model.V1 {
		plans, comment = "~/.local/share/opencode/plans/*", "Ask outside the project, except in OpenCode's own folders."
	}
	open := slices.Concat(outputFolders(v), rules(allow, compare.Gate, "~/.config/opencode/skills/*", plans, "/tmp/opencode/*"))
	open = withFreed(open, freed)
	d := &draft{
		sections: []section{{comment: comment, rules: slices.Concat(rules(ask, compare.Gate, "*"), open)}},
		promises: slices.Concat(outsideExamples(neverFree, freed), openFolders(open)),
		spared:   except(freed, calls("build", ask, "read", "/etc/hosts", "~/.bashrc")),
		holes:    []hole{outsideHole(v)},
	}
	if v == model.V2 {
		d.holes = append(d.holes, hole{
			"opencode_session_move takes a session to another folder unasked. Only a deny stops it.", calls("build", allow, "tool", compare.SessionMove),
		})
	}
	return d, nil
}

// withFreed adds allows for the user's folders, and drops those that they make idle.
func withFreed(own permission.Rules, freed []string) permission.Rules {
	var patterns []string
	for _, r := range own {
		patterns = append(patterns, r.Resource)
	}
	return rules(allow, compare.Gate, uncovered(append(patterns, freed...), nil)...)
}

func openFolders(open permission.Rules) (promises []query) {
	for _, r := range open {
		promises = append(promises, every("build", allow, compare.Gate, r.Resource)...)
	}
	return promises
}

func planDir(_ Options, v model.Version) (*draft, error) {
	if v == model.V1 {
		return nil, errors.New("plan-dir has no OpenCode 1 form and needs none: there, plan can write its plans and cannot start general")
	}
	return &draft{
		sections: []section{
			{agent: "plan", comment: "Started in HOME, OpenCode checks a plan's path in its relative form.", rules: rules(allow, "edit", planFolder, planFolder[2:])},
			{agent: "plan", rules: rules(allow, compare.Gate, planFolder)},
			{agent: "plan", comment: "general may edit.", rules: rules(deny, "subagent", "general")},
		},
		global:   "A start in HOME reads no project's config, so this belongs in the global one.",
		promises: slices.Concat(calls("plan", allow, "edit", "~/.opencode/plan/next.md", ".opencode/plan/next.md"), calls("plan", deny, "subagent", "general")),
		spared:   slices.Concat(every("plan", deny, "edit", "src/*"), calls("plan", allow, "subagent", "explore")),
		holes: []hole{
			{"Plan may also write .opencode/plan in whatever folder it is started in.", every("plan", allow, "edit", ".opencode/plan/*.md")},
			{
				"Plan and explore have a shell, which can write. ask-shell makes it ask first.",
				slices.Concat(calls("plan", allow, "shell", "touch f"), calls("explore", allow, "shell", "touch f")),
			},
		},
	}, nil
}
