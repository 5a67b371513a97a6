// Package startup puts off the first garbage collection until the heap is 32 MiB,
// which most runs never reach. A program imports it for that effect.
//
// It imports next to nothing, so Go initializes it before the libraries whose own
// initialization would otherwise set off a collection before main.
package startup

import (
	"os"
	"runtime"
	"runtime/debug"
)

func init() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const firstPercent = 800 // of the runtime's least goal, 4 MiB
	usual := debug.SetGCPercent(firstPercent)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
