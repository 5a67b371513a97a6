//go:build linux || darwin

package filetx

import (
	"io/fs"
	"os"
	"syscall"
)

// flush hands a file to the drive. On macOS, [os.File.Sync] would also empty the
// drive's cache for each file, which [batch.finish] does once for all.
func flush(f *os.File) error { return syscall.Fsync(int(f.Fd())) }

// copyOwner keeps at least the group, since only root may give a file away.
func copyOwner(f *os.File, like fs.FileInfo) (keptGroup bool) {
	stat := like.Sys().(*syscall.Stat_t)
	return f.Chown(int(stat.Uid), int(stat.Gid)) == nil || f.Chown(-1, int(stat.Gid)) == nil
}

func isOwn(info fs.FileInfo) bool { return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() }

func fileID(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }
