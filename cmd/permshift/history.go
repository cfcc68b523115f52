package main

import (
	"github.com/spf13/cobra"

	"github.com/permshift/permshift/internal/history"
	"github.com/permshift/permshift/internal/prove"
	"github.com/permshift/permshift/internal/report"
	"github.com/permshift/permshift/internal/setup"
)

// historyFlags are the flags that read OpenCode's database.
type historyFlags struct {
	replay bool
	// machine is nil until open has been called, and unless a flag needs it.
	machine *history.Machine
}

func (h *historyFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&h.replay, "history", false, "also replay the project's past calls, from OpenCode's database")
}

// open reads the database if a flag needs it. The result is nil without --history. Call close when done.
func (h *historyFlags) open(cmd *cobra.Command, v2Defaults, inBulk bool) (past prove.Past, err error) {
	if !h.replay {
		return nil, nil
	}
	if h.machine, err = history.Load(cmd.Context(), &setup.Loader{}); err != nil {
		return nil, err
	}
	o := history.ReplayOptions{V2Defaults: v2Defaults}
	if !inBulk { // which shows its own progress
		o.Progress = sessionProgress(cmd)
	}
	return h.machine.Past(cmd.Context(), o), nil
}

func (h *historyFlags) close() {
	if h.machine != nil {
		h.machine.Close()
	}
}

func sessionProgress(cmd *cobra.Command) *report.Progress {
	return report.NewProgress(cmd.ErrOrStderr(), isTerminal(cmd.ErrOrStderr())).Counting("session")
}
