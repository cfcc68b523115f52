package bulk

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

// ahead is how many results each worker may finish past one that is slow.
const ahead = 32

// ErrInterrupted ends a run that covers only some of its units.
var ErrInterrupted = errors.New("interrupted")

// Map calls work for every unit, and emit with each result in the units' order.
// A unit that cannot be listed, or whose work panics, gets an error that says so.
//
// Once ctx is done or emit fails no more units are begun, and a run that writes
// nothing does not wait for those in hand. A run that writes still does the units
// that share a file with one that was begun: a file must not change under a setup
// that is left as it is.
func Map[T any](ctx context.Context, r *Run, work func(*Unit) (T, error), emit func(*Unit, T, error) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer r.Progress.Close()
	r.Progress.SetTotal(len(r.Units))

	begun := map[*Unit]bool{}
	admit := func(u *Unit) bool {
		sharesWrites := r.Writes && u.sharer != nil
		if ctx.Err() != nil && (!sharesWrites || !begun[u.sharer.group()]) {
			return false
		}
		u.done = make(chan struct{})
		if sharesWrites {
			begun[u.sharer.group()] = true
		}
		return true
	}
	type outcome struct {
		result T
		err    error
	}
	do := func(u *Unit) (o outcome) {
		defer close(u.done)
		u.waitForOuter()
		switch {
		case u.err != nil:
			o.err = u.err
		case r.Writes:
			o.result, o.err = recovering(func() (T, error) { return work(u) })
		default:
			o.result, o.err = interruptible(ctx, func() (T, error) { return work(u) })
		}
		return o
	}
	var err error
	done := 0
	inOrder(r.Units, r.Jobs, admit, do, func(u *Unit, o outcome) {
		if err != nil || errors.Is(o.err, ErrInterrupted) {
			return
		}
		done++
		if err = emit(u, o.result, o.err); err != nil {
			cancel()
		}
		r.Progress.Step()
	})
	switch {
	case done == len(r.Units):
		return err
	case err != nil:
		return fmt.Errorf("%w\n%w before all %d setups were done", err, ErrInterrupted, len(r.Units))
	}
	return fmt.Errorf("%w after %d of %d setups", ErrInterrupted, done, len(r.Units))
}

func (u *Unit) waitForOuter() {
	for outer := u.outer; outer != nil; outer = outer.outer {
		if outer.done != nil {
			<-outer.done
		}
	}
}

// interruptible is recovering for work that changes nothing. Once ctx is done it
// returns ErrInterrupted, and leaves the work to end by itself.
func interruptible[T any](ctx context.Context, do func() (T, error)) (T, error) {
	var result, none T
	var err error
	if ctx.Err() != nil {
		return none, ErrInterrupted
	}
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		result, err = recovering(do)
	}()
	select {
	case <-finished:
		return result, err
	case <-ctx.Done():
		return none, ErrInterrupted
	}
}

// errBug marks a panic in the work on one unit.
var errBug = errors.New("permshift failed on this setup, which is a bug; please report it")

func recovering[T any](do func() (T, error)) (result T, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%w: %v", errBug, p)
		}
	}()
	return do()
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
