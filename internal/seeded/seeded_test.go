package seeded

import (
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestTwoRunsDrawTheSameCases(t *testing.T) {
	if os.Getenv("RAPID_SEED") == "0" {
		t.Skip("new cases were asked for")
	}
	var runs [2][]int
	for i := range runs {
		Check(t, func(t *rapid.T) { runs[i] = append(runs[i], rapid.Int().Draw(t, "n")) })
	}
	if !slices.Equal(runs[0], runs[1]) {
		t.Errorf("first %v\nthen %v", runs[0], runs[1])
	}
}
