package recipes

import (
	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/internal/write"
	"github.com/permshift/permshift/permission"
)

// Edit is a setup with recipes or rules added, and the proof of it.
type Edit struct {
	// Path is the file that was named or chosen, and Root the folder of its setup. Both are absolute.
	Path, Root string
	// Before and After are that file's contents. Before is nil if it is new.
	Before, After []byte
	// Edits are all the files to write: that one, and those of agents whose own
	// rules had to be repaired. It is empty if there is nothing to do, or if the report is Blocked.
	Edits []setup.Edit
	// Report has a result for each promise and agent, and the differences that the
	// edit makes to any agent but OpenCode's internal ones. It is Blocked if there
	// are Obstacles, or if the differences cannot all be found.
	Report golden.Setup
	// Obstacles are the rules that keep the edit from being made.
	Obstacles []Conflict
	// Exceptions are the user's rules that go on deciding calls which the new rules name.
	Exceptions []Conflict
	// Overridden are the rules of the project in the working folder that beat an edit of the global config.
	Overridden []Conflict
	// Removed are the user's rules that the edit replaces.
	Removed []Conflict

	writable []string
	summary  summary
}

// Conflict is a rule that is at odds with the new ones, with a call that shows it.
type Conflict struct {
	Kind ConflictKind
	// Rule is as it was typed, and Source its file and line, or "built-in".
	Rule   permission.Rule
	Source string
	// Agents make the call, Action and Resource, that the rule decides.
	Agents           []string
	Action, Resource string

	// inherited is set for a rule outside the files that the edit may change, such as a global one.
	inherited bool
	// expected is set for an exception or a removal that is not worth a line of its own.
	expected bool
	// folder is what Source is relative to, if that is not the edit's root.
	folder string
	// owner is the agent in whose own list the rule stands, or "".
	owner string
}

// ConflictKind says how a rule is at odds with the new ones.
type ConflictKind uint8

// The kinds of conflict.
const (
	// Wins is for a rule that would go on deciding the call.
	Wins ConflictKind = iota
	// Lifted is for a rule whose call would get looser.
	Lifted
	// Killed is for a rule that would no longer decide any call.
	Killed
)

// Apply writes all of Edits or none, so that permshift undo can take them back.
// It refuses a file that has changed since it was read. The journal comes from convert.OpenJournal.
func (e *Edit) Apply(journal *write.Run) error { return journal.Apply(e.Root, e.writable, e.Edits) }
