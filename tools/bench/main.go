//go:build linux

// Command bench measures permshift beside the programs that its speed is judged
// against, whole process, and prints the results as Markdown tables.
//
//	go run ./tools/bench -corpus DIR
//
// It needs GNU time, unshare, ip, find, xargs, z3 and OpenCode 2.
package main

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/permshift/permshift/internal/live"
	"github.com/permshift/permshift/internal/opencode/release"
)

// bench is one run of the benchmark.
type bench struct {
	corpus, permshift, opencode, work string
	seed                              uint64
	runs, repos, packages, calls      int
	cpu                               bool
	z3Timeout                         time.Duration
}

type part struct {
	name string
	run  func(*bench) error
}

var parts = []part{
	{"corpus", (*bench).corpusSetups},
	{"z3", (*bench).reordered},
	{"shapes", (*bench).shapes},
	{"stars", (*bench).recordStars},
	{"record", (*bench).recordGrowth},
	{"explain", (*bench).explainGrowth},
	{"packages", (*bench).packageGrowth},
	{"bulk", (*bench).bulk},
	{"history", (*bench).history},
	{"limits", (*bench).limits},
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	if database := os.Getenv(scanVariable); database != "" {
		return scanRows(database)
	}
	var b bench
	flag.StringVar(&b.corpus, "corpus", "", "a `folder` of setups, each with project/ or home/ or both")
	flag.StringVar(&b.permshift, "permshift", "", "the `program` to measure (default: build this checkout as a release is built)")
	flag.StringVar(&b.opencode, "opencode", filepath.Join(".tools/opencode", release.V2.Number, "opencode"), "the OpenCode 2 `program`")
	flag.StringVar(&b.work, "keep", "", "make the inputs in this new `folder`, and leave them there")
	flag.Uint64Var(&b.seed, "seed", 1, "seeds the generated inputs")
	flag.IntVar(&b.runs, "runs", 3, "timed runs of each command, of which the median counts")
	flag.IntVar(&b.repos, "repos", 10_000, "repositories in the bulk run")
	flag.DurationVar(&b.z3Timeout, "z3-timeout", 10*time.Second, "when to stop z3")
	flag.IntVar(&b.packages, "packages", 300, "packages in the monorepo")
	flag.IntVar(&b.calls, "calls", 1_000_000, "stored calls in the history")
	flag.BoolVar(&b.cpu, "cpu", false, "measure CPU time in place of wall time, as on a busy machine")
	var names []string
	for _, p := range parts {
		names = append(names, p.name)
	}
	only := flag.String("only", strings.Join(names, ","), "the `parts` to run")
	flag.Parse()

	chosen := strings.Split(*only, ",")
	for _, name := range chosen {
		switch {
		case !slices.Contains(names, name):
			return fmt.Errorf("-only %s: there is no such part", name)
		case b.corpus == "" && (name == "corpus" || name == "bulk"):
			return fmt.Errorf("the part %s needs -corpus", name)
		}
	}
	if b.runs < 1 || b.repos < 10 || b.packages < 10 {
		return errors.New("-runs must be at least 1, and -repos and -packages at least 10")
	}
	if b.work != "" {
		err = os.Mkdir(b.work, 0o700)
	} else if b.work, err = live.TempDir(); err == nil {
		defer func() { err = errors.Join(err, os.RemoveAll(b.work)) }()
	}
	if err != nil {
		return err
	}
	if err := b.prepare(); err != nil {
		return err
	}
	fmt.Printf("%s, %d cores, %s, seed %d, median of %d runs\n", firstLine("/proc/cpuinfo", "model name"), runtime.NumCPU(), runtime.Version(), b.seed, b.runs)
	for _, p := range parts {
		if slices.Contains(chosen, p.name) {
			fmt.Printf("\n%s (load average before: %.4s)\n\n", p.name, firstLine("/proc/loadavg", ""))
			// A part that fails does not cost the others their figures.
			start := time.Now()
			if failure := p.run(&b); failure != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", p.name, failure))
			}
			fmt.Printf("\nThis part took %s.\n", time.Since(start).Round(time.Second))
		}
	}
	return err
}

// prepare builds permshift if need be, and makes each path absolute, as the commands run elsewhere.
func (b *bench) prepare() (err error) {
	build := b.permshift == ""
	if build {
		b.permshift = filepath.Join(b.work, "permshift")
	}
	for _, path := range []*string{&b.work, &b.permshift, &b.opencode} {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	if !build {
		return nil
	}
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", b.permshift, "github.com/permshift/permshift/cmd/permshift")
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return cmd.Run()
}

// random returns a generator of its own for each input, so that none depends on the parts that are run.
func (b *bench) random(stream int) *rand.Rand { return rand.New(rand.NewPCG(b.seed, uint64(stream))) }

// firstLine returns the value on the first line of a file that starts with key.
func firstLine(name, key string) string {
	data, _ := os.ReadFile(name) // it only labels the results
	for line := range strings.Lines(string(data)) {
		if value, ok := strings.CutPrefix(line, key); ok {
			return strings.Trim(value, " \t:\n")
		}
	}
	return "unknown"
}

// writeFiles writes files below dir, by their paths from there.
func writeFiles(dir string, files map[string][]byte) error {
	for name, data := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644)); err != nil {
			return err
		}
	}
	return nil
}
