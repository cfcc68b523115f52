package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/bulk"
	"github.com/permshift/permshift/internal/realpath"
	"github.com/permshift/permshift/internal/report"
	"github.com/permshift/permshift/internal/write"
)

// bulkFlags are the flags of a command that can run over many setups.
type bulkFlags struct {
	recursive bool
	jobs      int
	// without names the command's flags that make no sense for many setups.
	without []string
}

func (b *bulkFlags) addFlags(cmd *cobra.Command, without ...string) {
	b.without = without
	cmd.Flags().BoolVarP(&b.recursive, "recursive", "r", false, "work on every setup below the folders given, and sum them up")
	cmd.Flags().IntVarP(&b.jobs, "jobs", "j", 0, "with --recursive, work on `N` setups at a time (default: one for each core)")
}

// wanted reports whether the run is one in bulk, or has a flag that find will refuse without that.
func (b *bulkFlags) wanted(cmd *cobra.Command) bool { return b.recursive || cmd.Flag("jobs").Changed }

// roots checks the command line, and returns the real folders that it names.
func (b *bulkFlags) roots(cmd *cobra.Command, paths []string) ([]string, error) {
	switch {
	case !b.recursive:
		return nil, errors.New("--jobs goes with --recursive")
	case cmd.Flag("jobs").Changed && b.jobs < 1:
		return nil, errors.New("--jobs must be at least 1")
	case slices.Contains(paths, ""):
		return nil, errors.New("a path is empty; is a variable not set?")
	case len(paths) == 0:
		paths = []string{"."}
	}
	for _, name := range b.without {
		if cmd.Flag(name).Changed {
			return nil, fmt.Errorf("--%s is for one setup, and cannot be used with --recursive", name)
		}
	}
	roots := make([]string, len(paths))
	for i, path := range paths {
		if info, err := os.Stat(path); path == "-" || err == nil && !info.IsDir() {
			return nil, fmt.Errorf("%s: --recursive takes folders", path)
		}
		roots[i] = realpath.Of(path)
	}
	return roots, nil
}

func (b *bulkFlags) find(cmd *cobra.Command, roots []string, isolated bool) (*bulk.Run, error) {
	if b.jobs == 0 {
		b.jobs = runtime.GOMAXPROCS(0)
	}
	run, err := bulk.Find(cmd.Context(), roots, isolated, b.jobs)
	if cmd.Context().Err() != nil {
		return nil, errors.New("interrupted before any setup was begun")
	}
	return run, err
}

// errBulkInterrupted ends a run whose report covers only some of the setups.
var errBulkInterrupted = errors.New("interrupted")

// bulkReport works on every setup, prints the report, and returns the run's exit status.
func bulkReport(cmd *cobra.Command, run *bulk.Run, o report.Options, work func(*bulk.Unit) bulk.Result) error {
	o.Bulk = true
	stdout, stderr := cmd.OutOrStdout(), cmd.ErrOrStderr()
	out, progress := report.New(stdout, o), report.NewProgress(stderr, isTerminal(stderr))
	progress.SetTotal(len(run.Units))
	streams := o.Format != report.Text && o.Format != report.Markdown && isTerminal(stdout)

	code, done := exitOK, 0
	err := run.Each(cmd.Context(), work, func(r bulk.Result) error {
		if r.Report.Verdict == golden.Error {
			r.Code = exitBadInput
		}
		code, done = max(code, r.Code), done+1
		if r.Text != "" || streams {
			progress.Clear()
		}
		if r.Text != "" {
			if _, err := io.WriteString(stdout, r.Text); err != nil {
				return err
			}
		}
		if !streams {
			progress.Step()
		}
		return out.Add(r.Report)
	})
	progress.Close()
	if err == nil {
		err = out.Close()
	}
	switch {
	case err != nil && done < len(run.Units):
		return fmt.Errorf("%w\n%w before all %d setups were done", err, errBulkInterrupted, len(run.Units))
	case err != nil:
		return err
	case done < len(run.Units):
		return fmt.Errorf("%w after %d of %d setups", errBulkInterrupted, done, len(run.Units))
	}
	return exit(code)
}

// judge runs a command that writes nothing over every setup below the paths.
func (b *bulkFlags) judge(cmd *cobra.Command, paths []string, isolated bool, o report.Options, one func(*bulk.Run, *bulk.Unit) golden.Setup) error {
	roots, err := b.roots(cmd, paths)
	if err != nil {
		return err
	}
	run, err := b.find(cmd, roots, isolated)
	if err != nil {
		return err
	}
	return bulkReport(cmd, run, o, func(u *bulk.Unit) bulk.Result {
		s := one(run, u)
		write.NoteHalfWritten(&s)
		return bulk.Result{Report: s, Code: report.ExitCode(s, o)}
	})
}
