package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/permshift/permshift/internal/report"
	"github.com/permshift/permshift/verify"
)

func init() { commands = append(commands, newTest) }

type testFlags struct {
	output
	options verify.TestOptions
	record  bool
}

func newTest() *cobra.Command {
	var f testFlags
	cmd := &cobra.Command{
		Use:   "test SUITE [PATH]",
		Short: "Hold a setup to a golden suite",
		Long: `test checks that a setup decides the calls of a suite as the suite expects:

  queries:
    - { shell: git push origin main, expect: deny }
    - { agent: reviewer, every: { edit: "*" }, expect: deny }
    - { agent: "*", every: { tool: "github_*" }, expect: [ask, deny] }

"every" is proved for all calls that match. The setup is read by the version of
OpenCode that it was written for, and without your global config, so that a laptop
and CI agree. It exits 1 if a query fails or cannot be settled.`,
		Example: `  permshift test --record permshift.suite.yaml    # start from today's decisions
  permshift test permshift.suite.yaml
  permshift test permshift.suite.yaml --opencode 2    # would it hold after an upgrade?`,
		Args: cobra.MaximumNArgs(2),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.record, "record", false, "write today's decisions to a new file SUITE, or to stdout if it is - or not given")
	flags.IntVar(&f.options.OpenCode, "opencode", 0, "read the setup as OpenCode `1|2` does (default: by its form)")
	flags.StringVar(&f.options.Cwd, "cwd", "", "start in `DIR`, relative to the path")
	flags.BoolVar(&f.options.Global, "global", false, "include your global config and OpenCode's environment variables")
	f.addFlags(cmd)
	completeWith(cmd, "opencode", "1", "2")
	cmd.MarkFlagsMutuallyExclusive("record", "format")
	return cmd
}

func (f *testFlags) run(cmd *cobra.Command, args []string) error {
	suite, path := "-", "."
	if len(args) > 0 {
		suite = args[0]
	}
	if len(args) > 1 {
		path = args[1]
	}
	switch {
	case cmd.Flag("opencode").Changed && f.options.OpenCode != 1 && f.options.OpenCode != 2:
		return errors.New("--opencode must be 1 or 2")
	case f.record:
		return f.write(cmd, suite, path)
	case suite == "-":
		return errors.New("name the suite's file\nto make one: permshift test --record permshift.suite.yaml")
	}
	o, err := f.output.options(cmd, cmd.OutOrStdout())
	if err != nil {
		return err
	}
	result := verify.Test(suite, path, f.options)
	if err := printSetups(cmd, cmd.OutOrStdout(), o, result); err != nil {
		return err
	}
	return exit(report.ExitCode(result, o))
}

func (f *testFlags) write(cmd *cobra.Command, suite, path string) error {
	data, err := verify.Record(path, f.options)
	if err != nil {
		return err
	}
	if suite == "-" {
		_, err = cmd.OutOrStdout().Write(data)
		return err
	}
	file, err := os.OpenFile(filepath.Clean(suite), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and is left as it is\nremove it first, or record to another file or to -", suite)
	} else if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(suite)) // a part of a suite would pass
	}
	cmd.PrintErrf("Wrote %s. Read it, and keep the queries that must go on holding.\n", report.Clean(suite))
	return nil
}
