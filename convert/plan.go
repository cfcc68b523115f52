package convert

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/opencode"
	"github.com/permshift/permshift/internal/prove"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/internal/tree"
)

// start is a folder that OpenCode may be started in, with the proof for it.
type start struct {
	place model.Place
	// scope is that of the files which this start is the first to read.
	scope setup.Scope
	// idle is set if the start has nothing of OpenCode 1's to migrate, and guest
	// if it holds no config and is only judged. Neither is given any rule.
	idle, guest bool

	reading *opencode.Reading
	// rank is each file's place in OpenCode 2's order. One that it does not read has none.
	rank     map[*setup.File]int
	before   *model.Config
	proof    *prove.Proof
	builtins []model.Agent
	// alone is the config without the project's files, read when first needed.
	alone *model.Config
}

type planner struct {
	Options
	// setup is without the files that are skipped.
	setup   *setup.Setup
	skipped []*setup.File
	only    []*setup.File
	// agentOnly is the one agent file that the verdict is about, if it is.
	agentOnly *setup.File
	// session is set when the file is no config, but the rules of a session.
	session bool

	starts []*start
	drafts []*draft
	// bySource finds the items made from a parsed rule, and byOutput the item behind a written one.
	bySource map[*tree.Entry][]*item
	byOutput map[*tree.Entry]*item
	tried    map[attempt]bool

	report    golden.Setup
	noted     map[golden.Finding]bool
	notedBody bool
}

func newPlanner(s *setup.Setup, o Options) *planner {
	return &planner{
		Options: o, setup: s, report: golden.Setup{Root: s.Label()}, noted: map[golden.Finding]bool{},
		bySource: map[*tree.Entry][]*item{}, byOutput: map[*tree.Entry]*item{}, tried: map[attempt]bool{},
	}
}

// maxRounds bounds proving and mending. Real setups take one to four rounds.
const maxRounds = 40

// Loaded is [Migrate] for a setup that has been read already, as in a run over many.
func Loaded(s *setup.Setup, o Options) (*Result, error) {
	p := newPlanner(s, o)
	if err := p.choose(); err != nil {
		return nil, err
	}
	if p.read() {
		p.settleIdentities()
		for _, st := range p.starts {
			p.planStart(st)
		}
		p.moveShelves()
		p.prove()
	}
	return p.result(), nil
}

// choose works out which files may be written.
func (p *planner) choose() error {
	s := p.setup
	if p.Exact && p.KeepDormant {
		return errors.New("--exact leaves dormant rules out and --keep-dormant keeps them; choose one")
	}
	p.Global = p.Global || s.Form == setup.ConfigFolder
	for _, name := range p.Only {
		info, err := os.Stat(name)
		i := slices.IndexFunc(s.Files, func(f *setup.File) bool {
			other, otherErr := os.Stat(f.Disk)
			return err == nil && otherErr == nil && os.SameFile(info, other)
		})
		if i < 0 {
			return fmt.Errorf("%s: --only takes the config and agent files of the setup, and this is none", name)
		}
		p.only = append(p.only, s.Files[i])
	}
	if s.Given != nil && s.Given.IsAgent() && p.only == nil {
		for _, f := range s.Files {
			if f.Kind == setup.JSON && f.Scope == s.Given.Scope && opencode.HasV1Block(f) {
				return fmt.Errorf("%s belongs with %s, which is still in OpenCode 1's form\nmigrate the whole folder, or pass --only to convert just this file", s.Given.Name, f.Name)
			}
		}
		p.only, p.agentOnly = []*setup.File{s.Given}, s.Given
	}
	// The guard only ever goes into JSON.
	if p.only != nil && !slices.ContainsFunc(p.only, func(f *setup.File) bool { return f.Kind == setup.JSON }) {
		p.V2Defaults = true
	}
	return nil
}

func (p *planner) writable(f *setup.File) bool {
	switch {
	case p.only != nil:
		return slices.Contains(p.only, f)
	case f.Scope == setup.Project:
		return p.Below == "" || within(p.Below, f.Disk)
	}
	return f.Scope == setup.Global && p.Global
}

