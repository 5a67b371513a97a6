// Package startup paces the garbage collector. A program imports it for that effect.
//
// The heap may grow by 36 MiB or by a quarter, whichever is more. Most runs then never collect, and
// a large one, whose heap is nearly all resources that it needs to the end, does not double it.
// While collections free next to nothing, as when a large package is read, it may grow by 64 MiB.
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
	leastHeadroom = 36 << 20
	// keepingHeadroom is what a run may waste when it turns from keeping its memory to making garbage.
	keepingHeadroom = 64 << 20
	// leastHeap is the runtime's first goal at 100 percent, which it scales like any other.
	leastHeap = 4 << 20
)

func init() {
	if os.Getenv("GOGC") == "" {
		pace(heap{}, heap{})
	}
}

// heap is the state that a collection left, in bytes.
type heap struct{ live, allocated uint64 }

// pace sets the growth until the next collection, after which it is called again.
func pace(before, now heap) {
	debug.SetGCPercent(int(100 * headroom(before, now) / max(now.live, leastHeap)))
	// A finalizer runs once its object is swept, and the smallest go first. A cleanup would wait for the whole heap.
	runtime.SetFinalizer(new(*byte), func(**byte) {
		samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
		metrics.Read(samples)
		pace(now, heap{samples[0].Value.Uint64(), samples[1].Value.Uint64()})
	})
}

func headroom(before, now heap) uint64 {
	usual := max(leastHeadroom, now.live/4)
	if keptMost := now.live > before.live+(now.allocated-before.allocated)*3/4; keptMost {
		return max(usual, keepingHeadroom)
	}
	return usual
}
