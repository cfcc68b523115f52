package verify

import (
	"slices"
	"strings"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/permission"
)

// TestOptions say how [Test] and [Record] read a setup.
type TestOptions = golden.Options

// Test holds the setup at path to the golden suite in a file. The verdict says how
// the decisions compare with what the suite expects, so it is [golden.Equivalent]
// only if every one of the Results has passed.
func Test(suiteFile, path string, o TestOptions) golden.Setup {
	out, config := readOne(path, o)
	suite, err := readSuite(suiteFile)
	if config == nil {
		return out.report
	}
	out.fail("bad-suite", err)
	if !out.failing() {
		out.hold(config, suite)
	}
	if out.failing() {
		return out.failure()
	}
	out.note(golden.SeverityWarning, config.Ignored...)
	out.placeholders(config)
	if len(out.setup.Files) == 0 {
		out.note(golden.SeverityWarning, model.Problem{Code: "no-config", Cause: "there is no OpenCode config here, so only built-in rules were tested", Remedy: "check the path"})
	}
	out.report.Verdict = verdictOn(out.report.Results)
	return out.report
}

func verdictOn(results []golden.Result) golden.Verdict {
	worst, order := golden.Equivalent, []golden.Verdict{golden.Equivalent, golden.Stricter, golden.Undecided, golden.Looser}
	for _, r := range results {
		v, got := golden.Stricter, permission.Effect(r.Got.Effect)
		switch {
		case r.Passed:
			continue
		case got == "":
			v = golden.Undecided
		case got == permission.Allow, got == permission.Ask && strings.Contains(r.Expect, string(permission.Deny)):
			v = golden.Looser
		}
		worst = order[max(slices.Index(order, worst), slices.Index(order, v))]
	}
	return worst
}

// Record returns a suite, in YAML, that the setup at path passes: see [golden.Start.Record].
func Record(path string, o TestOptions) ([]byte, error) {
	start, err := open(path, o)
	if err != nil {
		return nil, err
	}
	return start.Record()
}

func open(path string, o TestOptions) (*golden.Start, error) {
	start, err := golden.Open(path, o)
	if err != nil {
		return nil, err
	}
	return start, notPi(path, "a suite holds OpenCode's config, which permshift migrate --from pi writes")
}

// readOne reads a setup as one version does. The config is nil if there is no setup.
func readOne(path string, o TestOptions) (outcome, *model.Config) {
	start, err := open(path, o)
	if err != nil {
		return outcome{report: failed(path, err)}, nil
	}
	s, config := start.Setup, start.Config
	out := newOutcome(s)
	out.report.Scope = start.Program().Name
	if s.Place.Dir == s.Place.Root {
		out.report.Scope += ", started at the git root"
	} else {
		out.report.Scope += ", started in " + s.Name(s.Place.Dir)
	}
	out.note(golden.SeverityError, config.Errors...)
	return out, config
}
