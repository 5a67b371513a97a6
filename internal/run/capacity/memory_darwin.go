package capacity

import "golang.org/x/sys/unix"

func physicalMemory() int64 {
	bytes, _ := unix.SysctlUint64("hw.memsize")
	return int64(bytes)
}
