package v2

import (
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/lazy"
	"github.com/permshift/permshift/internal/shell"
)

// shellUnsure are the traits on which OpenCode 2's scanner may part from bash.
const shellUnsure = shell.OddHeredoc | shell.OddRedirect | shell.OddContinuation | shell.OddExpansion |
	shell.OddArithmetic | shell.OddCompound | shell.ClosingBrace | shell.ExtendedGlob

// shellVetted lists the builtins that get a line refused even with bare words.
var shellVetted = map[string]bool{"alias": true, "set": true, "compgen": true}

// shellBinders lists the builtins that store or evaluate their arguments. The
// scanner refuses some lines in which quoted code could reach one. Where a flag
// is given, the builtin does so only with that flag.
var shellBinders = map[string]string{
	"declare": "", "typeset": "", "local": "", "export": "", "readonly": "", "private": "", "unset": "",
	"read": "", "getln": "", "vared": "", "getopts": "", "mapfile": "", "readarray": "", "compgen": "",
	"zparseopts": "", "zregexparse": "", "zformat": "", "zstyle": "", "zstat": "", "stat": "", "let": "", "set": "",
	"printf": "v", "print": "v", "test": "v", "[": "v", "wait": "p",
}

var (
	shellKeywordFlag  = lazy.Regexp(`^-[A-Za-z0-9]*k|^keyword$`)
	shellCallbackFlag = lazy.Regexp(`^-.*[CF]`)
)

// shellVet says why the scanner refuses a valid line, or why it may.
func shellVet(line string, script shell.Script) (refused, doubt string) {
	if t := script.Traits & shellUnsure; t != 0 {
		return "", "it has " + t.String()
	}
	if script.Traits&shell.SymbolicFunction != 0 {
		return "it has " + shell.SymbolicFunction.String(), ""
	}
	stores := script.Traits&shell.StoredCode != 0
	evaluates := script.Traits&shell.Evaluation != 0 || strings.Contains(line, "PS4")
	for _, c := range script.Commands {
		if len(c.Words) == 0 {
			continue
		}
		if v := shell.Unquote(c.Words[0]); v.Text == "" {
			return "a command's name is empty", ""
		}
		name, args := shellBuiltin(c.Words)
		if refused := shellRefusal(name, args); refused != "" {
			return refused, ""
		}
		flag, binds := shellBinders[name]
		if binds && flag != "" {
			binds = slices.ContainsFunc(args, func(arg string) bool {
				arg = shell.Unquote(arg).Text
				return strings.HasPrefix(arg, "-") && strings.Contains(arg, flag)
			})
		}
		evaluates = evaluates || binds || name == "eval"
		stores = stores || binds && (c.Full != "" || slices.ContainsFunc(args, shellMayHoldCode))
	}
	if stores && evaluates {
		return "", "it may store shell code in a variable and evaluate it"
	}
	return "", ""
}

// shellBuiltin returns the name that a command runs, past any wrapper, and its arguments.
func shellBuiltin(words []string) (name string, args []string) {
	wrapped := false
	for i, word := range words {
		switch name := shell.Unquote(word).Text; {
		case name == "builtin", name == "command", name == "time", name == "coproc", name == "!":
			wrapped = true
		case !wrapped || !strings.HasPrefix(name, "-"):
			return name, words[i+1:]
		}
	}
	return "", nil
}

// shellRefusal covers the builtins that change what later words mean.
func shellRefusal(name string, args []string) string {
	if !shellVetted[name] {
		return ""
	}
	for _, arg := range args {
		switch arg = shell.Unquote(arg).Text; {
		case name == "alias" && strings.Contains(arg, "="):
			return "it defines an alias"
		case name == "set" && shellKeywordFlag.MatchString(arg):
			return "it turns on set -k"
		case name == "compgen" && shellCallbackFlag.MatchString(arg):
			return "it has compgen run a command"
		}
	}
	return ""
}

// shellMayHoldCode errs on the side of yes.
func shellMayHoldCode(word string) bool {
	return strings.Contains(word, `\`) || strings.Contains(word, "'") && strings.ContainsAny(word, "$`") ||
		strings.HasSuffix(word, "$") || strings.Contains(word, `$"`)
}
