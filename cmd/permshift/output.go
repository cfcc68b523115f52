package main

import (
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/report"
)

// output is the flags of a command that prints a report.
type output struct {
	format  string
	verbose bool
}

func (o *output) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.format, "format", "text", "report as text, json, markdown, sarif, junit or github")
	cmd.Flags().BoolVarP(&o.verbose, "verbose", "v", false, "list everything, where the report would stop at a few")
	completeWith(cmd, "format", "text", "json", "markdown", "sarif", "junit", "github")
}

// completeWith offers a flag's values to shell completion.
func completeWith(cmd *cobra.Command, flag string, values ...string) {
	// It fails only for a flag that does not exist.
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

// options returns how to render the command's report to w.
func (o *output) options(cmd *cobra.Command, w io.Writer) (report.Options, error) {
	format, err := report.ParseFormat(o.format)
	if err != nil {
		return report.Options{}, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return report.Options{}, err
	}
	base := dir
	for d := dir; filepath.Dir(d) != d; d = filepath.Dir(d) {
		if _, err := os.Lstat(filepath.Join(d, ".git")); err == nil {
			base = d
			break
		}
	}
	return report.Options{
		Format: format, Command: cmd.Name(), Color: colored(w), Verbose: o.verbose, Version: version(), Dir: dir, Base: base,
	}, nil
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func colored(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// printSetups prints the report of a run that is not in bulk. As text, a setup
// that could not be used is an error, and goes to stderr.
func printSetups(cmd *cobra.Command, w io.Writer, o report.Options, setups ...golden.Setup) error {
	if o.Format == report.Text && len(setups) == 1 && setups[0].Verdict == golden.Error {
		w = cmd.ErrOrStderr()
		o.Color = colored(w)
	}
	out := report.New(w, o)
	for _, s := range setups {
		if err := out.Add(s); err != nil {
			return err
		}
	}
	return out.Close()
}
