package convert

// purpose is why a migration adds some rules.
type purpose struct {
	code string
	// summary is for the report, and comment stands above the rules.
	summary, comment string
}

var (
	forOutside = &purpose{"outside-prompt", "ask before reading or writing outside the project",
		"Ask outside the project, as OpenCode 1 did, except in OpenCode's own folders."}
	forShellPaths = &purpose{"shell-paths", "check commands such as rm, mv, cp and cat when they name a path outside the project",
		"OpenCode 1 checked outside paths in these commands. ch??? is chmod and chown."}
	forPlan = &purpose{"plan-subagent", "keep plan from editing through the general subagent",
		"The general subagent can edit, so OpenCode 1 kept plan from starting it."}
	forSessionMove = &purpose{"session-move", "keep a session from moving away from these rules",
		"A session that moves to another folder leaves these rules behind."}
	forWorktrees = &purpose{"new-worktree", "keep read-only agents from making a branch and a worktree",
		"OpenCode 2's worktree tool is not covered by the rules for edit and shell."}
	forSubfolders = &purpose{"subfolder-start", "keep your path rules in force when OpenCode is started in a subfolder",
		"The same files, as OpenCode 2 spells them when started in a subfolder."}
	forRedirects = &purpose{"redirects", "keep your command rules in force when a redirect such as 2>&1 follows",
		"The same commands, followed by a redirect."}
	forWindows = &purpose{"windows", "keep your rules for outside paths in force on Windows",
		"The same paths on Windows."}
	forPolicies = &purpose{"global-policies", "keep your global denies in force in every project",
		"A project's rules come after the ones above and can override them, but not a policy."}
	forServers      = &purpose{code: "disabled-servers", summary: "keep your disabled MCP servers off"}
	forDepth        = &purpose{code: "subagent-depth", summary: "keep your limit on nested subagents"}
	forMCPResources = &purpose{"mcp-resources", "apply your read rules to MCP resources",
		"In OpenCode 1, read covered MCP resources too."}
	forOutput = &purpose{"output-folders", "let agents read long tool output back",
		"OpenCode reads long tool output back from here."}
	forNamedFolders = &purpose{"named-folders", "keep your reference and skill folders open",
		"Reference and skill folders were open in OpenCode 1."}
	forNearest = &purpose{"nearest-outside", "keep paths outside the project as closed as they were",
		"Nearest to OpenCode 1: OpenCode 2 cannot name a path relative to the project's folder."}
	forNoLooser = &purpose{"no-looser", "keep the remaining calls from getting looser, where only a stricter rule can",
		"Stricter than OpenCode 1 for some calls, so that others do not get looser."}
	forSameDecisions = &purpose{"same-decisions", "decide as OpenCode 1 did where OpenCode 2 orders rules differently",
		"Added to decide as OpenCode 1 did."}
)

// purposes are in the order of the report.
var purposes = []*purpose{
	forOutside, forShellPaths, forPlan, forSessionMove, forWorktrees, forSubfolders, forRedirects, forWindows,
	forPolicies, forServers, forDepth, forMCPResources, forOutput, forNamedFolders, forNearest, forNoLooser, forSameDecisions,
}
