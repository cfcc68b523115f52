// Package recipes holds ready-made OpenCode permission configs, each with the
// golden suite of its promises.
//
// [New] proves a recipe's promises on the very text that it returns, and
// [Recipe.Into] proves them again inside an existing setup. What rules cannot
// stop is declared in [Recipe.Holes], and pinned by the suite. Nothing here
// writes a file.
package recipes

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/yamlfile"
	"github.com/permshift/permshift/permission"
)

// Info describes a recipe.
type Info struct {
	Name, Summary string
	// Flags are the options that it takes, as the command line spells them.
	Flags []string
}

// Options vary a recipe. It is an error to set one that the recipe does not take.
type Options struct {
	// OpenCode is the major version to write for, 1 or 2. Zero means 2.
	OpenCode int
	// NoShell takes the shell away from reviewer.
	NoShell bool
	// Runners are the test commands that ask-shell lets run: npm, pnpm, cargo,
	// go, pytest, or any single command. None means those five.
	Runners []string
	// Policy gives no-destroy as policies, for the global config.
	Policy bool
	// Allow are the folders that outside-ask and headless free, with all below
	// them. A relative one starts from the working folder.
	Allow []string
}

// Recipe is a recipe with its options applied.
type Recipe struct {
	Name string
	// Text is a whole file: an agent's Markdown, or strict JSON.
	Text []byte
	// Paths are where OpenCode looks for that file.
	Paths []string
	// Promises is a suite for golden.ParseSuite, which Text passes.
	Promises []byte
	// Notes are what to know before using it, and Holes what it cannot stop.
	Notes, Holes []string

	version model.Version
	draft   *draft
}

// draft is a recipe in terms that fit either version and either kind of file.
type draft struct {
	sections []section
	// agent is set if the recipe defines one.
	agent *persona
	// policy writes the rules as policies.
	policy bool
	// overriding is set if the recipe is meant to beat every allow that it meets.
	overriding bool
	// global says why the recipe belongs in the global config, if it does.
	global string
	// promises must hold in any setup, and spared only where no other rule speaks.
	promises, spared []query
	// sealed are claims that no suite can state, as they have exceptions: of
	// these calls, only those that the recipe itself allows are allowed.
	sealed []query
	holes  []hole
	notes  []string
}

// section is a run of rules that stay together, in OpenCode 2's names.
type section struct {
	// agent is "" for the top level.
	agent, comment string
	rules          permission.Rules
	// optional is set if the section only restores a built-in agent's own rules.
	// It is left out where that agent is disabled, or the user has replaced them.
	optional bool
}

type persona struct{ id, description, prompt string }

// hole is something that a recipe cannot stop, with the queries that show it.
type hole struct {
	text string
	pins []query
}

type entry struct {
	Info
	draft func(Options, model.Version) (*draft, error)
}

var catalogue = []entry{
	{Info{"reviewer", "An agent that reads, searches and looks at git, and is denied all else", []string{"--no-shell"}}, reviewer},
	{Info{"ask-shell", "Ask before commands, but let tests and git reads run", []string{"--runner"}}, askShell},
	{Info{"no-destroy", "Deny rm and git push", []string{"--policy"}}, noDestroy},
	{Info{"block-secrets", "Deny .env files; .env.example stays readable", nil}, blockSecrets},
	{Info{"outside-ask", "Ask before going outside the project", []string{"--allow"}}, outsideAsk},
	{Info{"plan-dir", "Let plan write its plans when started in HOME, and not start general", nil}, planDir},
	{Info{"headless", "For unattended runs: nothing asks, and outside the project is closed", []string{"--allow"}}, headless},
	{Info{"allow-all", "Never ask", nil}, allowAll},
}

// List returns all the recipes.
func List() []Info {
	list := make([]Info, len(catalogue))
	for i, e := range catalogue {
		list[i] = Info{e.Name, e.Summary, slices.Clone(e.Flags)}
	}
	return list
}

// New returns the recipe of that name, once its promises are proved.
func New(name string, o Options) (*Recipe, error) {
	i := slices.IndexFunc(catalogue, func(e entry) bool { return e.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("there is no recipe %q; %s", name, yamlfile.Suggest(name, takers("")))
	}
	r := &Recipe{Name: name, version: model.V2}
	switch o.OpenCode {
	case 1:
		r.version = model.V1
	case 0, 2:
	default:
		return nil, fmt.Errorf("--opencode %d: the version is 1 or 2", o.OpenCode)
	}
	err := checkFlags(catalogue[i].Info, o)
	if err != nil {
		return nil, err
	}
	if r.draft, err = catalogue[i].draft(o, r.version); err != nil {
		return nil, err
	}
	if r.Text, err = r.text(); err != nil {
		return nil, err
	}
	r.Promises, r.Notes = r.suite(), r.draft.notes
	for _, h := range r.draft.holes {
		r.Holes = append(r.Holes, h.text)
	}
	switch d := r.draft; {
	case d.agent != nil:
		r.Paths = []string{".opencode/agents/" + d.agent.id + ".md", "~/.config/opencode/agents/" + d.agent.id + ".md"}
	case d.global != "":
		r.Paths = []string{"~/.config/opencode/opencode.json"}
		r.Notes = append(r.Notes, d.global)
	default:
		r.Paths = []string{"opencode.json", "~/.config/opencode/opencode.json"}
	}
	if err := r.proveAlone(); err != nil {
		return nil, err
	}
	return r, nil
}

func checkFlags(info Info, o Options) error {
	var problems []error
	check := func(flag string, given bool) {
		if given && !slices.Contains(info.Flags, flag) {
			problems = append(problems, fmt.Errorf("%s does not take %s, which is for %s", info.Name, flag, strings.Join(takers(flag), " and ")))
		}
	}
	check("--no-shell", o.NoShell)
	check("--runner", len(o.Runners) > 0)
	check("--policy", o.Policy)
	check("--allow", len(o.Allow) > 0)
	return errors.Join(problems...)
}

// takers names the recipes that take a flag, or all of them for "".
func takers(flag string) []string {
	var names []string
	for _, e := range catalogue {
		if flag == "" || slices.Contains(e.Flags, flag) {
			names = append(names, e.Name)
		}
	}
	return names
}

// The effects, and the pairs of them that a query may expect.
const (
	allow = permission.Allow
	ask   = permission.Ask
	deny  = permission.Deny

	neverAsks = "[allow, deny]"
	neverFree = "[ask, deny]"
)

// rules gives each of an action's resources one effect.
func rules(effect permission.Effect, action string, resources ...string) permission.Rules {
	out := make(permission.Rules, len(resources))
	for i, resource := range resources {
		out[i] = permission.Rule{Action: action, Resource: resource, Effect: effect}
	}
	return out
}
