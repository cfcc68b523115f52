// Package seeded runs property tests on the same cases every time, so that the
// code alone decides whether they pass. RAPID_SEED=0 draws new cases.
package seeded

import (
	"flag"
	"os"
	"testing"

	"pgregory.net/rapid"
)

// This runs before the command line is parsed, and so sets only the default.
func init() {
	if os.Getenv("RAPID_SEED") == "" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			panic(err)
		}
	}
}

// Check is [rapid.Check] with the default seed.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	rapid.Check(t, property) //nolint:forbidigo // the one call that the others go through
}
