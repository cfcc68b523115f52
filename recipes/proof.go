package recipes

import (
	"slices"

	"github.com/permshift/permshift/internal/compare"
	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/prove"
	"github.com/permshift/permshift/internal/setup"
)

// tryEdits returns the edited setup, and the proofs of it against each config.
func tryEdits(s *setup.Setup, edits []setup.Edit, before []*model.Config, o compare.Options) (*setup.Setup, []*prove.Proof) {
	sources := make([]prove.Source[[]*prove.Proof], len(before))
	for i, c := range before {
		sources[i] = source{c, o}
	}
	edited, proofs := prove.TryFrom(s, edits, sources...)
	return edited, slices.Concat(proofs...)
}

// source is a config that the same version reads again after an edit.
type source struct {
	config  *model.Config
	options compare.Options
}

func (s source) Start() (model.Place, model.Version) { return s.config.Place, s.config.Version }

// Compare gives one proof, or two where policies and rules with many wildcards are
// too much to compare together. The stricter of the two decides a call, so if
// neither gets looser by itself, no call does.
func (s source) Compare(files *setup.Setup, after *model.Config) []*prove.Proof {
	if len(s.config.Policies)+len(after.Policies) == 0 {
		return []*prove.Proof{prove.Compare(files, s.config, after, s.options)}
	}
	brief := s.options
	brief.Budget = glob.DefaultBudget / 200
	if whole := prove.Compare(files, s.config, after, brief); len(whole.Undecided) == 0 {
		return []*prove.Proof{whole}
	}
	return []*prove.Proof{
		prove.Compare(files, rulesAlone(s.config), rulesAlone(after), s.options),
		prove.Compare(files, policiesAlone(s.config), policiesAlone(after), s.options),
	}
}

func rulesAlone(c *model.Config) *model.Config {
	alone := *c
	alone.Policies = nil
	return &alone
}

// policiesAlone leaves each agent only its first rule, which allows everything.
func policiesAlone(c *model.Config) *model.Config {
	alone := *c
	alone.Agents = nil
	for _, a := range c.Agents {
		free := *a
		free.Rules = a.Rules[:1]
		alone.Agents = append(alone.Agents, &free)
	}
	return &alone
}
