package report

// Marshal encodes v as indented JSON that is safe on a terminal and in a CI log.
func Marshal(v any) ([]byte, error) { return marshal(v, "") }
