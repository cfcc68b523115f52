package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/live/crosscheck"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/opencode"
	"github.com/permshift/permshift/internal/prove"
	"github.com/permshift/permshift/internal/setup"
)

// liveFlags is the flags that hold the models against the user's own OpenCode.
type liveFlags struct {
	on                   bool
	opencode1, opencode2 string
}

func (l *liveFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&l.on, "live", false, "also check the model against your own OpenCode, on a copy in which nothing of the config can run")
	cmd.Flags().StringVar(&l.opencode1, "opencode1", "", "the OpenCode 1 `program` for --live")
	cmd.Flags().StringVar(&l.opencode2, "opencode2", "", "the OpenCode 2 `program` for --live")
}

// check reports flags that do not go together.
func (l *liveFlags) check() error {
	switch given := l.opencode1 != "" || l.opencode2 != ""; {
	case l.on && !given:
		return errors.New("--live needs a program: give --opencode1, --opencode2 or both")
	case !l.on && given:
		return errors.New("--opencode1 and --opencode2 need --live")
	}
	return nil
}

// run adds to a report what the programs say of the setups behind it, and
// settles its verdict anew. The two setups may be the same. Without --live it does nothing.
func (l *liveFlags) run(cmd *cobra.Command, report *golden.Setup, before, after *setup.Setup) error {
	if err := l.check(); err != nil || !l.on || report.Verdict == golden.Error {
		return err
	}
	type side struct {
		setup   *setup.Setup
		version model.Version
		binary  string
	}
	sides := []side{{before, model.V1, l.opencode1}, {after, model.V2, l.opencode2}}
	if before != after && opencode.ReadAt(before, before.Place).Native {
		sides = append(sides, side{before, model.V2, l.opencode2})
	}
	sides = slices.DeleteFunc(sides, func(s side) bool { return s.binary == "" })
	if isTerminal(cmd.ErrOrStderr()) {
		cmd.PrintErrln("Asking OpenCode, on a stripped copy; this takes a while.")
	}
	findings := make([][]golden.Finding, len(sides))
	group, ctx := errgroup.WithContext(cmd.Context())
	for i, s := range sides {
		group.Go(func() error {
			outcome, err := crosscheck.Verify(ctx, s.setup, s.version, s.binary)
			if err != nil {
				return fmt.Errorf("--opencode%d: %w", s.version, err)
			}
			findings[i] = outcome.Findings()
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, f := range slices.Concat(findings...) {
		prove.Note(report, f)
	}
	prove.Settle(report)
	return nil
}
