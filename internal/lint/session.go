package lint

import (
	"slices"

	"github.com/permshift/permshift/internal/jsonc"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/oc1"
	"github.com/permshift/permshift/internal/oc2"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/internal/shape"
	"github.com/permshift/permshift/internal/tree"
	"github.com/permshift/permshift/permission"
)

// session is an array of rules for one session. They follow the agent's own.
type session struct {
	doc     *jsonc.Doc
	place   model.Place
	version model.Version
	rules   []*model.Rule
	// faults are the elements that are no rule.
	faults []model.Problem
}

// sessionFields are each version's names for a rule's action, resource and effect.
var sessionFields = map[model.Version][3]string{
	model.V1: {"permission", "pattern", "action"},
	model.V2: {"action", "resource", "effect"},
}

// readSession returns nil unless the setup is one JSON file whose root is an array.
func readSession(s *setup.Setup) *session {
	f := s.Given
	if s.Form != setup.LoneFile || f.Kind != setup.JSON || f.Err == nil {
		return nil
	}
	doc, err := jsonc.Parse(f.Data)
	if err != nil || !doc.Root.Is(tree.Array) {
		return nil
	}
	out := &session{doc: doc, place: s.Place, version: model.V2}
	if list := doc.Root.Entries; len(list) > 0 && (list[0].Value.Get("permission") != nil || list[0].Value.Get("pattern") != nil) {
		out.version = model.V1
	}
	names := sessionFields[out.version]
	form := shape.Fields{names[0]: shape.Text, names[1]: shape.Text, names[2]: shape.Words("allow", "ask", "deny")}.Require(names[:]...)
	// The limits on a config's rules hold for these too.
	out.faults = oc1.Hazards(&setup.File{Path: f.Path, Name: f.Name, Root: tree.NewObject(tree.Member("permissions", doc.Root))})
	for _, e := range doc.Root.Entries {
		faults := form.Check(e.Value, "rule", func(*tree.Node) bool { return false })
		for _, fault := range faults {
			out.faults = append(out.faults, model.Problem{Source: f.At(fault.Pos), Cause: fault.Cause(), Remedy: fault.Remedy()})
		}
		if len(faults) == 0 {
			r := permission.Rule{Action: e.Value.Str(names[0]), Resource: e.Value.Str(names[1]), Effect: permission.Effect(e.Value.Str(names[2]))}
			out.rules = append(out.rules, &model.Rule{
				Rule: r, Version: out.version, Source: f.At(e.Pos), Key: r.Action, Pattern: r.Resource, Trail: []*tree.Entry{e},
			})
		}
	}
	return out
}

// start gives the rules to each built-in agent, as a session may run any of them.
func (s *session) start() *start {
	c, own := &model.Config{Version: s.version, Place: s.place}, oc2.Builtins(s.place)
	st := &start{v2: c}
	if s.version == model.V1 {
		st, own = &start{v1: c}, oc1.Builtins(s.place, nil)
	}
	for _, a := range own.Agents {
		a.Rules = slices.Concat(own.Defaults, a.Rules)
		a.Rules = slices.Concat(a.Rules, own.Last(a.Rules), s.rules)
		c.Agents = append(c.Agents, &a)
	}
	return st
}
