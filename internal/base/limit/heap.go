package limit

import (
	"fmt"
	"runtime"
	"runtime/metrics"
)

// MaxHeapGrowth is how much memory a script or a template may hold.
const MaxHeapGrowth = 1 << 30

// Heap watches the memory of an interpreter that does not count its own. The
// growth of the whole process's heap since the first check stands in for it.
type Heap struct {
	Limit uint64

	base, next uint64
}

// Check fails if the heap has outgrown the limit. Garbage does not count.
func (h *Heap) Check() error {
	switch size := heapBytes(); {
	case h.base == 0:
		h.base, h.next = size, size+h.Limit
		return nil
	case size <= h.next:
		return nil
	}
	runtime.GC()
	live := heapBytes()
	if live > h.base+h.Limit {
		return fmt.Errorf("passed the limit of %d MiB of memory", h.Limit>>20)
	}
	h.next = max(h.base+h.Limit, live+h.Limit/4) // not a collection at every check
	return nil
}

func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
