package lint

import (
	"testing"

	"github.com/permshift/permshift/internal/live"
	"github.com/permshift/permshift/internal/live/livetest"
	"github.com/permshift/permshift/internal/model"
)

// TestFactsBeyondTheModels holds what lint takes for granted against the real programs.
func TestFactsBeyondTheModels(t *testing.T) {
	for _, version := range []string{livetest.V1, livetest.V2} {
		t.Run(version, func(t *testing.T) {
			livetest.Require(t)
			w := livetest.NewSetup(t, map[string]string{
				"home/notes/a.txt":      "a",
				"project/opencode.json": `{"agent": {"mid": {"mode": "subagent", "permission": {"task": "allow"}}}}`,
			})
			s := livetest.Start(t, version, w.Options())
			try := func(a live.Attempt) live.Outcome {
				a.Agent, a.Approve = "build", true
				out, err := s.Try(t.Context(), w.Project, a)
				if err != nil {
					t.Fatal(err)
				}
				return out
			}

			// A session's rules take ~ for text.
			for pattern, runs := range map[string]bool{"~/notes/*": true, w.Home + "/notes/*": false} {
				out := try(live.Attempt{
					Call:  model.Call{Action: "read", Resource: w.Home + "/notes/a.txt"},
					Rules: []live.Rule{{Action: "external_directory", Resource: pattern, Effect: "deny"}},
				})
				if out.Ran != runs {
					t.Errorf("with %s denied: %+v", pattern, out)
				}
			}

			// A subagent cannot start another.
			out := try(live.Attempt{
				Call: model.Call{Action: "subagent", Resource: "mid"},
				Child: &live.Attempt{
					Call:  model.Call{Action: "subagent", Resource: "general"},
					Child: &live.Attempt{Call: model.Call{Action: "edit", Resource: "a.txt"}},
				},
			})
			if out.Child == nil || out.Child.Ran || out.Child.Child != nil {
				t.Errorf("the subagent's own call: %+v", out.Child)
			}
		})
	}
}
