// Package parallel spreads independent pieces of work over every core.
package parallel

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// extraCores counts the cores that calls of [Each] are using besides their callers' own.
var extraCores atomic.Int64

// Each calls work for 0 up to count. After a failure it starts no more, and it
// returns the error with the lowest index, so the outcome does not depend on timing.
// A panic in work is raised again in the caller's goroutine, where it can be recovered.
// It takes only the cores that other calls have left, so nested work starts no goroutine in vain.
func Each(count int, work func(i int) error) error {
	var (
		next     atomic.Int64
		workers  sync.WaitGroup
		mu       sync.Mutex
		first    error
		failedAt = count
	)
	drain := func() {
		for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
			if err := catching(work, i); err != nil {
				next.Store(int64(count))
				mu.Lock()
				if i < failedAt {
					first, failedAt = err, i
				}
				mu.Unlock()
			}
		}
	}
	for range min(runtime.GOMAXPROCS(0), count) - 1 {
		if extraCores.Add(1) >= int64(runtime.GOMAXPROCS(0)) {
			extraCores.Add(-1)
			break
		}
		workers.Go(func() {
			defer extraCores.Add(-1)
			drain()
		})
	}
	drain()
	extraCores.Add(-1) // the caller's is free while it waits
	workers.Wait()
	extraCores.Add(1)
	if fault, ok := errors.AsType[*panicError](first); ok {
		panic(fault)
	}
	return first
}

// panicError keeps the stack of the goroutine that panicked.
type panicError struct {
	value any
	stack []byte
}

func (e *panicError) Error() string { return fmt.Sprintf("%v\n%s", e.value, e.stack) }

func catching(work func(i int) error, i int) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &panicError{value, debug.Stack()}
		}
	}()
	return work(i)
}

// EachIfMany is [Each] for small pieces of work, a few of which are not worth a goroutine.
func EachIfMany(count int, work func(i int) error) error {
	const many, mostInBatch = 64, 64
	each := func(from, to int) error {
		for i := from; i < min(to, count); i++ {
			if err := work(i); err != nil {
				return err
			}
		}
		return nil
	}
	if count < many {
		return each(0, count)
	}
	// Neighbours share memory, so each core takes a run of them.
	batch := min(count/many, mostInBatch)
	return Each((count+batch-1)/batch, func(i int) error { return each(i*batch, (i+1)*batch) })
}

// Filter returns the items that pass a test, in order. It suits a test that mostly waits for memory.
func Filter[T any](items []T, passes func(T) bool) []T {
	passed, count := make([]bool, len(items)), 0
	_ = EachIfMany(len(items), func(i int) error {
		passed[i] = passes(items[i])
		return nil
	})
	for _, ok := range passed {
		if ok {
			count++
		}
	}
	kept := make([]T, 0, count)
	for i, ok := range passed {
		if ok {
			kept = append(kept, items[i])
		}
	}
	return kept
}
