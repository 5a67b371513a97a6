//go:build !linux && !darwin

package capacity

// physicalMemory is not known here, so a step's need for memory is not checked.
func physicalMemory() int64 { return 0 }
