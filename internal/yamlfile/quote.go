package yamlfile

import (
	"strconv"
	"strings"

	"github.com/permshift/permshift/internal/lazy"
)

var plainText = lazy.Regexp(`^[A-Za-z_.][\w./=-]*( [\w./=-]+)*$`)

// Quote returns text as a YAML scalar that reads back as typed, also between braces.
func Quote(text string) string {
	if plainText.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text) // YAML has all of Go's escapes
}
