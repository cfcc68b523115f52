package frontmatter

// Samples returns the front matter of the table of values, and the files of the table of edits.
func Samples() (blocks, files []string) {
	for _, c := range valueCases {
		blocks = append(blocks, c.yaml)
	}
	for _, c := range rewriteCases {
		files = append(files, c.in, c.want)
	}
	return blocks, files
}
