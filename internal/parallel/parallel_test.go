package parallel_test

import (
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/permshift/permshift/internal/parallel"
)

func TestEachIndexIsCalledOnce(t *testing.T) {
	for _, n := range []int{0, 1, 2, 1000} {
		calls := make([]int, n)
		parallel.Each(n, func(i int) { calls[i]++ })
		if !slices.Equal(calls, slices.Repeat([]int{1}, n)) {
			t.Errorf("of %d indexes, the calls are %v", n, calls)
		}
	}
}

func TestAPanicReachesTheCaller(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	for culprit := range 2 {
		// Each call waits for the other, so one of the two is on a goroutine of its own.
		var started sync.WaitGroup
		started.Add(2)
		func() {
			defer func() {
				if got := recover(); got != culprit {
					t.Errorf("recovered %v, want %d", got, culprit)
				}
			}()
			parallel.Each(2, func(i int) {
				started.Done()
				started.Wait()
				if i == culprit {
					panic(i)
				}
			})
		}()
	}
}
