package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/permshift/permshift/internal/realpath"
	"github.com/permshift/permshift/internal/report"
	"github.com/permshift/permshift/internal/write"
)

func init() { commands = append(commands, newUndo) }

func newUndo() *cobra.Command {
	var o write.UndoOptions
	var list bool
	cmd := &cobra.Command{
		Use:   "undo [PATH]",
		Short: "Put back what the last migration here changed",
		Long: `Put back the bytes, modes and names of the files that the last migration of the
setup at PATH changed, and remove those that it created. A setup with a file
that has been edited since is left alone. Run it again to go one further back.`,
		Example: `  permshift undo                # the project in this folder
  permshift undo --run ~/src    # every setup of the last bulk run there
  permshift undo --list         # what can be undone`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := "."
			if len(args) == 1 {
				dir = args[0]
			}
			state, err := write.StateDir()
			if err != nil {
				return err
			}
			if list {
				return listRuns(cmd.OutOrStdout(), state, dir)
			}
			return undo(cmd, state, dir, o)
		},
	}
	cmd.Flags().BoolVar(&o.WholeRun, "run", false, "undo every setup of the last run that touched PATH")
	cmd.Flags().StringVar(&o.RunID, "id", "", "undo every setup of the run with this `id`, as --list shows it")
	cmd.Flags().BoolVarP(&o.DryRun, "dry-run", "n", false, "say what would be put back")
	cmd.Flags().BoolVar(&list, "list", false, "list the runs that can be undone")
	cmd.MarkFlagsMutuallyExclusive("list", "run", "id")
	return cmd
}

func undo(cmd *cobra.Command, state, dir string, o write.UndoOptions) error {
	// From the top of a bulk run, that run is what is meant, even if the top is a setup too.
	if runs, err := write.List(state, dir); err == nil && len(runs) > 0 && o.RunID == "" {
		below := strings.TrimSuffix(realpath.Of(dir), string(filepath.Separator)) + string(filepath.Separator)
		o.WholeRun = o.WholeRun || slices.ContainsFunc(runs[0].Roots, func(root string) bool { return strings.HasPrefix(root, below) })
	}
	setups, err := write.Undo(state, dir, o)
	if errors.Is(err, write.ErrNothingToUndo) && !o.WholeRun && o.RunID == "" {
		o.WholeRun = true
		setups, err = write.Undo(state, dir, o)
	}
	if errors.Is(err, write.ErrNothingToUndo) && o.RunID == "" {
		fmt.Fprintln(cmd.OutOrStdout(), "nothing to undo here")
		return nil
	} else if err != nil {
		return err
	}

	restored, removed := "restored", "removed "
	if o.DryRun {
		restored, removed = "would restore", "would remove "
	}
	here, code := realpath.Of("."), exitOK
	show := func(w io.Writer, verb string, paths []string) {
		for _, path := range paths {
			if rel, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(rel) {
				path = rel
			}
			fmt.Fprintln(w, verb, report.Clean(path))
		}
	}
	for _, s := range setups {
		if s.Err != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), report.Clean("permshift: "+s.Root+" is left as it is: "+s.Err.Error()))
			code = max(code, exitFailed)
			continue
		}
		show(cmd.OutOrStdout(), restored, s.Restored)
		show(cmd.OutOrStdout(), removed, s.Removed)
		show(cmd.ErrOrStderr(), "edited since, so kept (the original is in "+report.Clean(s.Journal)+"):", s.Edited)
		if len(s.Restored)+len(s.Removed)+len(s.Edited) == 0 {
			fmt.Fprintln(cmd.OutOrStdout(), report.Clean(s.Root), "was back as it had been already")
		}
	}
	return exit(code)
}

func listRuns(w io.Writer, state, dir string) error {
	runs, err := write.List(state, dir)
	if err == nil && len(runs) == 0 {
		fmt.Fprintln(w, "nothing to undo here")
	}
	for _, run := range runs {
		what := fmt.Sprintf("%d setups", len(run.Roots))
		if len(run.Roots) == 1 {
			what = run.Roots[0]
		}
		if run.Interrupted {
			what += " (interrupted)"
		}
		if run.Err != nil {
			what += " (" + run.Err.Error() + ")"
		}
		fmt.Fprintln(w, report.Clean(run.ID+"  "+run.Time.Local().Format(time.DateTime)+"  "+what))
	}
	return err
}
