package resource

import (
	"context"
	"fmt"
	"slices"

	"github.com/fnpipe/fnpipe/internal/base/filelock"
	"github.com/fnpipe/fnpipe/internal/base/filetx"
	"github.com/fnpipe/fnpipe/internal/base/paths"
)

// Claim is the sole right to write to a folder.
type Claim struct {
	// Release gives it up.
	Release func()
	// RolledBack counts the files that a run had changed before it was killed, and that are as before again.
	RolledBack int
}

// ClaimTree is for a caller that will read a tree and [Tree.Apply] changes to it. It waits
// until no other run is writing to the folder, or to one above or inside it, and calls
// waiting if one is. It then rolls back any write that was killed.
func ClaimTree(ctx context.Context, given string, waiting func()) (claim Claim, err error) {
	dir, _, err := locate(given)
	if err != nil {
		return claim, err
	}
	if claim.Release, err = filelock.Folder(ctx, dir, waiting); err != nil {
		return claim, err
	}
	above := paths.Upwards(dir)[1:]
	if i := slices.IndexFunc(above, filetx.Unfinished); i >= 0 {
		claim.Release()
		return claimAfter(ctx, above[i], given, waiting)
	}
	if claim.RolledBack, err = recoverWithin(given, dir); err != nil {
		claim.Release()
	}
	return claim, err
}

// claimAfter first rolls back the write of an enclosing folder, which takes that folder's lock.
func claimAfter(ctx context.Context, enclosing, given string, waiting func()) (Claim, error) {
	unlock, err := filelock.Folder(ctx, enclosing, waiting)
	if err != nil {
		return Claim{}, err
	}
	restored, err := filetx.Recover(enclosing)
	unlock()
	if err != nil {
		return Claim{}, err
	}
	claim, err := ClaimTree(ctx, given, waiting)
	claim.RolledBack += restored
	return claim, err
}

func recoverWithin(given, dir string) (restored int, err error) {
	if restored, err = filetx.Recover(dir); err != nil {
		return restored, err
	}
	_, listed, err := list(given)
	if err != nil {
		return restored, err
	}
	for _, inner := range listed.staged[len(paths.Upwards(dir)):] {
		count, err := filetx.Recover(inner)
		restored += count
		if err != nil {
			return restored, err
		}
	}
	return restored, nil
}

// checkFinished refuses to read a mixture of old and new files.
func checkFinished(dirs []string) error {
	if i := slices.IndexFunc(dirs, filetx.Unfinished); i >= 0 {
		return fmt.Errorf("%s: a write is under way or was killed, so only some files have changed; a run that writes there waits for it or rolls it back", dirs[i])
	}
	return nil
}
