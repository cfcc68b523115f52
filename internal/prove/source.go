package prove

import (
	"cmp"

	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/opencode"
	"github.com/permshift/permshift/internal/setup"
)

// Source is the side that a setup is held to: OpenCode's rules before a change,
// or Pi's, as loaded for one start. P is the proof that it gives.
type Source[P any] interface {
	// Start returns where the program is started, and the OpenCode that reads the edited setup there.
	Start() (model.Place, model.Version)
	// Compare proves how after, which is what OpenCode makes of s, decides otherwise.
	Compare(s *setup.Setup, after *model.Config) P
}

// TryFrom applies the edits in memory and reads the result from their bytes. It
// returns the edited setup, and a proof for each source.
func TryFrom[P any](s *setup.Setup, edits []setup.Edit, sources ...Source[P]) (*setup.Setup, []P) {
	edited := s.Edited(edits...)
	proofs := make([]P, len(sources))
	for i, source := range sources {
		proofs[i] = tryOne(s, edited, source)
	}
	return edited, proofs
}

func tryOne[P any](s, edited *setup.Setup, source Source[P]) P {
	place, version := source.Start()
	return source.Compare(s, opencode.ReadAt(edited, place).Config(version))
}

// openCode is a config of OpenCode's as a Source.
type openCode struct {
	config  *model.Config
	options Options
}

func (o openCode) Start() (model.Place, model.Version) {
	return o.config.Place, cmp.Or(o.options.Version, model.V2)
}

func (o openCode) Compare(s *setup.Setup, after *model.Config) *Proof {
	return Compare(s, o.config, after, o.options.Options)
}
