package secret

import (
	"strings"
	"unicode"
)

// tokenRules find the tokens that show what they are, wherever they stand.
var tokenRules = []rule{
	{find: compile(`(\b(?:gh[pousr]|github_pat|glpat|xox[abeprs]|sk-(?:ant|proj|or)|[sr]k_(?:live|test)|whsec|ctx7sk)[-_])([\w.~+/=-]{4,})`)},
	// These prefixes also begin ordinary names, such as npm_config_cache.
	{
		find:     compile(`(\b(?:sk|npm|hf|gsk|xai|pplx|tvly|pypi|sbp|ntn|lin_api|dop_v1|xapp)[-_]|\b(?:ya29|SG)\.)([\w.~+=-]{8,})`),
		isSecret: func(_, value string) bool { return looksRandom(value) || len(value) >= 32 },
	},
	{find: compile(`(\b(?:AKIA|ASIA|AIza))([\w-]{12,})`)},
	{find: compile(`(\beyJ)([\w-]{8,}\.[\w.-]+)`)}, // a JSON Web Token
	// A long element in the path of a URL, as webhooks have.
	{find: compile(`(://[^\s"']*?/)([\w-]{20,}[^\s"'\\?]*)`), isSecret: func(_, value string) bool { return looksRandom(value) }},
	// A long random word, unless it is part of a path or a digest.
	{find: compile(`((?:^|[^\w/\\.+-])(?:sha\d+[:-])?)(\w[\w+/-]{23,}=*)`), isSecret: isRandomWord},
}

func maskTokens(text string) string {
	if !mayHoldToken(text) {
		return text
	}
	for _, r := range tokenRules {
		text = r.apply(text)
	}
	return text
}

// mayHoldToken is a quick test that rules out ordinary sentences and paths.
func mayHoldToken(text string) bool {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return isSeparator(r) && r != '-' && r != '_' }) {
		isPlain := !strings.ContainsFunc(word[1:], func(r rune) bool { return !unicode.IsLower(r) })
		if len(word) >= 8 && !isPlain {
			return true
		}
	}
	return false
}

func isRandomWord(intro, value string) bool {
	isCommit := len(value) == 40 && strings.Trim(value, "0123456789abcdef") == ""
	isPath := strings.Contains(value, "/") && value == strings.ToLower(value)
	if isCommit || isPath || strings.Contains(intro, "sha") {
		return false
	}
	for part := range strings.FieldsFuncSeq(value, isSeparator) {
		if len(part) >= 20 && digitGroups(part) >= 3 {
			return true
		}
	}
	return false
}
