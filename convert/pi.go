package convert

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/pi"
	"github.com/permshift/permshift/internal/pi/flatten"
	"github.com/permshift/permshift/internal/pi/proof"
	"github.com/permshift/permshift/internal/prove"
	"github.com/permshift/permshift/internal/realpath"
	"github.com/permshift/permshift/internal/setup"
)

// FromPi converts a setup of pi-permission-system to new OpenCode 2 files beside
// it. path is a project, a .pi folder or a file of Pi's. The global setup is
// converted if path is ~/.pi, or with [Options.Global].
//
// It leaves Pi's files alone, and reports an error where there is an OpenCode
// config other than its own output. A result that is looser or undecided is
// blocked. Of the options it takes Global, Isolated, SkipBroken, Force and Getenv.
func FromPi(path string, o Options) (*Result, error) {
	if err := o.piCheck(); err != nil {
		return nil, err
	}
	s, err := pi.Open(o.loader(), path, o.Global)
	if err != nil {
		return nil, err
	}
	return piRun{Setup: s, options: o}.convert()
}

// TextFromPi is [FromPi] for the text of one file: an agent if it starts with
// "---", and else a config. The one edit has no path.
func TextFromPi(name string, text []byte, o Options) (*Result, error) {
	if err := o.piCheck(); err != nil {
		return nil, err
	}
	s := pi.Text(o.loader(), name, text)
	// Like global rules, these have to hold wherever they are put.
	s.Global, s.Given.Personal = true, true
	return piRun{Setup: s, options: o, text: true}.convert()
}

func (o Options) piCheck() error {
	if o.Exact || o.KeepDormant || o.V2Defaults || o.All || o.Cwd != "" || len(o.Only) > 0 {
		return errors.New("--exact, --keep-dormant, --v2-defaults, --all, --cwd and --only do not apply to a Pi setup")
	}
	return nil
}

// piRun is the conversion of one Pi setup.
type piRun struct {
	*pi.Setup
	options Options
	text    bool
	// lines are the rules in each file that has been made.
	lines map[*setup.File][]flatten.Line
}

func (r piRun) convert() (*Result, error) {
	r.lines = map[*setup.File][]flatten.Line{}
	report := &golden.Setup{Root: r.OpenCode.Label()}
	proof.Findings(report, r.Setup, !r.options.SkipBroken)
	if g := r.Given; g != nil && !g.HasRules() && g.Agent == "" && (r.text || !g.Legacy) {
		// There is nothing to convert in the very file that was named.
		for i, f := range report.Findings {
			if f.File == g.Name && f.Code == "pi-ignored-file" {
				report.Findings[i].Severity = golden.SeverityError
			}
		}
	}
	if prove.Settle(report); report.Verdict == golden.Error {
		return &Result{Report: *report}, nil
	}

	files, standAlone, err := r.files()
	if err != nil {
		return nil, err
	}
	var edits []Edit
	for _, f := range files {
		if r.text {
			f.Name, f.Disk = "stdout", ""
		}
		status := golden.Unchanged
		if !r.written(f) {
			blank := *f
			blank.Data = nil
			notePiAdditions(report, f.Name, r.lines[f])
			status, edits = golden.Created, append(edits, r.OpenCode.Edit(&blank, "", f.Data))
		}
		report.Files = append(report.Files, golden.File{Path: f.Name, Status: status})
	}
	if !r.text {
		r.inTheWay(report, files)
	}
	r.leftOut(report, files, standAlone)
	if prove.Settle(report); report.Verdict == golden.Error {
		report.Files, report.Added = nil, nil
		return &Result{Report: *report}, nil
	}

	only := ""
	if r.text {
		only, edits[0].Name = r.Given.Agent, "-"
	}
	proof.Try(report, r.Setup, r.OpenCode, edits, only)
	unsafe := report.Verdict == golden.Looser || report.Verdict == golden.Undecided && len(edits) > 0
	report.Blocked = unsafe && !r.options.Force
	out := newResult(r.OpenCode, *report, edits)
	if out.Root == "" || r.Global {
		out.Root = realpath.Of(report.Root)
	}
	return out, nil
}

// written reports whether a file is on disk already, byte for byte.
func (r piRun) written(f *setup.File) bool {
	have := r.OpenCode.File(f.Path)
	return have != nil && bytes.Equal(have.Data, f.Data)
}

// files returns all of the setup's equivalent, config files first. standAlone is
// false if a project's rules need the converted global config.
func (r piRun) files() (files []*setup.File, standAlone bool, err error) {
	if r.text && r.Given.Agent != "" {
		lines, err := flatten.Agent(r.Setup, r.Given.Agent)
		if err != nil {
			return nil, false, err
		}
		f, err := r.agentFile(r.Given, lines)
		return []*setup.File{f}, true, err
	}
	_, alone, err := r.scope(r.Setup, nil)
	personal := r.Only(true)
	if err != nil || r.Global || len(personal.Files) == 0 {
		return alone, true, err
	}

	// Over the converted global config, a project need only say what it changes.
	plan, global, err := r.scope(personal, nil)
	if err != nil {
		return nil, false, err
	}
	if !r.options.Global {
		if !r.written(global[0]) {
			return alone, true, nil
		}
		global = nil
	}
	own := alone
	if !r.written(alone[0]) {
		_, own, err = r.scope(r.Setup, plan)
		if err != nil {
			return nil, false, err
		}
	}
	files = slices.Concat(global, own)
	slices.SortStableFunc(files, func(a, b *setup.File) int { return int(a.Kind) - int(b.Kind) })
	return files, bytes.Equal(own[0].Data, alone[0].Data), nil
}

// scope returns the plan and the files for the global part of a setup, or for its project.
func (r piRun) scope(s *pi.Setup, under *flatten.Plan) (*flatten.Plan, []*setup.File, error) {
	plan, err := flatten.Setup(s, under)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", s.Only(s.Global).Files[0].Name, err)
	}
	config, err := r.configFile(s, plan)
	if err != nil {
		return nil, nil, err
	}
	files := []*setup.File{config}
	for _, from := range s.Only(s.Global).Files {
		if from.Agent == "" {
			continue
		}
		f, err := r.agentFile(from, plan.Agents[from.Agent])
		if err != nil {
			return nil, nil, err
		}
		files = append(files, f)
	}
	return plan, files, nil
}

// inTheWay reports the OpenCode files that the new ones would overwrite or override.
func (r piRun) inTheWay(report *golden.Setup, files []*setup.File) {
	ours := func(have *setup.File) bool {
		return slices.ContainsFunc(files, func(f *setup.File) bool { return f.Path == have.Path && r.written(f) })
	}
	refuse := func(name string) {
		prove.Note(report, golden.Finding{
			Code: "pi-config-exists", Severity: golden.SeverityError, File: name,
			Message: "this OpenCode file is already there, and converting would overwrite it or override its rules",
			Fix:     "move it away first, or print the rules with permshift migrate --from pi - < PI_FILE and join them by hand",
		})
	}
	for _, f := range files {
		for _, have := range r.OpenCode.Files {
			near := have.Folder == f.Folder || have.Folder == f.Folder+"/.opencode"
			if near && !ours(have) && (have.Kind == setup.JSON && f.Kind == setup.JSON || have.IsAgent() && (have.ID() == f.ID() || have.Unknown())) {
				refuse(have.Name)
			}
		}
		// A folder or a dangling link is no file of the setup.
		if _, err := os.Lstat(f.Disk); err == nil && r.OpenCode.File(f.Path) == nil {
			refuse(f.Name)
		}
	}
}
