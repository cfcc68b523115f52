package livetest

import (
	"context"
	"time"

	"github.com/permshift/permshift/internal/live"
	"github.com/permshift/permshift/internal/model"
)

// Server is a running program, with what only tests ask of it.
type Server struct {
	*live.Server
	global string // OpenCode 1's global config folder
}

// Call makes an agent attempt a call in the folder dir, and rejects any prompt.
// What the rules allow really happens.
func (s *Server) Call(ctx context.Context, dir, agent string, call model.Call) (live.Outcome, error) {
	return s.Try(ctx, dir, live.Attempt{Agent: agent, Call: call})
}

// Decide is DecideAll for one check.
func (s *Server) Decide(ctx context.Context, dir, agent, action string, resources []string) (live.Effect, error) {
	effects, err := s.DecideAll(ctx, dir, agent, nil, []model.Check{{Action: action, Resources: resources}})
	if err != nil {
		return "", err
	}
	return effects[0], nil
}

// patience is how long the program gets to finish what it does in the background.
const patience = 2 * time.Minute
