// Package prove says what a change to a setup does. [Try] applies edits in
// memory, reads the result as OpenCode would, and compares; [Proof.Cause] says
// why each difference arises.
package prove

import (
	"cmp"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/opencode"
	"github.com/permshift/permshift/internal/setup"
)

// Proof is the comparison of two configs for one start.
type Proof struct {
	// Setup holds the files that the rules of both sides stand in.
	Setup         *setup.Setup
	Before, After *model.Config
	compare.Result
}

// Compare proves two configs against each other, and runs the golden queries on both.
func Compare(s *setup.Setup, before, after *model.Config, o compare.Options) *Proof {
	o.Queries = golden.Calls()
	return &Proof{Setup: s, Before: before, After: after, Result: *compare.Configs(before, after, o)}
}

// Options say how Try judges the edited setup.
type Options struct {
	compare.Options
	// Version is the OpenCode that reads the edited setup. Zero is OpenCode 2.
	Version model.Version
}

// Try applies the edits in memory and reads the result from their bytes. It
// returns the edited setup, and a proof for each config in before, at that config's place.
func Try(s *setup.Setup, edits []setup.Edit, before []*model.Config, o Options) (*setup.Setup, []*Proof) {
	edited := s.Edited(edits...)
	proofs := make([]*Proof, len(before))
	for i, was := range before {
		proofs[i] = Compare(s, was, opencode.ReadAt(edited, was.Place).Config(cmp.Or(o.Version, model.V2)), o.Options)
	}
	return edited, proofs
}
