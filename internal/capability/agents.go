package capability

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/opencode"
	"github.com/permshift/permshift/internal/schema"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/internal/tree"
)

// Default is the agent of a session that names none.
type Default struct {
	// Agent is nil if there is none, or if a placeholder chooses it.
	Agent *model.Agent
	// Name is the agent's id, or the placeholder.
	Name   string
	Source model.Source
}

// DefaultOf returns the default agent: the one that default_agent names, or else
// build, or else the first. Subagents and hidden agents are passed over.
func (r *Repo) DefaultOf(c *model.Config) Default {
	var named Default
	hidden := map[string]bool{}
	note := func(id string, n *tree.Node) {
		if flag := n.Get("hidden"); flag.Is(tree.Bool) {
			hidden[id] = flag.True()
		}
	}
	opaque := false
	for _, f := range opencode.ReadAt(r.Setup, c.Place).Files(c.Version) {
		if f.Kind != setup.JSON {
			note(f.ID(), f.Root)
			continue
		}
		for _, e := range membersOf(f.Root, "agent", "mode", "agents") {
			note(e.Key, e.Value)
		}
		if e := f.Root.Entry("default_agent"); e != nil && (e.Value.Is(tree.String) || f.Opaque(e.Value)) {
			named, opaque = Default{Name: e.Value.Text, Source: f.At(e.Pos)}, f.Opaque(e.Value)
		}
	}
	if opaque {
		return named
	}
	for _, a := range slices.Concat([]*model.Agent{c.Agent(named.Name), c.Agent("build")}, c.Agents) {
		if a == nil || a.Mode == model.Subagent {
			continue
		}
		if isHidden, set := hidden[a.ID]; isHidden || !set && a.Internal {
			continue
		}
		return Default{Agent: a, Name: a.ID, Source: named.Source}
	}
	return Default{Name: Absent}
}

// DepthChange returns the change in how deep subagents may nest, if there is one.
func DepthChange(old, now *Repo, before, after *model.Config) []Change {
	was, wasAt := old.depth(before)
	is, isAt := now.depth(after)
	if was == is {
		return nil
	}
	wasNumber, wasErr := strconv.Atoi(was)
	isNumber, isErr := strconv.Atoi(is)
	return []Change{{
		Key: Key{Kind: Depth}, Looser: wasErr != nil || isErr != nil || isNumber > wasNumber,
		Before: was, After: is, Was: wasAt, Is: isAt,
		Cause: fmt.Sprintf("subagent_depth changes from %s to %s: it limits how deep subagents may start others", was, is),
	}}
}

// experimentalKeys are the other settings that OpenCode 2 keeps under experimental.
var experimentalKeys = []string{
	"portable_shell_scanner", "todo", "background_compaction", "media_blob", "image_generate", "schedules", "artifacts", "location_idle_timeout",
}

// depth returns subagent_depth as a number, or as its placeholder.
func (r *Repo) depth(c *model.Config) (string, model.Source) {
	const usual = "1"
	depth, source := usual, model.Source{}
	for _, f := range opencode.ReadAt(r.Setup, c.Place).Files(c.Version) {
		if f.Kind != setup.JSON {
			continue
		}
		experimental := f.Root.Get("experimental")
		entries := []*tree.Entry{experimental.Entry("subagent_depth")}
		hasKey := func(key string) bool { return experimental.Get(key) != nil }
		switch {
		case c.Version == model.V1:
			entries = append(entries, f.Root.Entry("subagent_depth"))
		case experimental.Is(tree.Object) && (len(experimental.Entries) == 0 || slices.ContainsFunc(experimentalKeys, hasKey)):
			// OpenCode 2 takes the whole block from the last file that has one.
			depth, source = usual, f.At(f.Root.Entry("experimental").Pos)
		}
		for _, e := range entries {
			if e != nil && (fits(schema.Amount, e.Value) || e.Value.Is(tree.Placeholder)) {
				depth, source = e.Value.Text, f.At(e.Pos)
			}
		}
	}
	return depth, source
}
