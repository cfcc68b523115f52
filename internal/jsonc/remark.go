package jsonc

import "strings"

var (
	lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// Some parsers end a // comment at these two.
	separators = strings.NewReplacer("\u2028", `\u2028`, "\u2029", `\u2029`)
	// OpenCode replaces placeholders in comments too, and what it puts there
	// could end the comment. A space disarms them.
	disarm = strings.NewReplacer("{env:", "{ env:", "{file:", "{ file:")
)

// lineRemark writes text as // comments, each on a line of its own.
func (w *writer) lineRemark(text, indent string) {
	for line := range strings.SplitSeq(lineBreaks.Replace(text), "\n") {
		// On such a line a closed placeholder is harmless, but one that is not
		// closed would run on into live text.
		closed := strings.LastIndexByte(line, '}') + 1
		line = separators.Replace(line[:closed] + disarm.Replace(line[closed:]))
		w.line(indent)
		w.write(strings.TrimRight("// "+line, " \t"))
		w.inComment, w.hasComments = true, true
	}
}

// blockRemark writes text as one /* */ comment.
func (w *writer) blockRemark(text string) {
	text = strings.ReplaceAll(lineBreaks.Replace(text), "\n", " ")
	text = strings.ReplaceAll(separators.Replace(disarm.Replace(text)), "*/", `*\/`)
	w.write("/* " + text + " */")
	w.hasComments = true
}
