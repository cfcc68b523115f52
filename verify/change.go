package verify

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/opencode"
	v2 "github.com/permshift/permshift/internal/opencode/v2"
	"github.com/permshift/permshift/internal/setup"
)

// Compare compares two setups as if they stood in one place. OpenCode 2 reads
// the new one; see [Options.Before] for the old. A file that belongs to no setup,
// such as a backup, is put in the place of the file on the other side.
// The old side may be a setup of pi-permission-system.
func Compare(oldPath, newPath string, o Options) golden.Setup {
	if err := notPi(newPath, "the new side must be OpenCode's config"); err != nil {
		return failed(newPath, err)
	}
	if report, ok := fromPi(oldPath, newPath, o); ok {
		return report
	}
	old, now, err := loadBoth(oldPath, newPath, o.Cwd)
	if err != nil {
		return failed(newPath, err)
	}
	c := newComparison(old, now, o)
	names := map[string]string{}
	for _, f := range old.Files {
		names[f.Path] = nameIn(now, f.Disk)
	}
	c.oldName = func(s model.Source) string { return cmp.Or(names[s.Path], s.File) }
	c.change(oldPath)
	return c.finish()
}

func loadBoth(oldPath, newPath, cwd string) (old, now *setup.Setup, err error) {
	loader := &setup.Loader{Isolated: true}
	if old, err = loader.Load(oldPath, setup.Options{}); err != nil {
		return nil, nil, err
	}
	if now, err = loader.Load(newPath, setup.Options{}); err != nil {
		return nil, nil, err
	}
	o := setup.Options{Cwd: cwd, Nested: cwd == ""}
	if old.Given != nil && now.Given != nil && (old.Form == setup.LoneFile || now.Form == setup.LoneFile) {
		switch {
		case old.Given.IsAgent() != now.Given.IsAgent():
			err = fmt.Errorf("one of %s and %s is a config and the other an agent; give two of a kind, or two folders", oldPath, newPath)
		case old.Form == setup.LoneFile:
			if now, err = loader.Load(newPath, o); err == nil {
				old = substitute(now, old.Given)
			}
		default:
			if old, err = loader.Load(oldPath, o); err == nil {
				now = substitute(old, now.Given)
			}
		}
		return old, now, err
	}

	// Two folders of one repository are two projects, not two parts of one.
	o.Apart = old.Name(old.Place.Dir) != now.Name(now.Place.Dir)
	if now, err = loader.Load(newPath, o); err != nil {
		return nil, nil, err
	}
	o.As = now
	if old, err = loader.Load(oldPath, o); err != nil { // the start folder may be new
		o.Cwd, o.Nested = "", true
		old, err = loader.Load(oldPath, o)
	}
	return old, now, err
}

// substitute returns a setup with another file's text in place of the file that was named.
func substitute(s *setup.Setup, other *setup.File) *setup.Setup {
	f := s.Edit(s.Given, "", other.Data).Result()
	f.Name, f.Disk, f.Real = nameIn(s, other.Disk), other.Disk, other.Real
	return s.With([]*setup.File{s.Given}, []*setup.File{f})
}

// change compares the two sides at every start. label is what the user called the old one.
func (c *comparison) change(label string) {
	var unmigrated, guessed bool
	for _, start := range c.starts() {
		place := c.setup.At(start)
		before, after := c.readOld(place, label), opencode.ReadAt(c.setup, place).Checked(model.V2)
		shareSkills(before, after)
		c.compare(before, after)
		if c.options.Before == 0 {
			unmigrated = unmigrated || before.Version == model.V1 && opencode.ReadAt(c.setup, place).Version() == model.V1
			guessed = guessed || before.Version == model.V2 && !slices.ContainsFunc(c.old.Files, opencode.NativeJSON)
		}
	}
	c.notePlugins()
	empty := func(s *setup.Setup) bool { return len(s.Files) == 0 }
	switch {
	case empty(c.old) && empty(c.setup):
		c.note(golden.SeverityWarning, model.Problem{Code: "no-config", Cause: "neither side has any OpenCode config", Remedy: "check the path"})
	case empty(c.setup):
		c.note(golden.SeverityWarning, model.Problem{Code: "no-config", Cause: "the new side has no OpenCode config, so only built-in rules apply there"})
	case unmigrated:
		c.note(golden.SeverityWarning, model.Problem{
			Code:   "not-migrated",
			Cause:  "both sides are in OpenCode 1's form, so this compares OpenCode 1 before with OpenCode 2 after, and includes all that the upgrade changes",
			Remedy: "run permshift migrate; until then, pass --before 2 to see only what the change itself does, as OpenCode 2 reads it",
		})
	case guessed && len(c.report.Differences) > 0:
		has := " has nothing in OpenCode 1's form"
		if empty(c.old) {
			has = " has no OpenCode config"
		}
		c.note(golden.SeverityAdvice, model.Problem{
			Code: "before-version", Cause: label + has + ", so it was judged by OpenCode 2's rules", Remedy: "pass --before 1 if it ran on OpenCode 1",
		})
	}
}

// notePlugins says that the verdict does not cover the new side's plugins, if it has any.
func (c *comparison) notePlugins() {
	places := slices.Clone(c.setup.Scripts)
	for _, r := range v2.ReadSwitches(c.setup.Files) {
		if v2.LoadsPlugin(r) {
			places = append(places, r.Source)
		}
	}
	if len(places) > 0 {
		c.note(golden.SeverityAdvice, model.Problem{
			Source: places[0], Code: "plugin", Cause: "plugins and tool scripts are not compared, and a plugin can change any rule", Remedy: "review changes to them yourself",
		})
	}
}

func (c *comparison) readOld(place model.Place, label string) *model.Config {
	start := opencode.ReadAt(c.old, place)
	var config *model.Config
	switch chosen := model.Version(c.options.Before); {
	case chosen == model.V2:
		config = start.WithinLimits()
	case cmp.Or(chosen, start.Version()) == model.V2:
		config = start.Checked(model.V2)
	default:
		config = start.Meant()
		// Where the authors' meaning is lost, what OpenCode 1 really did still stands.
		if start.Native || len(config.Errors) > 0 {
			config = start.Config(model.V1)
		}
	}
	for i, p := range config.Errors {
		config.Errors[i].Cause = "in " + label + ": " + p.Cause
		if c.options.Before != int(model.V2) {
			config.Errors[i].Remedy = "pass --before 2 to compare with what OpenCode 2 makes of it"
		}
	}
	return config
}

// shareSkills gives both sides the skills of the new one, under the names that
// they had. A call must mean the same skill on each, and one that is gone cannot be loaded.
func shareSkills(before, after *model.Config) {
	for i, s := range after.Skills {
		if j := slices.IndexFunc(before.Skills, func(old model.Skill) bool { return old.Dir == s.Dir }); j >= 0 {
			after.Skills[i] = before.Skills[j]
		}
	}
	before.Skills = after.Skills
}
