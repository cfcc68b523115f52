//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// command is a process to measure.
type command struct {
	dir, home string
	args, env []string
	// check refuses a run that did not do the work, which would be no measure of it.
	check func(code int, output string) error
}

// cost is what a command takes.
type cost struct {
	// took is the wall time, or with -cpu the same as cpu.
	took, cpu time.Duration
	mib       float64
	// output is that of its last run.
	output string
}

func (c cost) String() string {
	if c.took < time.Second {
		return fmt.Sprintf("%.1f ms, %.0f MiB", c.took.Seconds()*1000, c.mib)
	}
	return fmt.Sprintf("%.2f s, %.0f MiB", c.took.Seconds(), c.mib)
}

func ratio(a, b cost) float64 { return a.took.Seconds() / b.took.Seconds() }

// once runs the command with only HOME, PATH and its own variables set.
func (b *bench) once(c command, wrapper ...string) (cost, error) {
	args := slices.Concat(wrapper, c.args)
	cmd := exec.Command(args[0], args[1:]...)
	var out bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.dir, &out, &out
	cmd.Env = append([]string{"HOME=" + c.home, "PATH=" + os.Getenv("PATH")}, c.env...)
	start := time.Now()
	err := cmd.Run()
	wall := time.Since(start)
	if cmd.ProcessState == nil {
		return cost{}, err
	}
	if err := c.check(cmd.ProcessState.ExitCode(), out.String()); err != nil {
		return cost{}, fmt.Errorf("%s in %s: %w\n%.2000s", strings.Join(c.args, " "), c.dir, err, out.String())
	}
	result := cost{took: wall, cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), output: out.String()}
	if b.cpu {
		result.took = result.cpu
	}
	return result, nil
}

// peak runs the command under GNU time. The kernel's figure for a child of this
// process would count the memory that this one had when it started the child.
func (b *bench) peak(c command) (cost, error) {
	file := filepath.Join(b.work, "peak")
	result, err := b.once(c, "time", "--quiet", "--format=%M", "--output="+file)
	if err != nil {
		return cost{}, err
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return cost{}, err
	}
	kib, err := strconv.ParseFloat(strings.TrimSpace(string(data)), 64)
	result.mib = kib / 1024
	return result, err
}

// slowRun is the time from which a command is timed only once. Chance has little say in so long a run.
const slowRun = 3 * time.Second

// measure runs each command once for its peak memory, which also warms the
// caches, and then times them by turns, so that a change of load hits all alike.
func (b *bench) measure(commands ...command) ([]cost, error) {
	costs, timed := make([]cost, len(commands)), make([][]cost, len(commands))
	for i, c := range commands {
		var err error
		if costs[i], err = b.peak(c); err != nil {
			return nil, err
		}
	}
	for run := range b.runs {
		for i, c := range commands {
			if run > 0 && timed[i][0].took > slowRun {
				continue
			}
			result, err := b.once(c)
			if err != nil {
				return nil, err
			}
			timed[i] = append(timed[i], result)
		}
	}
	for i, results := range timed {
		slices.SortFunc(results, func(a, b cost) int { return int(a.took - b.took) })
		mib := costs[i].mib
		costs[i] = results[len(results)/2]
		costs[i].mib = mib
	}
	return costs, nil
}

// wants checks that a command exits with at most the code given, and prints one of the texts.
func wants(highest int, texts ...string) func(int, string) error {
	return func(code int, output string) error {
		if code < 0 || code > highest || !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(output, text) }) {
			return fmt.Errorf("exit code %d; wanted at most %d, and one of %q", code, highest, texts)
		}
		return nil
	}
}

func row(cells ...any) {
	for _, cell := range cells {
		fmt.Printf("| %v ", cell)
	}
	fmt.Println("|")
}

func header(cells ...any) {
	row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

func met(target string, ok bool) string {
	if ok {
		return target + ": met"
	}
	return target + ": MISSED"
}
