//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const smallConfig = `{ "permission": { "bash": "ask" } }`

// process returns permshift, to be run in a folder with n projects p0, p1 and so on, and its stderr.
func process(t *testing.T, n int, command string) (*exec.Cmd, *bytes.Buffer) {
	t.Helper()
	dir := t.TempDir()
	for i := range n {
		project := filepath.Join(dir, fmt.Sprint("p", i))
		if os.MkdirAll(filepath.Join(project, ".git"), 0o755) != nil || os.WriteFile(filepath.Join(project, "opencode.json"), []byte(smallConfig), 0o644) != nil {
			t.Fatalf("cannot write %s", project)
		}
	}
	var stderr bytes.Buffer
	cmd := exec.Command("permshift", strings.Fields(command)...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, []string{"HOME=" + t.TempDir()}, &stderr
	return cmd, &stderr
}

func closedPipe(t *testing.T) *os.File {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil || r.Close() != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = w.Close() })
	return w
}

func TestLostOutputIsExit2(t *testing.T) {
	for _, command := range []string{
		"migrate -", "migrate -n p0", "migrate p0", "migrate -r .", "verify p0", "lint p0", "lint --fix -", "explain --in p0",
		"test --record - p0", "recipe", "recipe reviewer", "undo", "undo --list", "--help", "--version",
	} {
		cmd, stderr := process(t, 1, command)
		cmd.Stdin, cmd.Stdout = strings.NewReader(smallConfig), closedPipe(t)
		err := cmd.Run()
		if cmd.ProcessState.ExitCode() != 2 || !strings.Contains(stderr.String(), "cannot write to stdout: broken pipe") {
			t.Errorf("permshift %s: %v\n%s", command, err, stderr)
		}
	}
}

func TestClosedPipeEndsABulkRunWithAWord(t *testing.T) {
	cmd, stderr := process(t, 5, "migrate -r --format json .")
	cmd.Stdout = closedPipe(t)
	err := cmd.Run()
	if cmd.ProcessState.ExitCode() != 2 || !strings.Contains(stderr.String(), "broken pipe") || !strings.Contains(stderr.String(), "whole or untouched") {
		t.Errorf("%v\n%s", err, stderr)
	}
}

// A read that never ends stands in for work that does not look at its context.
func TestFirstInterruptStopsAnyWork(t *testing.T) {
	cmd, stderr := process(t, 0, "migrate -")
	stdin, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal(err)
	}
	// This is more than a pipe holds, so the command is running once it is written.
	if _, err := stdin.Write(bytes.Repeat([]byte(" "), 256<<10)); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	err = cmd.Wait()
	if cmd.ProcessState.ExitCode() != 2 || !strings.Contains(stderr.String(), "interrupted") {
		t.Errorf("%v\n%s", err, stderr)
	}
}
