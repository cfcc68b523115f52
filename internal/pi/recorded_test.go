package pi_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"testing"

	"github.com/permshift/permshift/internal/pi"
	"github.com/permshift/permshift/internal/pi/pitest"
	"github.com/permshift/permshift/permission"
)

// TestRecordedDecisions replays answers of the real extension's gates.
func TestRecordedDecisions(t *testing.T) {
	for name, want := range map[string]int{"pi.jsonl": 46, "more.jsonl": 263} {
		data, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		asked := 0
		for line := range bytes.Lines(data) {
			var c struct {
				Case    string
				Files   map[string]string
				Queries []struct {
					Agent, Tool string
					Input       struct{ Command, Path, Tool string }
					Effect      permission.Effect
				}
			}
			if err := json.Unmarshal(line, &c); err != nil {
				t.Fatal(err)
			}
			w := pitest.Write(t, c.Files)
			s, err := pi.Load(w.Loader(), w.Project)
			if err != nil {
				t.Fatal(err)
			}
			for _, q := range c.Queries {
				asked++
				value := cmp.Or(q.Input.Command, q.Input.Path, q.Input.Tool)
				if d := s.Policy(q.Agent).Tool(q.Tool, value); d.Effect() != q.Effect {
					t.Errorf("%s: %s %q is %s by %v %s, want %s", c.Case, q.Tool, value, d.Effect(), d.Rule, d.Unknown, q.Effect)
				}
			}
		}
		if asked != want {
			t.Errorf("%s holds %d decisions, want %d", name, asked, want)
		}
	}
}
