package filetx

import (
	"context"
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"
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

func TestLockExcludes(t *testing.T) {
	dir := t.TempDir()
	unlock, err := Lock(t.Context(), dir, func() { t.Error("the first caller waited") })
	if err != nil {
		t.Fatal(err)
	}
	ctx, giveUp := context.WithCancel(t.Context())
	if _, err := Lock(ctx, dir, giveUp); !errors.Is(err, context.Canceled) {
		t.Errorf("a second caller got %v", err)
	}
	second, err := Lock(t.Context(), dir, unlock)
	if err != nil {
		t.Fatal(err)
	}
	second()
}
