package tree

import "fmt"

// Limits on one file, far above real use.
const (
	MaxBytes = 8 << 20
	MaxDepth = 100
	// MaxValues keeps a parsed JSON file within about 150 MiB. A native rule is four values.
	MaxValues = 200_000
)

// Error says where a file cannot be read, why, and what to do about it.
type Error struct {
	Pos    Pos
	Cause  string
	Remedy string
	// Limit is set when the file may be valid, but is past a stated limit.
	Limit bool
}

func (e *Error) Error() string {
	return fmt.Sprintf("%d:%d: %s; %s", e.Pos.Line, e.Pos.Column, e.Cause, e.Remedy)
}
