package filetx

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/pkg/xattr"
)

func TestFullDiskChangesNothing(t *testing.T) {
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=64k"); err != nil {
		if os.Getenv("CI") != "" && os.Geteuid() == 0 {
			t.Fatal(err)
		}
		t.Skipf("cannot mount a small file system: %v", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
	writes := prepare(t, dir)
	writes[3].Data = make([]byte, 1<<20)
	if err := Commit(t.Context(), dir, writes); !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "no file was changed") {
		t.Errorf("got %v", err)
	}
	expect(t, dir, before)
}

func TestCommitKeepsAttributes(t *testing.T) {
	dir := t.TempDir()
	writes := prepare(t, dir)
	old := filepath.Join(dir, "a")
	if err := xattr.Set(old, "user.team", []byte("shop")); err != nil {
		t.Skipf("this file system has no extended attributes: %v", err)
	}
	group := os.Getegid()
	if os.Geteuid() == 0 {
		group = 4321
	}
	if err := errors.Join(os.Chown(old, -1, group), os.Chmod(old, 0o640)); err != nil {
		t.Fatal(err)
	}
	writes[2].Like = old
	if err := Commit(t.Context(), dir, writes); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{old, filepath.Join(dir, "sub/d")} {
		info, _ := os.Stat(name)
		team, err := xattr.Get(name, "user.team")
		if gid := info.Sys().(*syscall.Stat_t).Gid; info.Mode() != 0o640 || int(gid) != group || string(team) != "shop" {
			t.Errorf("%s has mode %v, group %d and attribute %q (%v)", name, info.Mode(), gid, team, err)
		}
	}
}
