// Package stopwatch sums the time that calls take, for a caller far above them.
package stopwatch

import (
	"context"
	"sync/atomic"
	"time"
)

// Watch is safe for concurrent use. Calls that overlap each count in full.
type Watch struct{ total atomic.Int64 }

type key struct{}

// With returns a context in which [Start] runs the watch.
func With(ctx context.Context, w *Watch) context.Context { return context.WithValue(ctx, key{}, w) }

// Start runs the context's watch, if it has one.
func Start(ctx context.Context) (stop func()) {
	w, ok := ctx.Value(key{}).(*Watch)
	if !ok {
		return func() {}
	}
	start := time.Now()
	return func() { w.total.Add(int64(time.Since(start))) }
}

// Total returns the time so far.
func (w *Watch) Total() time.Duration { return time.Duration(w.total.Load()) }
