package setup

import (
	"os"
	"path/filepath"

	"github.com/permshift/permshift/internal/model"
)

// Started returns the place of a real start in the setup's start folder. Place
// itself takes every project for a repository and knows nothing of the disk,
// so that a verdict holds on other machines.
func (s *Setup) Started() model.Place {
	p := s.Place
	if s.Form == ProjectFolder && !exists(filepath.Join(s.Disk, ".git")) {
		p.Root, p.NoGit = p.Dir, true
	}
	p.IsDir = func(path string) bool {
		info, err := os.Stat(native(path))
		return err == nil && info.IsDir()
	}
	return p
}