// personal reports whether a file's rules must not be copied into the files being written.
func (p *planner) personal(f *setup.File) bool { return f.Scope != setup.Project && !p.Global }

// read reads the setup for each start, and reports whether it can be migrated.
func (p *planner) read() bool {
	p.findStarts()
	var broken []*setup.File
	for _, st := range p.starts {
		st.reading = opencode.ReadAt(p.setup, st.place).Reading()
		for _, f := range st.reading.Files {
			if problems := st.reading.Broken[f]; problems != nil && !slices.Contains(broken, f) {
				broken = append(broken, f)
				p.noteBroken(f, problems)
			}
		}
	}
	if prove.Settle(&p.report); p.report.Verdict == golden.Error {
		return false
	}
	if broken != nil {
		p.skipped, p.setup = broken, p.setup.With(broken, nil)
		// Nothing can be said of a start that reads a broken config.
		p.starts = slices.DeleteFunc(p.starts, func(st *start) bool {
			return slices.ContainsFunc(broken, func(f *setup.File) bool { return f.Kind == setup.JSON && st.reading.Broken[f] != nil })
		})
	}
	for _, st := range p.starts {
		if broken != nil {
			st.reading = opencode.ReadAt(p.setup, st.place).Reading()
		}
		st.before = st.reading.Meant()
	}
	return true
}

func (p *planner) findStarts() {
	s := p.setup
	add := func(place model.Place, scope setup.Scope) {
		if !slices.ContainsFunc(p.starts, func(st *start) bool { return st.place.Dir == place.Dir }) {
			p.starts = append(p.starts, &start{place: place, scope: scope})
		}
	}
	if s.Form == setup.ConfigFolder {
		add(s.Place, setup.Global)
		return
	}
	if p.Global && slices.ContainsFunc(s.Files, p.isGlobalRule) {
		// The global folder has to be right for every project, so it is planned for an empty one: this one, if it is.
		place := s.Place
		if place.Dir != place.Root || slices.ContainsFunc(s.Files, func(f *setup.File) bool { return f.Scope == setup.Project }) {
			place.Root = setup.Join(place.Home, "any project")
			place.Dir = place.Root
		}
		add(place, setup.Global)
	}
	for _, dir := range s.Starts {
		add(s.At(dir), setup.Project)
	}
	if len(s.Starts) == 0 || s.Judged {
		add(s.Place, setup.Project)
		last := p.starts[len(p.starts)-1]
		last.guest = len(s.Starts) > 0 && !slices.Contains(s.Starts, last.place.Dir)
	}
}

// isGlobalRule reports whether OpenCode 1 applies what a file says in every project.
func (p *planner) isGlobalRule(f *setup.File) bool {
	everywhere := f.Scope == setup.Global || f.Path == setup.EnvPermission || f.Folder == setup.Join(p.setup.Place.Home, ".opencode")
	return everywhere && f.Kind != setup.Command
}

// prove renders, proves and mends until the proof has nothing more to mend.
func (p *planner) prove() {
	o := compare.Options{Exact: p.Exact, V2Defaults: p.V2Defaults, Unmasked: p.Exact}
	for round := 1; ; round++ {
		edits, ok := p.render()
		if !ok {
			return
		}
		p.try(edits, o)
		if round == maxRounds || !p.mend() {
			if o.Unmasked {
				o.Unmasked = false
				p.try(edits, o)
				p.excuseChanges(o)
			}
			return
		}
	}
}

// excuseChanges takes the OpenCode changes that only a personal rule could undo for OpenCode changes again.
func (p *planner) excuseChanges(o compare.Options) {
	o.Exact = false
	for _, st := range p.starts {
		if p.inherits(st) && slices.ContainsFunc(st.proof.Differences, func(d compare.Difference) bool { return d.Change != "" && p.blame(st, d) == ours }) {
			st.proof = prove.Compare(p.setup, st.before, st.proof.After, o)
			p.note(golden.SeverityWarning, model.Source{}, "not-exact",
				"some of OpenCode's own changes stay, as undoing them would copy your global rules into the project", "run with --global instead")
		}
	}
}
