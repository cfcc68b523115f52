package recipes

import (
	"slices"

	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/opencode/release"
)

// gitReads are the git commands that have no way to write but gitEscapes. Each
// is matched from its first byte, which keeps out "git -c …" and "VAR=… git".
// Not among them: grep (-O runs a program), and branch, tag, stash and reflog.
var gitReads = []string{
	"git status *", "git diff *", "git log *", "git show *", "git blame *", "git ls-files *", "git rev-parse *", "git merge-base *",
}

// gitEscapes turn a git read into a write, or run another program. Rules see a
// command as it was typed, so every way to spell an option in pieces is among
// them. A backslash is matched as a slash.
var gitEscapes = []string{
	"*>*", "*<*",
	"*--ou*", "*--ext*", // --output and --ext-diff, however abbreviated
	"*-/*", "*--o/*", "*--e/*", "*--ex/*", // the same two, broken by a backslash
	"*'*", `*"*`, "*$*", "*`*", "*{*", "*[*", "*(*",
}

// gitTricks are examples of what gitEscapes and the choice of gitReads stop.
var gitTricks = []string{
	"git diff > f", "git diff --output=f", "git diff --out''put=f", `git diff --o"u"tput=f`, `git diff --o\utput=f`, `git diff -\-output=f`,
	"git diff --o${x}utput=f", "git diff --ext-diff", "git diff $(touch f)", "git log | tee f",
	"git -c diff.external=touch diff", "GIT_EXTERNAL_DIFF=touch git diff", "git grep -Otouch x", "git difftool", "git branch -D main",
}

const reviewerPrompt = `You review code, and you change nothing.

Read the change and the code around it. Report what is wrong, the worst first,
each with its file and line and a way to fix it. If you find nothing, say so.
`

const reviewerGitPrompt = `
Your shell runs only git status, diff, log, show, blame, ls-files, rev-parse and
merge-base, with plain arguments: no quotes, variables, brackets, redirects or pipes.
`

func reviewer(o Options, v model.Version) (*draft, error) {
	const id = "reviewer"
	d := &draft{
		agent:  &persona{id, "Reviews code and changes nothing", reviewerPrompt},
		sealed: slices.Concat(every(id, deny, "shell", "*"), every(id, deny, "read", envFiles...), every(id, deny, compare.Gate, "*")),
		holes: []hole{
			{"The grep tool ignores read rules, so it can show lines of .env.", calls(id, allow, "grep", "SECRET")},
			{text: "An agent's rules come after the top-level ones, so a top-level deny of a read does not hold for reviewer. Repeat it at the end of reviewer's rules, as --into does for a new entry in JSON."},
		},
	}
	own := slices.Concat(rules(deny, "*", "*"), rules(allow, "read", "*"), envRules())
	if v == model.V1 {
		// OpenCode 1 asks read about MCP resources.
		own = append(own, rules(deny, "read", "mcp:*")...)
	}
	own = slices.Concat(own, rules(allow, "glob", "*"), rules(allow, "grep", "*"), outputFolders(v))
	d.promises = slices.Concat(
		calls(id, allow, "read", "src/main.go", ".env.example"), every(id, allow, "glob", "*"), every(id, allow, "grep", "*"),
		envDenied(id), calls(id, deny, "read", "/etc/hosts"),
	)
	for _, action := range []string{"edit", "subagent", "webfetch", "websearch", "skill", compare.ReadMCP, compare.ListMCP, "tool"} {
		d.promises = append(d.promises, every(id, deny, action, "*")...)
	}
	if v == model.V2 {
		d.promises = append(d.promises, calls(id, deny, "tool", release.V2.Unchecked...)...)
	}

	if o.NoShell {
		d.promises = slices.Concat(d.promises, every(id, deny, "shell", "*"), calls(id, deny, "shell", "cd . > f"))
	} else {
		own = slices.Concat(own, rules(allow, "shell", gitReads...), rules(deny, "shell", gitEscapes...))
		d.agent.prompt += reviewerGitPrompt
		d.promises = slices.Concat(d.promises,
			calls(id, allow, "shell", "git status", "git diff", "git diff main...HEAD -- src/", "git log --oneline -10", "git show HEAD~1"),
			calls(id, deny, "shell", gitTricks...),
			every(id, deny, "shell", "git *>*", "*--output*", "*--ext-diff*", "git *{*", "git -*", "git commit *", "git push *", "rm *"),
		)
		d.holes = slices.Concat(reviewerShellHoles(id, v), d.holes)
	}
	d.sections = []section{{agent: id, comment: "Deny everything, then allow what only reads. The last rule that matches decides.", rules: own}}
	return d, nil
}

func reviewerShellHoles(id string, v model.Version) []hole {
	chained := hole{text: `OpenCode 1 and 2.1 do not check a redirect that ends a chain, so there "git status && git diff > f" writes f. --no-shell closes this.`}
	if v == model.V1 {
		chained.pins = calls(id, allow, "shell", "git status && git diff > f", "> f")
	}
	return []hole{
		{
			`OpenCode checks no rule for cd, export or an assignment. So "cd . > f" creates or empties f, and ` +
				`"export GIT_EXTERNAL_DIFF=PROGRAM; git diff" runs any program. --no-shell closes this.`,
			calls(id, allow, "shell", "cd . > f", "export GIT_EXTERNAL_DIFF=touch; git diff"),
		},
		{
			`No rule can name a literal * or ?, so "git diff *" writes if the repository has a file named --output=f. --no-shell closes this.`,
			calls(id, allow, "shell", "git diff *"),
		},
		chained,
		{
			"git ignores read rules: it shows .env and files outside the project. It also refreshes its index, and runs the helpers that your git config names.",
			calls(id, allow, "shell", "git show HEAD:.env", "git diff /dev/null /etc/hosts"),
		},
	}
}
