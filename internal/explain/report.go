// Package explain shows how a setup decides one call, or every action at a
// glance, in each program that can read it.
package explain

import (
	"slices"

	"github.com/permshift/permshift/internal/model"
)

// SchemaVersion is raised when a field of the JSON is removed or changes meaning.
const SchemaVersion = 1

// Report is an explanation. Its JSON form is described by explain.schema.json.
// Rendering needs nothing else, so any program's model can add decisions to it.
type Report struct {
	Schema int `json:"schema"`
	// Root is the setup's folder, to which the files of rules are relative.
	Root string `json:"root"`
	// Start says where the programs are started.
	Start string `json:"start"`
	Call  *Call  `json:"call,omitempty"`
	// Differs is set when the programs are known to decide the call differently.
	Differs   bool       `json:"differs"`
	Decisions []Decision `json:"decisions"`
	// Tables take the place of Decisions when there is no call.
	Tables []Table `json:"tables,omitempty"`
	// Unread are the programs that refuse the setup, with the reasons as notes.
	Unread []Unread `json:"unread,omitempty"`
}

// Call is what an agent attempts, in OpenCode 2's names.
type Call struct {
	Agent    string `json:"agent"`
	Action   string `json:"action"`
	Resource string `json:"resource"`
	// Dir is a command's working folder, or the folder searched.
	Dir string `json:"dir,omitempty"`
	// Also are the other files of a patch, and MoveTo its move targets.
	Also   []string `json:"also,omitempty"`
	MoveTo []string `json:"move_to,omitempty"`
}

// Program is whose answer something is.
type Program struct {
	// OpenCode is the major version, or zero for another program.
	OpenCode model.Version `json:"opencode,omitempty"`
	// Name has the release in it, as in "OpenCode 2.2.5".
	Name string `json:"program"`
}

// Effect is allow, ask or deny, or one of the two below.
type Effect string

const (
	// Unknown is for a call whose decision the model cannot tell.
	Unknown Effect = "unknown"
	// Absent is for an agent that the program does not have.
	Absent Effect = "absent"
)

// Decision is what one program does with the call.
type Decision struct {
	Program
	Effect Effect `json:"effect"`
	// Reason is set when the effect is not simply the strictest of the checks'.
	Reason string `json:"reason,omitempty"`
	// Hidden is set when the agent is not offered the tool.
	Hidden bool `json:"hidden,omitempty"`
	// Rule is the rule or policy that decides, if one does.
	Rule   *Rule   `json:"rule,omitempty"`
	Checks []Check `json:"checks"`
	Notes  []Note  `json:"notes,omitempty"`
}

// Check is one question that the call puts to the rules, in the program's own names.
type Check struct {
	Action    string   `json:"action"`
	Resources []Answer `json:"resources"`
}

// Answer is how the rules decide one resource of a check.
type Answer struct {
	Resource string `json:"resource"`
	Effect   Effect `json:"effect"`
	// Rule is the rule or policy that wins, and Beat the other rules that match, strongest first.
	Rule Rule   `json:"rule"`
	Beat []Rule `json:"beat"`
}

// Rule is a rule or policy, as the program applies it.
type Rule struct {
	Action   string `json:"action"`
	Resource string `json:"resource"`
	Effect   string `json:"effect"`
	Policy   bool   `json:"policy,omitempty"`
	// Text is the rule in the words of its file.
	Text string `json:"text"`
	// Source is file:line, or "built-in".
	Source string `json:"source"`
}

// Note is something that bears on an answer.
type Note struct {
	// Source is file:line, if a file is concerned.
	Source  string `json:"source,omitempty"`
	Message string `json:"message"`
}

// Unread is a program that does not start with the setup.
type Unread struct {
	Program
	Notes []Note `json:"notes"`
}

// Table is one program's agents against actions.
type Table struct {
	Program
	Agents []Row  `json:"agents"`
	Notes  []Note `json:"notes,omitempty"`
}

// Row is one agent of a table.
type Row struct {
	ID      string `json:"id"`
	Mode    string `json:"mode"`
	Actions []Cell `json:"actions"`
}

// Cell sums up all the calls of one action.
type Cell struct {
	Action string `json:"action"`
	// Effect is that on a call which no narrower rule speaks of.
	Effect Effect `json:"effect"`
	// Exceptions is set when some call gets another effect.
	Exceptions bool `json:"exceptions"`
}

// Add adds one program's decision.
func (r *Report) Add(d Decision) {
	if d.Checks == nil {
		d.Checks = []Check{}
	}
	r.Differs = r.Differs || d.Effect != Unknown && slices.ContainsFunc(r.Decisions, func(other Decision) bool {
		return other.Effect != Unknown && other.Effect != d.Effect
	})
	r.Decisions = append(r.Decisions, d)
}

func notesOf(problems []model.Problem) []Note {
	var notes []Note
	for _, p := range problems {
		notes = append(notes, Note{Source: p.Source.String(), Message: p.Cause})
	}
	return notes
}
