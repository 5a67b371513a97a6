// Package filelock makes processes take turns. The system lets go of a lock when its process dies.
package filelock

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// ErrHeld is the error for a lock that another holder keeps from being taken.
var ErrHeld = errors.New("in use")

// Mode says whether others may hold a lock at the same time.
type Mode bool

// The two ways to hold a lock.
const (
	Shared    Mode = false
	Exclusive Mode = true
)

// Create is the flag for a file that exists only to be locked.
const Create = os.O_RDWR | os.O_CREATE

// Try opens a file with the flag and locks it, without waiting.
func Try(name string, flag int, mode Mode) (io.Closer, error) {
	lock := flock.New(name, flock.SetFlag(flag), flock.SetPermissions(0o666))
	try := lock.TryRLock
	if mode == Exclusive {
		try = lock.TryLock
	}
	locked, err := try()
	if err != nil {
		return nil, err
	}
	if locked && isStillThere(lock) {
		return lock, nil
	}
	return nil, errors.Join(ErrHeld, lock.Close())
}

// isStillThere reports whether the locked file has its name. Its last holder may
// have removed it, and a lock on that guards nothing.
func isStillThere(lock *flock.Flock) bool {
	opened, _ := lock.Stat()
	current, _ := os.Stat(lock.Path())
	return os.SameFile(opened, current)
}

// Wait is [Try] until the lock is free. It calls waiting, which may be nil, once if it is not.
func Wait(ctx context.Context, name string, flag int, mode Mode, waiting func()) (io.Closer, error) {
	const interval = 20 * time.Millisecond
	for {
		held, err := Try(name, flag, mode)
		if !errors.Is(err, ErrHeld) {
			return held, err
		}
		if waiting != nil {
			waiting()
			waiting = nil
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(interval):
		}
	}
}
