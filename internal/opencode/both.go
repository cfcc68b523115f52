package opencode

import (
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/model"
	v1 "github.com/permshift/permshift/internal/opencode/v1"
	"github.com/permshift/permshift/internal/tree"
	"github.com/permshift/permshift/permission"
)

// ServesBoth reports whether the rules are in OpenCode 1's form, and were written for OpenCode 2 as well.
// A key for one of OpenCode 2's own tools shows that, and migrate --keep-v1 always writes one.
func (r *Reading) ServesBoth() bool { return r.servesBoth }

func namesV2Tool(part *v1.Part) bool {
	return slices.ContainsFunc(part.Permission, func(k v1.Key) bool { return k.Name == "opencode_session_move" })
}

// IsFolderTwin reports whether a setup that serves both versions has a rule only for
// OpenCode 2 in a subfolder: "*../secrets/*" beside "secrets/*". That it also matches
// next to the project in OpenCode 1 was not meant.
func (r *Reading) IsFolderTwin(rule *model.Rule) bool {
	rest, ok := strings.CutPrefix(rule.Pattern, "*../")
	if !ok || !r.servesBoth || rule.Version != model.V1 || rule.Effect == permission.Allow || len(rule.Trail) != 2 {
		return false
	}
	return slices.ContainsFunc(rule.Trail[0].Value.Entries, func(e *tree.Entry) bool {
		return e != rule.Entry() && strings.HasSuffix(e.Key, rest) && e.Value.Text == string(rule.Effect)
	})
}
