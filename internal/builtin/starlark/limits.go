package starlark

import (
	"fmt"
	"runtime/metrics"
	"time"

	"go.starlark.net/starlark"
)

const (
	maxSteps      = 200_000_000
	maxHeapGrowth = 2 << 30
	maxLogBytes   = 1 << 20

	// A script can build a value that contains itself, or that repeats one part
	// until it fills memory when written out.
	maxDepth  = 500
	maxValues = 10_000_000

	heapSampleInterval = 20 * time.Millisecond
)

// limits are those of one run. The interpreter does not count its memory, so the
// growth of the whole heap stands in for it.
type limits struct{ steps, heapGrowth uint64 }

func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// boundedRange replaces range, since making a list of a huge one is a single
// step that asks for more memory than there is, which ends the process.
func boundedRange(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	value, err := starlark.Universe["range"].(*starlark.Builtin).CallInternal(thread, args, kwargs)
	if err == nil && starlark.Len(value) > maxValues {
		return nil, fmt.Errorf("the range is longer than the limit of %d", maxValues)
	}
	return value, err
}
