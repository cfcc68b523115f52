package flatten

// Purpose is why rules are added that the user did not write.
type Purpose struct {
	// Code and Text are for the report, and Comment goes above the rules.
	Code, Text, Comment string
}

var (
	forWrappers = &Purpose{"pi-wrapper", "ask before sudo, xargs, bash -c and other commands that run a command",
		"Pi asks before any command that runs another."}
	forPrefixes = &Purpose{"pi-shell-prefix", "keep shell rules in force after an assignment, as in CI=1 rm x",
		"Pi matches a command without its leading NAME=value words."}
	forRedirects = &Purpose{"redirects", "keep shell rules in force before a redirect",
		"Pi matches a command without its redirects."}
	forArguments = &Purpose{"pi-shell-path", "keep path rules in force in shell commands",
		"Pi puts the arguments of a command to its path rules."}
	forOutside = &Purpose{"pi-shell-outside", "guard outside paths in shell commands",
		"Pi guards every outside path that a command names."}
	forSubfolders = &Purpose{"subfolder-start", "keep file rules in force when OpenCode starts in a subfolder",
		"Started in a subfolder, OpenCode spells paths from there."}
	forParents = &Purpose{"pi-parent-folder", "guard the rest of a repository when OpenCode starts in a subfolder",
		"To Pi, all that is not in the start folder is outside the project."}
	forDrives = &Purpose{"pi-drive", "keep rules for outside paths in force on Windows", ""}
	forMoves  = &Purpose{"session-move", "keep a session from moving away from these rules",
		"A session that moves to another folder would leave these rules behind."}
	forPolicies = &Purpose{"pi-policy", "keep your global denies in force in every project", ""}
)

// added returns rules with the effect and the owner of r, for a purpose.
func (r rule) added(purpose *Purpose, patterns ...string) list {
	return rule{effect: r.effect, personal: r.personal, purpose: purpose, why: purpose.Comment}.as(patterns...)
}
