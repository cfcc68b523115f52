package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/permshift/permshift/internal/report"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/internal/write"
	"github.com/permshift/permshift/recipes"
)

func init() { commands = append(commands, newRecipe) }

type recipeFlags struct {
	recipes.Options
	into                      string
	promises, dryRun, verbose bool
}

func newRecipe() *cobra.Command {
	var f recipeFlags
	cmd := &cobra.Command{
		Use:   "recipe [NAME]",
		Short: "List ready-made configs, print one, or add one to your own",
		Long: `recipe prints a ready-made config whose promises are proved. Only the file goes to
stdout; where to save it, and what it cannot stop, go to stderr. With no NAME it
lists the recipes.

--into adds a recipe to a config or agent file that you have, and says what that
changes. If your other rules defeat a promise, it names them, writes nothing and
exits 1. permshift undo takes the edit back.`,
		Example: `  permshift recipe reviewer > .opencode/agents/reviewer.md
  permshift recipe ask-shell --runner go --runner "make test" --into opencode.json
  permshift recipe outside-ask --allow ~/.cargo/registry --into opencode.json --dry-run
  permshift recipe no-destroy --promises > promises.yaml    # for permshift test`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	for _, info := range recipes.List() {
		cmd.ValidArgs = append(cmd.ValidArgs, cobra.CompletionWithDesc(info.Name, info.Summary))
	}
	flags := cmd.Flags()
	flags.StringVar(&f.into, "into", "", "add the recipe to this `FILE`, JSON or an agent's Markdown")
	flags.BoolVar(&f.dryRun, "dry-run", false, "with --into: print a diff, and write nothing")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "with --into: list every change")
	flags.BoolVar(&f.promises, "promises", false, "print the recipe's suite of promises and known holes")
	flags.IntVar(&f.OpenCode, "opencode", 2, "write for this `VERSION` of OpenCode, 1 or 2")
	flags.BoolVar(&f.NoShell, "no-shell", false, "reviewer: no shell at all, and so no way to write")
	flags.StringArrayVar(&f.Runners, "runner", nil, "ask-shell: npm, pnpm, cargo, go, pytest or any `COMMAND`; may be repeated (default all five)")
	flags.BoolVar(&f.Policy, "policy", false, "no-destroy: global policies, which a project cannot lift")
	flags.StringArrayVar(&f.Allow, "allow", nil, "outside-ask, headless: free this `DIR` and all below it; may be repeated")
	completeWith(cmd, "opencode", "1", "2")
	completeWith(cmd, "runner", "npm", "pnpm", "cargo", "go", "pytest")
	cobra.CheckErr(cmd.MarkFlagDirname("allow"))
	return cmd
}

func (f *recipeFlags) run(cmd *cobra.Command, args []string) error {
	into := cmd.Flags().Changed("into")
	switch {
	case len(args) == 0 && cmd.Flags().NFlag() > 0:
		return errors.New("name a recipe; permshift recipe lists them")
	case len(args) == 0:
		return recipeList(cmd.OutOrStdout())
	case f.OpenCode == 0:
		return errors.New("--opencode 0: the version is 1 or 2")
	case into && f.promises:
		return errors.New("--promises prints a suite and --into edits a file; give one of them")
	case into && f.into == "":
		return errors.New("--into needs a file")
	case !into && (f.dryRun || f.verbose):
		return errors.New("--dry-run and --verbose go with --into; without it, nothing is written")
	}
	r, err := recipes.New(args[0], f.Options)
	switch {
	case err != nil:
		return err
	case into:
		return f.add(cmd, r)
	case f.promises:
		_, err = cmd.OutOrStdout().Write(r.Promises)
		return err
	}
	if _, err := cmd.OutOrStdout().Write(r.Text); err != nil {
		return err
	}
	w := cmd.ErrOrStderr()
	fmt.Fprintf(w, "OpenCode looks for this file at %s.\n", strings.Join(r.Paths, " in a project, and at "))
	fmt.Fprintln(w, f.otherVersion(r, strings.HasSuffix(r.Paths[0], ".md")))
	recipeCaveats(w, r)
	return nil
}

func recipeList(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, info := range recipes.List() {
		if fmt.Fprintf(table, "%s\t%s", info.Name, info.Summary); info.Flags != nil {
			fmt.Fprintf(table, " (%s)", strings.Join(info.Flags, ", "))
		}
		fmt.Fprintln(table)
	}
	return table.Flush()
}

// otherVersion says what the version that the recipe is not for would make of it.
func (f *recipeFlags) otherVersion(r *recipes.Recipe, markdown bool) string {
	says := "OpenCode 1 would refuse to start with these rules."
	switch {
	case f.OpenCode == 1:
		return "This is OpenCode 1's form. Run permshift migrate when you move to OpenCode 2."
	case f.Policy:
		says = "OpenCode 1 would ignore these policies."
	case markdown:
		says = "OpenCode 1 would ignore these rules, and run the agent without them."
	}
	v1 := f.Options
	v1.OpenCode = 1
	if _, err := recipes.New(r.Name, v1); err == nil && f.into == "" {
		says += " --opencode 1 gives its form."
	}
	return says
}

func recipeCaveats(w io.Writer, r *recipes.Recipe) {
	for _, note := range r.Notes {
		fmt.Fprintln(w, report.Clean(note))
	}
	fmt.Fprintln(w, "What it does not stop:")
	for _, hole := range r.Holes {
		fmt.Fprintln(w, "  - "+hole)
	}
}

// add is recipe --into.
func (f *recipeFlags) add(cmd *cobra.Command, r *recipes.Recipe) error {
	edit, err := r.Into(f.into)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	summary := recipeSummary{name: r.Name, file: report.Clean(f.into), verbose: f.verbose}
	edit.Report.DryRun = f.dryRun
	changed := !edit.Report.Blocked && !bytes.Equal(edit.Before, edit.After)
	if changed && f.dryRun {
		fmt.Fprintln(out, report.Diff(filepath.ToSlash(f.into), "", edit.Before, edit.After, colored(out)))
	} else if changed {
		if err := recipeWrite(edit); err != nil {
			return err
		}
	}
	if err := summary.print(out, edit.Report); err != nil {
		return err
	}
	if edit.Report.Blocked {
		return exit(exitFailed)
	}
	if changed {
		if f.OpenCode == 2 {
			fmt.Fprintln(cmd.ErrOrStderr(), f.otherVersion(r, strings.HasSuffix(f.into, ".md")))
		}
		recipeCaveats(cmd.ErrOrStderr(), r)
	}
	return nil
}

func recipeWrite(edit *recipes.Edit) error {
	state, err := write.StateDir()
	if err != nil {
		return err
	}
	// The loader has already refused a project's link that leads out of it.
	target, err := filepath.EvalSymlinks(edit.Path)
	if err != nil {
		return err
	}
	run := write.Begin(state)
	change := setup.Edit{Path: edit.Path, Before: edit.Before, After: edit.After}
	return errors.Join(run.Apply(edit.Root, []string{edit.Root, filepath.Dir(target)}, []setup.Edit{change}), run.Close())
}
