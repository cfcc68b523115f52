// Package golden asks a setup what it decides: one call with [Start.Decide], or a
// suite of golden queries with [Start.Run]. It also holds the built-in queries,
// and the [Report] in which every command gives its results.
package golden

import "github.com/permshift/permshift/permission"

// Suite is a named list of queries.
type Suite struct {
	// Name is the file that the suite was read from.
	Name    string
	Queries []Query
}

// Query is a call, and the decision expected for it.
type Query struct {
	// Agent is an agent's id, or "*" for every agent.
	Agent string
	// Action is in OpenCode 2's names. Resource is the command line, the path
	// from the start folder, the URL or the name.
	Action, Resource string
	// Every makes the query a claim about all calls that Action and Resource match as patterns.
	Every  bool
	Expect permission.Effect
	// Line is where the query stands in its file.
	Line int
	// Or lists the effects that pass besides Expect.
	Or []permission.Effect
	// Note is the author's reason for the query.
	Note string
	// Except lists the agents that "*" leaves out.
	Except []string
}
