package bulk

import (
	"context"
	"fmt"
	"sync"

	"github.com/permshift/permshift/golden"
)

// Result is what became of one unit.
type Result struct {
	Report golden.Setup
	// Text is printed before the summary.
	Text string
	// Code is the exit code that the unit calls for, unless its report is an error.
	Code int
}

// ahead is how many results each worker may finish past one that is slow.
const ahead = 32

// Each calls work for every unit, and emit with each result in the units' order.
// A unit that cannot be listed, or whose work panics, gets a report that says so.
//
// Once ctx is done or emit fails no more units are begun, except those that
// share a file with one that was: a file must not change under a setup that is
// left as it is.
func (r *Run) Each(ctx context.Context, work func(*Unit) Result, emit func(Result) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	begun := map[*Unit]bool{}
	admit := func(u *Unit) bool {
		if ctx.Err() != nil && (u.sharer == nil || !begun[u.sharer.group()]) {
			return false
		}
		u.done = make(chan struct{})
		if u.sharer != nil {
			begun[u.sharer.group()] = true
		}
		return true
	}
	var err error
	inOrder(r.Units, r.jobs, admit, func(u *Unit) (result Result) {
		defer close(u.done)
		for outer := u.outer; outer != nil; outer = outer.outer {
			if outer.done != nil {
				<-outer.done
			}
		}
		if u.err != nil {
			return Result{Report: u.Failed(u.err)}
		}
		if err := recovering(func() { result = work(u) }); err != nil {
			result = Result{Report: u.Failed(err)}
			result.Report.Findings[0].Code = "bug"
		}
		return result
	}, func(_ *Unit, result Result) {
		if err == nil {
			if err = emit(result); err != nil {
				cancel()
			}
		}
	})
	return err
}

func recovering(do func()) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("permshift failed on this setup, which is a bug; please report it: %v", p)
		}
	}()
	do()
	return nil
}

// inOrder begins work on the units that admit lets through, in order and jobs
// at a time, and passes each result to collect in that order.
func inOrder[T any](units []*Unit, jobs int, admit func(*Unit) bool, work func(*Unit) T, collect func(*Unit, T)) {
	var (
		mu       sync.Mutex
		room     = sync.NewCond(&mu)
		next     int // the first unit that has not been offered to admit
		begun    int
		finished int
		waiting  = map[int]func(){}
		workers  sync.WaitGroup
	)
	// The workers take turns to collect, which spares each unit two hand-overs between threads.
	worker := func() {
		mu.Lock()
		defer mu.Unlock()
		for next < len(units) {
			if begun-finished >= ahead*jobs {
				room.Wait()
				continue
			}
			u, place := units[next], begun
			next++
			if !admit(u) {
				continue
			}
			begun++
			mu.Unlock()
			result := work(u)
			mu.Lock()
			waiting[place] = func() { collect(u, result) }
			for ; waiting[finished] != nil; finished++ {
				waiting[finished]()
				delete(waiting, finished)
			}
			room.Broadcast()
		}
	}
	jobs = min(jobs, len(units))
	for range jobs {
		workers.Go(worker)
	}
	workers.Wait()
}
