package shell

import "strings"

// Plain recognises, without parsing or allocating, a line that is one command of
// bare words, which every parser reads alike. It returns the command's text and
// its name. A line that is not plain may still be valid.
func Plain(line string) (text, name string, ok bool) {
	if len(line) > maxLine {
		return "", "", false
	}
	for i := range len(line) {
		c := line[i]
		if !plainBytes[c] || c == '=' && (i == 0 || line[i-1] == ' ') {
			return "", "", false
		}
	}
	text = strings.Trim(line, " ")
	name, _, _ = strings.Cut(text, " ")
	if !isPlainName(name) || IsKeyword(name) {
		return "", "", false
	}
	return text, name, true
}

var plainBytes = func() (set [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 _-./:,+@%=*?~^" {
		set[c] = true
	}
	return set
}()

func isPlainName(name string) bool {
	return name != "" && name[0] != '-' && !strings.ContainsAny(name, "=:,+@%*?^")
}

// IsKeyword reports whether a word is reserved at the start of a command.
func IsKeyword(word string) bool {
	switch word {
	case "if", "then", "elif", "else", "fi", "for", "select", "while", "until", "do", "done",
		"case", "in", "esac", "function", "time", "coproc", "!", "{", "}", "[[", "]]":
		return true
	}
	return false
}

// IsDeclaration reports whether a command of this name only sets or unsets variables.
func IsDeclaration(name string) bool {
	switch name {
	case "declare", "typeset", "export", "readonly", "local", "unset", "unsetenv":
		return true
	}
	return false
}
