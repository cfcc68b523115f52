package main

import (
	"os"
	"runtime/debug"
)

// A setup's work is nearly all garbage, so at Go's default pace the collector
// would take a quarter of the time. The limit brings it back for huge files.
func init() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(400)
		debug.SetMemoryLimit(160 << 20)
	}
}
