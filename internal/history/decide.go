package history

import (
	"slices"

	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/setup"
)

// Decider puts past calls to one config, on this machine.
type Decider struct{ Config *model.Config }

// NewDecider returns a Decider that knows which paths are folders, as a running OpenCode does.
func NewDecider(c *model.Config) *Decider {
	started := *c
	started.Place = (&setup.Setup{Place: c.Place}).Started()
	return &Decider{&started}
}

// Decide returns what the config does with a call. That is not known if the agent no
// longer exists, the model cannot split the command, or the rules hold placeholders.
func (d *Decider) Decide(call Call) (decision compare.Decision, known bool) {
	agent := d.Config.Agent(call.Agent)
	if agent == nil || len(d.Config.Opaque) > 0 {
		return decision, false
	}
	decision = compare.Decide(d.Config, agent, call.Call)
	return decision, decision.Raised.Unknown == "" || decision.Hidden
}

// lacks reports whether the program has no such tool.
func (d *Decider) lacks(action string) bool {
	return slices.Contains(d.Config.Release().Absent, action)
}

// memoBytes is about how much memory a Memo takes before it starts afresh.
const memoBytes = 16 << 20

// Memo remembers a value for each of the calls that were seen last. The zero Memo is empty.
type Memo[T any] struct {
	values map[string]T
	size   int
	// key is a scratch buffer.
	key []byte
}

// Get returns the value for a call, which compute gives if it is not remembered. compute may
// keep the call that it is given. Equal calls have equal keys.
func (m *Memo[T]) Get(call Call, compute func(call Call, key string) T) T {
	m.key = m.key[:0]
	for _, texts := range [][]string{{call.Agent, call.Action, call.Resource, call.Dir}, call.More, call.MoveTo} {
		for _, text := range texts {
			m.key = append(append(m.key, text...), 0)
		}
		m.key = append(m.key, 1)
	}
	value, ok := m.values[string(m.key)]
	if ok {
		return value
	}
	if m.values == nil || m.size > memoBytes {
		m.values, m.size = map[string]T{}, 0
	}
	const overhead = 64
	key := string(m.key)
	value = compute(call.Clone(), key)
	m.values[key], m.size = value, m.size+len(key)+overhead
	return value
}
