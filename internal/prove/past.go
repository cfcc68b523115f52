package prove

import "github.com/permshift/permshift/golden"

// Past is what OpenCode has done on this machine.
type Past interface {
	// Starts returns the real folders of a project in which OpenCode was started.
	Starts(root string) []string
	// Replay puts the calls that were made at a proof's start to both of its sides, and
	// adds the result to the report. A looser call that the proof lacks is added to the proof.
	Replay(p *Proof, report *golden.Setup)
}

// Visited returns the value for [setup.Loader.Visited]. past may be nil.
func Visited(past Past) func(root string) []string {
	if past == nil {
		return nil
	}
	return past.Starts
}
