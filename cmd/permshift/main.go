// Command permshift moves OpenCode 1 permission config to OpenCode 2, and
// proves what the move does.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/permshift/permshift/internal/report"
)

// The exit codes are a contract.
const (
	exitOK = iota
	// exitFailed is for a result that fails: blocked, looser, an unmet expectation.
	exitFailed
	// exitBadInput is for bad usage or input.
	exitBadInput
)

// exitStatus ends a command that has already said what went wrong.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// exit returns the error with which a command ends in code.
func exit(code int) error {
	if code == exitOK {
		return nil
	}
	return exitStatus(code)
}

// release is set when release archives are built.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); release == "" && ok {
		return info.Main.Version
	}
	return release
}

func main() { os.Exit(run()) }

func run() int {
	// The first interrupt lets the write in hand finish, and the second ends the process.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	err := newRoot().ExecuteContext(ctx)
	if status := exitStatus(0); errors.As(err, &status) {
		return int(status)
	} else if err == nil {
		return exitOK
	}
	for i, line := range strings.Split(strings.TrimSpace(err.Error()), "\n") {
		prefix := "permshift: "
		if i > 0 {
			prefix = "  "
		}
		fmt.Fprintln(os.Stderr, prefix+report.Clean(strings.TrimSpace(line)))
	}
	return exitBadInput
}

// commands holds a constructor for each command. Each command's file adds its own.
var commands []func() *cobra.Command

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "permshift",
		Short: "Move OpenCode 1 permissions to OpenCode 2, and prove that they decide the same",
		Long: `permshift rewrites OpenCode 1 permission config and agent files for OpenCode 2,
and proves that every tool call gets the same decision.

Exit codes: 0 done, or nothing to do; 1 blocked, or a check failed; 2 bad usage or input.`,
		Example: `  permshift verify               # what changes if I only upgrade?
  permshift migrate --dry-run    # show the rewrite and its proof
  permshift migrate              # write it
  permshift undo                 # take it back`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nsee %s --help", err, cmd.CommandPath())
	})
	for _, command := range commands {
		root.AddCommand(command())
	}
	return root
}
