package report

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// These work on the text, since a secret may as well stand in a comment.
const (
	quoted = `"(?:[^"\\\n]|\\.)*"`
	hidden = "<hidden>"
	// keyEnds end the name of a secret, and tokenStarts start its value.
	keyEnds     = "key|token|secret|password|passwd|auth|authorization|credential|credentials|cookie"
	tokenStarts = "sk-|sk_|ghp-|ghp_|gho-|gho_|ghs-|ghs_|github_pat-|github_pat_|glpat-|glpat_|xoxb-|xoxb_|xoxp-|xoxp_"
	secretWord  = `[\w.-]*(?:` + keyEnds + `)`
)

// The expressions are compiled on first use: most runs print no diff.
var (
	// secretBlock is a map or list in which any value may be a secret.
	secretBlock = lazy(`"(?:headers|environment|env|command|args)"\s*:\s*[{\[](?:` + quoted + `|\{(?:env|file):[^}]*\}|[^"{}\[\]])*[}\]]`)
	blockString = lazy(quoted + `(\s*:)?`)
	secretJSON  = lazy(`(?i)("` + secretWord + `"\s*:\s*)(` + quoted + `)`)
	secretYAML  = lazy(`(?im)^([ \t#]*` + secretWord + `[ \t]*:[ \t]+)([^\r\n]+)`)
	// secretURL is the user, the query or a long opaque path element of a URL.
	secretURL = lazy(`("(?:url|baseURL|api|endpoint|repository)"\s*:\s*"\w+://)([^"\n]*)`)
	urlSecret = lazy(`^[^/@]*@|\?.*$|[\w-]{24,}`)
	// secretToken is a token that shows what it is, wherever it stands.
	secretToken = lazy(`(\bBearer +|\b(?:` + tokenStarts + `))([\w.~+/=-]{12,})`)
	// harmless are effects, placeholders, and the short words of a command line.
	harmless = lazy(`^"?(allow|ask|deny|true|false|(Bearer )?\{(env|file):[^}]*\}|npx|bunx|uvx|node|docker|run|-y)"?$`)
)

func lazy(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// hints are words of which a line with a secret has one. Looking for them first spares most lines the expressions.
var hints = strings.Split(keyEnds+"|"+tokenStarts+"|bearer|://", "|")

func hideSecrets(text string) string {
	if containsAny(text, `"headers"`, `"env`, `"command"`, `"args"`) {
		text = secretBlock().ReplaceAllStringFunc(text, func(block string) string {
			return blockString().ReplaceAllStringFunc(block, func(s string) string {
				if strings.HasSuffix(s, ":") {
					return s
				}
				return hide(s, `"`)
			})
		})
	}
	var b strings.Builder
	pending := "" // a key whose value is on a later line
	for line := range strings.Lines(text) {
		line, pending = pending+line, ""
		switch {
		case !containsAny(strings.ToLower(line), hints...):
			b.WriteString(line)
		case strings.HasSuffix(strings.TrimSpace(line), `":`):
			pending = line
		default:
			b.WriteString(hideInLine(line))
		}
	}
	if pending != "" {
		b.WriteString(hideInLine(pending))
	}
	return b.String()
}

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

func hide(value, quote string) string {
	if harmless().MatchString(value) {
		return value
	}
	return quote + hidden + quote
}

func hideInLine(line string) string {
	replace := func(re *regexp.Regexp, value func(string) string) {
		line = re.ReplaceAllStringFunc(line, func(s string) string {
			m := re.FindStringSubmatch(s)
			return m[1] + value(m[2])
		})
	}
	replace(secretJSON(), func(v string) string { return hide(v, `"`) })
	replace(secretYAML(), func(v string) string { return hide(v, "") })
	replace(secretToken(), func(string) string { return hidden })
	replace(secretURL(), func(v string) string { return urlSecret().ReplaceAllString(v, hidden) })
	return line
}
