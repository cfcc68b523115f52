package report

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"
)

// Diff returns a unified diff that is safe to show: values that may be secrets
// are hidden, and control characters escaped. from is the old name of a file
// that moves, and before is nil for a new file.
func Diff(name, from string, before, after []byte, color bool) string {
	label := func(side, name string) string {
		if strings.HasPrefix(name, "/") || strings.HasPrefix(name, "~/") {
			return Clean(name)
		}
		return side + Clean(name)
	}
	old, now := label("a/", cmp.Or(from, name)), label("b/", name)
	if before == nil {
		old = "/dev/null"
	}
	diff := udiff.Unified(old, now, hideSecrets(string(before)), hideSecrets(string(after)))
	if diff == "" && from != "" {
		return "rename from " + Clean(from) + "\nrename to " + Clean(name) + "\n"
	}

	var b strings.Builder
	for line := range strings.Lines(diff) {
		text := strings.TrimRight(line, "\r\n")
		end := line[len(text):]
		// Tabs and a byte order mark are harmless, and a patch needs them as they are.
		cells := strings.Split(text, "\t")
		for i, cell := range cells {
			if rest, marked := strings.CutPrefix(cell[min(1, len(cell)):], "\uFEFF"); marked && i == 0 {
				cells[i] = cell[:1] + "\uFEFF" + Clean(rest)
			} else {
				cells[i] = Clean(cell)
			}
		}
		text = strings.Join(cells, "\t")
		if code, ok := diffColors[line[0]]; ok && color {
			text = "\x1b[" + code + "m" + text + "\x1b[0m"
		}
		b.WriteString(text + end)
	}
	return b.String()
}

var diffColors = map[byte]string{'+': "32", '-': "31", '@': "36"}

// These work on the text, since a secret may as well stand in a comment.
const (
	quoted     = `"(?:[^"\\\n]|\\.)*"`
	secretWord = `[\w.-]*(?:key|token|secret|passw(?:or)?d|auth(?:orization)?|credentials?|cookie)`
	hidden     = "<hidden>"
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
	secretToken = lazy(`(\bBearer +|\b(?:sk|ghp|gho|ghs|github_pat|glpat|xox[bp])[-_])([\w.~+/=-]{12,})`)
	// harmless are effects, placeholders, and the short words of a command line.
	harmless = lazy(`^"?(allow|ask|deny|true|false|(Bearer )?\{(env|file):[^}]*\}|npx|bunx|uvx|node|docker|run|-y)"?$`)
)

func lazy(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// hints are words of which a line with a secret has one. Looking for them first spares most lines the expressions.
var hints = strings.Fields("key token secret passw auth credential cookie bearer :// sk- sk_ ghp gho ghs github_pat glpat xox")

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
