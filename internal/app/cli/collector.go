package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// tuneCollector puts off the first collection until the heap is 32 MiB, which
// most runs never reach, and then restores the usual pace.
func tuneCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const firstPercent = 800 // of the runtime's least goal, 4 MiB
	usual := debug.SetGCPercent(firstPercent)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
