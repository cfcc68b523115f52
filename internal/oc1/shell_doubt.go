package oc1

import "github.com/permshift/permshift/internal/shell"

// shellUnsure are the traits on which tree-sitter-bash may part from bash.
const shellUnsure = ^(shell.StoredCode | shell.Evaluation)

// shellDoubt says why tree-sitter may read a valid line in another way, or "".
func shellDoubt(script shell.Script) string {
	if t := script.Traits & shellUnsure; t != 0 {
		return "it has " + t.String()
	}
	return ""
}
