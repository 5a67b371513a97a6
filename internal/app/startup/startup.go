// Package startup paces the garbage collector. A program imports it for that effect.
//
// The heap may grow by 32 MiB or by a quarter, whichever is more. Most runs then never collect, and
// a large one, whose heap is nearly all resources that it needs to the end, does not double it.
//
// It imports next to nothing, so Go initializes it before the libraries whose own
// initialization would otherwise set off a collection before main.
package startup

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	headroom = 32 << 20
	// The runtime's least goal is 4 MiB at 100 percent.
	mostPercent, leastPercent = 100 * headroom / (4 << 20), 25
)

func init() {
	if os.Getenv("GOGC") == "" {
		pace(mostPercent)
	}
}

// pace sets the growth until the next collection, after which it is called again.
func pace(percent uint64) {
	debug.SetGCPercent(int(min(max(percent, leastPercent), mostPercent)))
	runtime.AddCleanup(new([32]byte), func(struct{}) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		pace(100 * headroom / max(live[0].Value.Uint64(), 1))
	}, struct{}{})
}
