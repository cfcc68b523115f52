package secret

import (
	"slices"
	"strings"
	"unicode"

	"github.com/permshift/permshift/internal/lazy"
)

// harmless matches the values that give nothing away, whatever their name.
var harmless = lazy.Regexp(`^(?:(?i:bearer|basic|token) )?(?:` +
	`[^\pL\pN]*|x|\d{1,4}|<hidden>.*|` + // wildcards, the filler of example calls, small numbers
	`\{(?:env|file):[^}]*\}[,}\]]*|\$[A-Z_][A-Z0-9_]*|\$\{\w+\}|\$\(.*|\$?\{\{.*|` + // references to a value that is elsewhere
	`(?:(?i:allow|ask|deny|true|false|null|none|yes|no|on|off|bearer|basic|tokens?)|value|FILE|production|development|test|debug|info)[.,;:)}]*` +
	`)$`)

func isHarmless(value string) bool { return harmless().MatchString(value) }

// lastName matches the name at the end of what introduces a value.
var lastName = lazy.Regexp(`(\w[\w.-]*)\W*$`)

func nameIn(intro string) string {
	if m := lastName().FindStringSubmatch(intro); m != nil {
		return m[1]
	}
	return ""
}

// ordinaryWord matches the words that only happen to end as the name of a secret does.
var ordinaryWord = lazy.Regexp(`(?i)(?:monkey|hotkey|turkey|bypass|compass|oauth|tokens|file|path|dir|url|stdin|limit|name)$|^(?:OLD)?PWD$`)

// isSecretName confirms a name that matches secretName.
func isSecretName(name string) bool { return !ordinaryWord().MatchString(name) }

func hasSecretName(intro, _ string) bool { return isSecretName(nameIn(intro)) }

func isSecretOption(intro, value string) bool {
	return hasSecretName(intro, value) && !strings.HasPrefix(value, "-")
}

// isLabelledSecret tells "password: hunter" from a sentence such as "unknown key: colour".
func isLabelledSecret(intro, value string) bool {
	name := nameIn(intro)
	inSentence := slices.Contains([]string{"key", "auth", "token", "pass", "credentials"}, strings.ToLower(name)) && !strings.ContainsAny(intro[1:], `"'`)
	isStructure := strings.HasPrefix(value, "{") || strings.HasPrefix(value, "[")
	return isSecretName(name) && !isStructure && (!inSentence || looksRandom(value))
}

// publicVariable matches the variables whose values say how a program runs, which a reader of a rule needs.
var publicVariable = lazy.Regexp(`^(?:CI|TZ|TERM|LANG|LC_\w+|HOME|SHELL|USER|PORT|DEBUG|GOOS|GOARCH|GOFLAGS|LD_PRELOAD|NODE_OPTIONS|` +
	`\w*(?:PATH|DIR|PAGER|EDITOR)|\w+_(?:ENV|HOME|FILE|LOG|LEVEL|PROFILE|REGION|COMMAND))=$`)

// isPrivateVariable takes any variable for a secret unless it is known not to be: names such as DB or GH say nothing.
func isPrivateVariable(intro, _ string) bool { return !publicVariable().MatchString(intro) }

// publicParameters choose what a URL shows. Any other parameter may be a key, however short its name.
var publicParameters = strings.Fields("api-version format lang limit page per_page q query ref sort state tab type v version")

func isSecretParameter(intro, _ string) bool {
	return !slices.Contains(publicParameters, strings.ToLower(nameIn(intro)))
}

var portAndPath = lazy.Regexp(`^(?:\d+|\*)/`)

// isNotPort rules out http://host:4873/@scope/name.
func isNotPort(_, value string) bool { return !portAndPath().MatchString(value) }

func isTokenAsUser(_, user string) bool { return looksRandom(user) && user != "oauth2" }

// looksRandom reports whether a value, in a place where secrets are common, is
// more like a password than like a word, a version or a path.
func looksRandom(value string) bool {
	for part := range strings.FieldsFuncSeq(value, isSeparator) {
		hasUpper := strings.ContainsFunc(part, unicode.IsUpper)
		switch digits := digitGroups(part); {
		case len(part) < 5, !strings.ContainsFunc(part, unicode.IsLetter):
		case digits > 1, digits == 1 && (hasUpper || len(part) >= 7 && !isProgram(part)):
			return true
		case len(part) >= 12 && hasUpper && part == strings.ToUpper(part):
			return true
		}
	}
	return false
}

func isProgram(word string) bool {
	return slices.Contains([]string{"python2", "python3", "sqlite3", "context7"}, word)
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// digitGroups counts the runs of digits in a word.
func digitGroups(word string) int {
	return len(strings.FieldsFunc(word, func(r rune) bool { return !unicode.IsDigit(r) }))
}
