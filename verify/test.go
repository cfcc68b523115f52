package verify

import (
	"errors"
	"slices"
	"strings"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/opencode"
	"github.com/permshift/permshift/internal/opencode/release"
	v1 "github.com/permshift/permshift/internal/opencode/v1"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/permission"
)

// TestOptions say how [Test] and [Record] read a setup. The zero value is the command's default.
type TestOptions struct {
	// Cwd is the folder to start OpenCode in, relative to the path.
	Cwd string
	// OpenCode is the version, 1 or 2, that reads the setup. With 0 it is chosen as for [Options.Before].
	OpenCode int
	// Global also reads the global config, and all else that a project gets from this machine.
	Global bool
}

// Test holds the setup at path to the golden suite in a file. The verdict says how
// the decisions compare with what the suite expects, so it is [golden.Equivalent]
// only if every one of the Results has passed.
func Test(suiteFile, path string, o TestOptions) golden.Setup {
	out, config := readOne(path, o)
	suite, err := readSuite(suiteFile)
	if config == nil {
		return out.report
	}
	if out.fail("bad-suite", err); !out.failing() {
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

// readOne reads a setup as one version does. The config is nil if there is no setup.
func readOne(path string, o TestOptions) (outcome, *model.Config) {
	s, err := (&setup.Loader{Isolated: !o.Global}).Load(path, setup.Options{Cwd: o.Cwd})
	if err == nil {
		err = errors.Join(checkVersion(o.OpenCode), notPi(path, "a suite holds OpenCode's config, which permshift migrate --from pi writes"))
	}
	if err != nil {
		return outcome{report: failed(path, err)}, nil
	}
	out := newOutcome(s)
	var config *model.Config
	if o.OpenCode == int(model.V1) || o.OpenCode == 0 && opencode.ReadAt(s, s.Place).Version() == model.V1 {
		config, out.report.Scope = v1.Load(s, s.Place), "OpenCode "+release.V1.Number
	} else {
		config, out.report.Scope = opencode.ReadAt(s, s.Place).Checked(model.V2), "OpenCode "+release.V2.Number
	}
	if s.Place.Dir == s.Place.Root {
		out.report.Scope += ", started at the git root"
	} else {
		out.report.Scope += ", started in " + s.Name(s.Place.Dir)
	}
	out.note(golden.SeverityError, config.Errors...)
	return out, config
}
