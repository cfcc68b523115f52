package shell

import "regexp"

// Most patterns here describe the everyday form of a construct. Whatever does not
// fit gets a trait, so that a form nobody thought of is doubted, not guessed at.
var (
	usualName         = regexp.MustCompile(`^(:|\[|\\?[\w./~](\\?[\w./+-])*|("[^"]+"|'[^']+'|\$\w+|\$\{\w+\})(/[\w./+-]*)?)$`)
	usualExpansion    = regexp.MustCompile(`^\$\{(#?(\w+|[@*])|\w+\[(\d+|[@*])\]|\w+(\^\^|,,|:\d+(:\d+)?)|\w+(:?[-+=?]|##?|%%?)[\w./*-]*|\w+:[-+=?]\$\w+|\w+//?[\w.-]+/[\w.-]*)\}$`)
	usualArithmetic   = regexp.MustCompile(`^\$\(\( ?\$?\w+( ?[-+*/%] ?\$?\w+)* ?\)\)$`)
	usualCounter      = regexp.MustCompile(`^\(\((\w+(\+\+|--)|\d+\+\d+)\)\)$`)
	usualLoopHead     = regexp.MustCompile(`^\(\( ?\w+ ?= ?\d+; ?\w+ ?[<>]=? ?\$?\w+; ?\w+(\+\+|--) ?\)\)$`)
	usualBraces       = regexp.MustCompile(`^[\w./~@^=:-]*\{((\.?[\w/,-])*|\d+\.\.\d+)\}[\w./^~-]*$`)
	usualPattern      = regexp.MustCompile(`^(\*|\*?\.?\w+\*?|"[\w ./-]*"|'[\w ./-]*')$`)
	usualEscapes      = regexp.MustCompile(`^([^\\]|\\[abefnrtv\\'"]|\\x[[:xdigit:]]{2}|\\0[0-7]{2})*$`)
	usualBrackets     = regexp.MustCompile(`^(\[|\]|[\w./*~-]*[\w./*](\[[\w.,-]+\][\w./*-]*)+)$`)
	usualRule         = regexp.MustCompile(`^===+$`)
	startsLikeKeyword = regexp.MustCompile(`^(if|while|until|for|select|case|repeat|function)\b`)
	usualTest         = func() *regexp.Regexp {
		operand := `(\w[\w./-]*|[.~]*/[\w./-]*|\.\w[\w./-]*|\$(\w+|[?#])|\$\{\w+\}|"[^"\\]*"|'[^']*')`
		test := `(! )?(-[a-zA-Z] ` + operand + `|` + operand + `( (==?|!=|-(eq|ne|lt|le|gt|ge)) ` + operand + `)?)`
		return regexp.MustCompile(`^(\[ ` + test + ` \]|\[\[ ` + test + `( (&&|\|\|) ` + test + `)* \]\])$`)
	}()
	usualHeredocLine = regexp.MustCompile(`^<<-? ?(\w+|'\w+'|"\w+")( +>>? ?[\w./~-]+)?( +&& +\w[\w ./-]*)?$|^<<-? ?(\w+|'\w+'|"\w+") +\| +\w[\w ./-]*$`)
	usualHeredocBody = regexp.MustCompile("^([^$`\\\\]|\\$[A-Za-z_]|\\$\\{\\w+\\})*$|^\\$\\(\\w[\\w ./-]*\\)\n[^$`\\\\]*$")
)
