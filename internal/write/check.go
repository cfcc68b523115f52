package write

import "github.com/permshift/permshift/internal/setup"

// Check returns the refusal that Apply would give as the files now stand, and writes nothing.
func Check(root string, allowed []string, changes []setup.Edit) error {
	p, err := locate(root, allowed, changes)
	if err == nil {
		_, err = p.entry()
	}
	return err
}
