package lint

import (
	"bytes"
	"slices"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/setup"
)

// Fixed is a setup after the fixes that change no decision. Nothing is written.
type Fixed struct {
	Setup *setup.Setup
	// Edits give the new contents of the original setup's files.
	Edits []setup.Edit
	// Count is the number of findings that they settle.
	Count int
}

// Fix makes every repair that is proved to change no decision: on the new bytes,
// for every start, in each version that reads the setup, and both with and
// without what this machine adds to a project.
func Fix(s *setup.Setup, o Options) Fixed {
	out := Fixed{Setup: s}
	var before []*subject
	// One repair can make way for another, so go on until none is left. Each
	// deletes a rule or spells one right, so this ends.
	for {
		l := run(out.Setup, o)
		var repairs []*repair
		for _, f := range l.findings {
			if f.Severity == failure {
				return out // the rules that cannot be read might be any
			}
			if f.repair != nil {
				repairs = append(repairs, f.repair)
			}
		}
		if before == nil && len(repairs) > 0 {
			before = surroundings(s)
		}
		next, kept := l.provable(before, nil, repairs)
		if next == nil {
			break
		}
		out.Setup, out.Count = next, out.Count+len(kept)
	}
	for _, f := range s.Files {
		if data := out.Setup.File(f.Path).Data; !bytes.Equal(data, f.Data) {
			out.Edits = append(out.Edits, s.Edit(f, "", data))
		}
	}
	return out
}

// Unwritten returns the finding for fixes that could not be written.
func Unwritten(err error) golden.Finding {
	return golden.Finding{Code: fixFailed.Name, Severity: fixFailed.Severity, Message: err.Error()}
}

// provable adds to kept as many of more as keep every decision, by halving. It
// returns the setup with them all made, or nil if it adds none.
func (b *subject) provable(before []*subject, kept, more []*repair) (*setup.Setup, []*repair) {
	if len(more) == 0 {
		return nil, kept
	}
	all := slices.Concat(kept, more)
	if edits, err := b.repaired(all); err == nil {
		if next := b.setup.Edited(edits...); slices.ContainsFunc(edits, setup.Edit.Changes) && slices.EqualFunc(before, surroundings(next), alike) {
			return next, all
		}
	}
	if len(more) == 1 {
		return nil, kept
	}
	first, kept := b.provable(before, kept, more[:len(more)/2])
	second, kept := b.provable(before, kept, more[len(more)/2:])
	if second == nil {
		return first, kept
	}
	return second, kept
}

// surroundings reads a setup as it is here and, for a project, as a teammate with no config of their own has it.
func surroundings(s *setup.Setup) []*subject {
	out := []*subject{read(s)}
	personal := slices.DeleteFunc(slices.Clone(s.Files), func(f *setup.File) bool { return f.Scope == setup.Project })
	if s.Form == setup.ProjectFolder && len(personal) > 0 {
		out = append(out, read(s.With(personal, nil)))
	}
	return out
}

func alike(before, after *subject) bool {
	return (before.session == nil) == (after.session == nil) && slices.EqualFunc(before.starts, after.starts, func(b, a *start) bool {
		return slices.EqualFunc(b.configs(), a.configs(), sameDecisions)
	})
}

func sameDecisions(b, a *model.Config) bool {
	if b.Version != a.Version || len(b.Opaque)+len(a.Opaque) > 0 || len(b.Errors) != len(a.Errors) || len(b.Ignored) != len(a.Ignored) {
		return false
	}
	if r := compare.Configs(b, a, compare.Options{Exact: true, Unmasked: true}); len(r.Differences)+len(r.Changes)+len(r.Undecided) > 0 {
		return false
	}
	// The comparison leaves out the tools that only OpenCode 1 has.
	for _, agent := range b.Agents {
		for _, action := range []string{"todowrite", "lsp", "doom_loop", "plan_exit"} {
			call := model.Call{Action: action, Resource: "*"}
			if compare.Decide(b, agent, call).Effect != compare.Decide(a, a.Agent(agent.ID), call).Effect {
				return false
			}
		}
	}
	return true
}
