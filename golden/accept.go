package golden

// AcceptEntry is one entry of a file of accepted differences.
type AcceptEntry struct {
	// Text is the entry as one line of YAML, from { to }.
	Text string `json:"text"`
	// Direction is that of the differences which a proposed entry would accept.
	Direction Verdict `json:"direction,omitempty"`
	// File, Line and Reason are set for an entry that stands in a file.
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Reason string `json:"reason,omitempty"`
}
