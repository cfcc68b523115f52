package recipes

import (
	"slices"

	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/model"
)

// nothingAsks promises that no call of any agent asks.
func nothingAsks(v model.Version) []query {
	var promises []query
	for _, action := range append(compare.Actions(), "tool") {
		promises = append(promises, every("*", neverAsks, action, "*")...)
	}
	if v == model.V1 {
		promises = append(promises, calls("*", neverAsks, "tool", "doom_loop")...)
	}
	return promises
}

func headless(o Options, v model.Version) (*draft, error) {
	freed, err := folderPatterns(o.Allow)
	if err != nil {
		return nil, err
	}
	open := withFreed(outputFolders(v), freed)
	d := &draft{
		sections: []section{
			{comment: "Nobody is there to answer, so deny what would ask.", rules: envRules()},
			{rules: rules(deny, "question", "*")},
			{rules: slices.Concat(rules(deny, compare.Gate, "*"), open)},
		},
		promises: slices.Concat(nothingAsks(v), every("*", deny, "question", "*"), outsideExamples(deny, freed), openFolders(open)),
		sealed:   every("*", deny, compare.Gate, "*"),
		spared:   slices.Concat(calls("build", allow, "edit", "src/main.go"), calls("build", allow, "shell", "make"), calls("build", deny, "read", ".env")),
		notes: []string{
			"Inside the project, commands and edits run unchecked: add no-destroy, and use a container.",
			"Outside it, OpenCode's folders for long output stay open too. Its folders for skills, plans and temporary files do not, unless you --allow them.",
		},
		holes: []hole{outsideHole(v)},
	}
	if v == model.V1 {
		d.sections = append(d.sections, section{rules: rules(deny, "doom_loop", "*")})
	} else {
		// A session that has moved takes its new folder for the project.
		d.sections = append(d.sections, section{rules: rules(deny, compare.SessionMove, "*")})
		d.promises = append(d.promises, calls("*", deny, "tool", compare.SessionMove)...)
	}
	return d, nil
}

func allowAll(_ Options, v model.Version) (*draft, error) {
	plans := rules(allow, "edit", planFolder)
	if v == model.V1 {
		plans = rules(allow, "edit", ".opencode/plans/*.md", "*/.local/share/opencode/plans/*.md")
	}
	// Top-level rules follow the built-in agents' own, and would lift their denies.
	const kept = "The top-level allow would let this agent edit."
	return &draft{
		sections: []section{
			{comment: "Never ask.", rules: rules(allow, "*", "*")},
			{agent: "plan", optional: true, comment: kept, rules: slices.Concat(rules(deny, "edit", "*"), plans)},
			{agent: "plan", optional: true, rules: rules(deny, "subagent", "general")},
			{agent: "explore", optional: true, comment: kept, rules: slices.Concat(rules(deny, "edit", "*"), rules(deny, "subagent", "*"))},
		},
		promises: nothingAsks(v),
		spared: slices.Concat(
			every("build", allow, "shell", "*"), every("build", allow, "read", "*"), every("build", allow, "edit", "*"), every("build", allow, "tool", "*"),
			every("plan", deny, "edit", "src/*.go"), calls("plan", deny, "subagent", "general"), every("explore", deny, "edit", "*"),
		),
		notes: []string{"Plan and explore still have no edit tool for your code."},
		holes: []hole{{
			"This risks all that your account can reach. An agent can delete files, push, and read and send your keys, " +
				"and any page or file that it reads can tell it to. Use it only in a container or machine that you can throw away.",
			slices.Concat(calls("build", allow, "shell", "rm -rf src", "git push --force"), calls("build", allow, "read", ".env", "~/.ssh/id_ed25519")),
		}},
	}, nil
}
