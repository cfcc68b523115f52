package main

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/bulk"
	"github.com/permshift/permshift/internal/lint"
	"github.com/permshift/permshift/internal/pi"
	"github.com/permshift/permshift/internal/prove"
	"github.com/permshift/permshift/internal/report"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/internal/write"
)

func init() { commands = append(commands, newLint) }

// lintRun is one run of lint.
type lintRun struct {
	output
	loader      setup.Loader
	cwd         string
	ignore      []string
	fix, dryRun bool
	bulk        bulkFlags

	cmd *cobra.Command
	// journal is set if fixes are to be written.
	journal *write.Run
}

func newLint() *cobra.Command {
	r := &lintRun{}
	cmd := &cobra.Command{
		Use:   "lint [PATH...]",
		Short: "Find rules that do nothing, or not what they seem to",
		Long: `Find rules that do nothing, or not what they seem to.

PATH is a project or config folder, a config file, an agent file, a JSON array of
session rules, or - for standard input. An OpenCode 1 setup is judged by what
OpenCode 1 does and by what OpenCode 2 will do with the same words.

--fix makes only the fixes that are proved to change no decision, and
permshift undo takes them back.

Exit codes: 0 nothing, or only advice; 1 warnings; 2 bad usage, or unreadable input.`,
		Example: `  permshift lint                        # this project
  permshift lint ~/.config/opencode     # the global config
  permshift lint --cwd ~                # as if OpenCode started in the home folder
  permshift lint -r ~/src               # every setup below a folder
  permshift lint --ignore leaky-deny
  permshift lint --fix --dry-run        # show the safe fixes as a diff
  permshift lint - < session-rules.json`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if r.cmd = cmd; len(paths) == 0 {
				paths = []string{"."}
			}
			return r.run(paths)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&r.cwd, "cwd", "", "judge a start in `DIR`, inside the project or not")
	flags.BoolVar(&r.loader.Isolated, "isolated", false, "read nothing outside the project, such as the global config")
	flags.StringSliceVar(&r.ignore, "ignore", nil, "leave out findings with this `CODE`; may be repeated")
	flags.BoolVar(&r.fix, "fix", false, "make the fixes that change no decision")
	flags.BoolVar(&r.dryRun, "dry-run", false, "with --fix, print a diff and write nothing")
	r.bulk.addFlags(cmd, "fix", "cwd")
	r.addFlags(cmd)
	var codes []string
	for _, c := range lint.Codes() {
		if c.Severity != golden.SeverityError {
			codes = append(codes, c.Name+"\t"+c.Summary)
		}
	}
	completeWith(cmd, "ignore", codes...)
	return cmd
}

func (r *lintRun) run(paths []string) (err error) {
	stdin := slices.Contains(paths, "-")
	switch {
	case r.dryRun && !r.fix:
		return errors.New("--dry-run goes with --fix; without that, lint writes nothing anyway")
	case stdin && len(paths) > 1:
		return errors.New("- cannot be given with other paths")
	}
	if err := lint.CheckIgnore(r.ignore); err != nil {
		return err
	}
	out := r.cmd.OutOrStdout()
	if stdin && r.fix && !r.dryRun {
		out = r.cmd.ErrOrStderr() // stdout takes the fixed text
	}
	o, err := r.options(r.cmd, out)
	if err != nil {
		return err
	}
	if r.bulk.wanted(r.cmd) {
		return r.bulk.judge(r.cmd, paths, r.loader.Isolated, o, func(run *bulk.Run, u *bulk.Unit) golden.Setup {
			s, err := run.Load(u)
			if err != nil {
				return u.Failed(err)
			}
			return lint.Check(s, lint.Options{Ignore: r.ignore})
		})
	}
	if r.fix && !r.dryRun && !stdin {
		state, stateErr := write.StateDir()
		if stateErr != nil {
			return stateErr
		}
		r.journal = write.Begin(state)
		defer func() {
			if closeErr := r.journal.Close(); closeErr != nil {
				fmt.Fprintln(r.cmd.ErrOrStderr(), "permshift: "+report.Clean(closeErr.Error()))
			}
		}()
	}

	var setups []golden.Setup
	code := exitOK
	for _, given := range paths {
		if r.cmd.Context().Err() != nil {
			return errors.New("interrupted")
		}
		s := r.path(given, nil)
		// A folder and its opencode.json are one setup.
		if !slices.ContainsFunc(setups, func(have golden.Setup) bool {
			return have.Root == s.Root && slices.Equal(have.Files, s.Files) && slices.Equal(have.Findings, s.Findings)
		}) {
			setups, code = append(setups, s), max(code, report.ExitCode(s, o))
		}
	}
	if err := printSetups(r.cmd, out, o, setups...); err != nil {
		return err
	}
	return exit(code)
}

