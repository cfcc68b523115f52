package convert

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/permshift/permshift/frontmatter"
	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/jsonc"
	"github.com/permshift/permshift/internal/model"
	v2 "github.com/permshift/permshift/internal/opencode/v2"
	"github.com/permshift/permshift/internal/pi"
	"github.com/permshift/permshift/internal/pi/flatten"
	"github.com/permshift/permshift/internal/prove"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/internal/tree"
)

const piEmptyConfig = "{\n  \"$schema\": \"https://opencode.ai/config.json\"\n}\n"

// piInert keeps a reason from being filled in, as OpenCode does even in comments.
var piInert = strings.NewReplacer("{env:", "{ env:", "{file:", "{ file:")

func piRules(lines []flatten.Line) *tree.Node {
	list := tree.NewArray()
	for _, l := range lines {
		rule := tree.NewObject(
			tree.Member("action", tree.NewString(l.Action)),
			tree.Member("resource", tree.NewString(l.Resource)),
			tree.Member("effect", tree.NewString(string(l.Effect))),
		)
		rule.Inline = true
		note := piInert.Replace(strings.Join(strings.Fields(l.Note), " "))
		list.Entries = append(list.Entries, &tree.Entry{Value: rule, Note: note, Gap: l.Gap})
	}
	return list
}

// blank returns a new file that holds text.
func (r piRun) blank(personal bool, kind setup.Kind, name, text string) *setup.File {
	folder, scope := r.Dir, setup.Project
	if personal {
		folder, scope = r.OpenCode.Place.Config, setup.Global
	} else if kind == setup.Agent {
		folder += "/.opencode"
	}
	f := r.OpenCode.NewFile(setup.Join(folder, name), kind, scope, folder)
	return r.OpenCode.Edit(f, "", []byte(text)).Result()
}

// filled returns a file with root in it, parsed anew from its bytes. lines are the rules in root.
func (r piRun) filled(f *setup.File, root *tree.Node, body string, lines []flatten.Line) (*setup.File, error) {
	data, err := f.Rewrite(root)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name, err)
	}
	f = r.OpenCode.Edit(f, "", append(slices.Clip(data), body...)).Result()
	r.lines[f] = lines
	return f, nil
}

// notePiAdditions counts in a report the rules of a new file that the user did not write.
func notePiAdditions(report *golden.Setup, file string, lines []flatten.Line) {
	for _, l := range lines {
		if l.Purpose == nil {
			continue
		}
		i := slices.IndexFunc(report.Added, func(a golden.Addition) bool { return a.Code == l.Purpose.Code })
		if i < 0 {
			i = len(report.Added)
			report.Added = append(report.Added, golden.Addition{Code: l.Purpose.Code, Purpose: l.Purpose.Text})
		}
		added := &report.Added[i]
		added.Rules++
		added.Files = slices.Compact(append(added.Files, file))
	}
}

func (r piRun) configFile(s *pi.Setup, plan *flatten.Plan) (*setup.File, error) {
	name := "opencode.jsonc"
	if r.text && !r.commented() {
		name = "opencode.json"
	}
	f := r.blank(s.Global, setup.JSON, name, piEmptyConfig)
	root := f.Root.Set("permissions", piRules(plan.Top))
	lines := plan.Top
	// Text may be put in a project, where a policy is not needed.
	if len(plan.Policies) > 0 && !r.text {
		lines = slices.Concat(lines, plan.Policies)
		root = root.With(append(slices.Clone(root.Entries), &tree.Entry{
			Key: "policies", Value: piRules(plan.Policies), Note: "A project's allow overrides the denies above, and cannot override these.",
		}))
	}
	agents := tree.NewObject()
	for _, id := range slices.Sorted(maps.Keys(plan.Limits)) {
		lines = slices.Concat(lines, plan.Limits[id])
		agents = agents.Set(id, tree.NewObject(tree.Member("permissions", piRules(plan.Limits[id]))))
	}
	if len(agents.Entries) > 0 {
		root = root.With(append(slices.Clone(root.Entries), &tree.Entry{
			Key: "agents", Value: agents, Note: "The rules above would lift the limits of OpenCode's own agents, so these put them back.",
		}))
	}
	return r.filled(f, root, "", lines)
}

// commented reports whether the text given has comments or reasons. If not, its output is strict JSON.
func (r piRun) commented() bool {
	doc, err := jsonc.Parse(r.Given.Data)
	return err == nil && doc.HasComments || slices.ContainsFunc(r.Policy("").Rules, func(rule *pi.Rule) bool { return rule.Reason != "" })
}

func (r piRun) agentFile(from *pi.File, lines []flatten.Line) (*setup.File, error) {
	f := r.blank(from.Personal, setup.Agent, "agents/"+from.Agent+".md", "---\n---\n")
	root := f.Root
	// The extension that starts a Pi agent reads YAML, so a description may span lines.
	description := from.Front.Str("description")
	if doc, err := frontmatter.Read(from.Data); err == nil && doc.Root.Str("description") != "" {
		description = strings.TrimSpace(doc.Root.Str("description"))
	}
	if description != "" {
		root = root.Set("description", tree.NewString(description))
	}
	if !slices.ContainsFunc(r.OpenCode.Place.Builtins(model.V2, nil).Agents, func(a model.Agent) bool { return a.ID == from.Agent }) {
		root = root.Set("mode", tree.NewString(model.AllModes))
	}
	return r.filled(f, root.Set("permissions", piRules(lines)), from.Body, lines)
}

// leftOut reports what the new files do not hold, and what they rest on.
func (r piRun) leftOut(report *golden.Setup, files []*setup.File, standAlone bool) {
	note := func(file, code, message, fix string) {
		prove.Note(report, golden.Finding{Code: code, Severity: golden.SeverityWarning, File: file, Message: message, Fix: fix})
	}
	for _, f := range r.Files {
		if f.Personal && !r.Global && !r.options.Global {
			continue
		}
		var keys []string
		for _, e := range f.Front.Members() {
			if !slices.Contains([]string{"name", "description", "permission"}, e.Key) && e.Pos.Column == 1 {
				keys = append(keys, e.Key)
			}
		}
		if len(keys) > 0 {
			fix := "set what you need in the new agent file"
			if slices.Contains(keys, "tools") {
				fix = "deny in the new agent file what its list of tools left out"
			}
			note(f.Name, "pi-agent-settings", "these settings are not pi-permission-system's, and are not converted: "+strings.Join(keys, ", "), fix)
		}
	}
	if r.Global {
		return
	}
	if !standAlone {
		i := slices.IndexFunc(files, func(f *setup.File) bool { return f.Scope == setup.Project })
		note(files[i].Name, "pi-needs-global", "these rules build on your converted global config, as the project's did in Pi; without one, OpenCode allows what they do not name",
			"have teammates convert theirs, or convert the project with --isolated for rules that stand alone")
		return
	}
	for _, have := range r.OpenCode.Files {
		ours := slices.ContainsFunc(files, func(f *setup.File) bool { return f.Path == have.Path })
		readEarlier := have.Folder != r.Dir && have.Folder != r.Dir+"/.opencode"
		if have.Kind == setup.JSON && readEarlier && !ours && len((&v2.Reader{File: have}).Top()) > 0 {
			note(have.Name, "pi-overrides", "in this project the converted rules come after the rules of this file, and win over them", "repeat in the project those that must hold")
		}
	}
}
