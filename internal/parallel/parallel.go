// Package parallel spreads the work on one setup over the cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls f for every index below n, on as many goroutines as there are cores, and waits for them all.
// A panic in f is passed on to the caller, so that a run over many setups can report it for the one.
func Each(n int, f func(i int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			f(i)
		}
	}
	var helpers sync.WaitGroup
	var failure atomic.Pointer[any]
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		helpers.Go(func() {
			defer func() {
				if p := recover(); p != nil {
					failure.Store(&p)
				}
			}()
			work()
		})
	}
	work()
	helpers.Wait()
	if p := failure.Load(); p != nil {
		panic(*p)
	}
}
