package filelock

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestFoldersThatOverlapTakeTurns(t *testing.T) {
	top := t.TempDir()
	for _, dir := range []string{"a/deep/sub", "b"} {
		if err := os.MkdirAll(filepath.Join(top, dir), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	for _, tc := range []struct {
		first, second string
		waits         bool
	}{{"a", "a", true}, {"a", "a/deep/sub", true}, {"a/deep/sub", "a", true}, {"a", "b", false}} {
		unlock, err := Folder(t.Context(), filepath.Join(top, tc.first), func() { t.Error("the first caller waited") })
		if err != nil {
			t.Fatal(err)
		}
		waited := false
		unlockSecond, err := Folder(t.Context(), filepath.Join(top, tc.second), func() { waited = true; unlock() })
		if err != nil || waited != tc.waits {
			t.Fatalf("%s beside %s: waited %v, error %v", tc.second, tc.first, waited, err)
		}
		unlock()
		unlockSecond()
	}
}

func TestWaitEndsWithItsContext(t *testing.T) {
	name := filepath.Join(t.TempDir(), "lock")
	held, err := Try(name, Create, Shared)
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	ctx, giveUp := context.WithCancel(t.Context())
	if _, err := Wait(ctx, name, Create, Exclusive, giveUp); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