// path lints one setup, and fixes it if asked. nested are the folders below it
// that hold config, or nil to look for them.
func (r *lintRun) path(given string, nested []string) golden.Setup {
	s, err := r.load(given, nested)
	o := lint.Options{Ignore: r.ignore}
	if err == nil && r.cwd != "" {
		s, o.Elsewhere, err = lint.Start(&r.loader, s, given, r.cwd, nested)
	}
	switch {
	case err != nil:
		return prove.Failed(given, err)
	case !r.fix:
		return lint.Check(s, o)
	}

	fixed := lint.Fix(s, o)
	if err := r.deliver(s, fixed); err != nil {
		result := lint.Check(s, o)
		result.Verdict, result.Findings = golden.Error, append(result.Findings, lint.Unwritten(err))
		return result
	}
	// The findings' lines are those of the files as they now are.
	if !r.dryRun {
		s = fixed.Setup
	}
	result := lint.Check(s, o)
	result.DryRun = r.dryRun
	for i, f := range result.Files {
		if slices.ContainsFunc(fixed.Edits, func(e setup.Edit) bool { return e.Name == f.Path }) {
			result.Files[i].Status = golden.Migrated
		}
	}
	return result
}

func (r *lintRun) load(given string, nested []string) (*setup.Setup, error) {
	if pi.Names(&r.loader, given) {
		return nil, errors.New(given + " is a setup of pi-permission-system; lint reads OpenCode's config, which permshift migrate --from pi writes")
	}
	if given != "-" {
		return r.loader.Load(given, setup.Options{Nested: true, Found: nested})
	}
	data, err := setup.ReadAll(r.cmd.InOrStdin())
	return r.loader.Text("stdin", data, setup.Options{}), err
}

// deliver writes the fixes, or prints them, and says what it did.
func (r *lintRun) deliver(s *setup.Setup, fixed lint.Fixed) error {
	stdout, stderr := r.cmd.OutOrStdout(), r.cmd.ErrOrStderr()
	var names []string
	for _, e := range fixed.Edits {
		name := e.Name
		if s.Disk != "" {
			name = path.Join(s.Label(), name)
		}
		names = append(names, name)
		if r.dryRun && r.format == string(report.Text) {
			fmt.Fprint(stdout, report.Diff(name, "", e.Before, e.After, colored(stdout)))
		} else if r.dryRun {
			fmt.Fprint(stderr, report.Diff(name, "", e.Before, e.After, colored(stderr)))
		}
	}
	if len(names) > 3 {
		names = []string{fmt.Sprintf("%d files", len(names))}
	}
	done := fmt.Sprintf("%d of the findings in %s, with no decision changed", fixed.Count, report.Clean(strings.Join(names, ", ")))
	switch {
	case s.Disk == "" && !r.dryRun:
		_, err := stdout.Write(fixed.Setup.Given.Data)
		return err
	case len(fixed.Edits) == 0:
		return nil
	case r.dryRun:
		fmt.Fprintf(stderr, "Would fix %s.\n", done)
		return nil
	}
	if err := r.journal.Apply(s.Disk, s.Writable(fixed.Edits), fixed.Edits); err != nil {
		return err
	}
	fmt.Fprintf(stderr, "Fixed %s; permshift undo takes it back.\n", done)
	return nil
}
