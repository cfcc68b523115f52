package write

// Check returns the refusal that Apply would give as the files now stand, and writes nothing.
func Check(root string, allowed []string, changes []Change) error {
	p, err := locate(root, allowed, changes)
	if err == nil {
		_, err = p.entry()
	}
	return err
}
