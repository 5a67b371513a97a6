//go:build !unix

package imagecache

import (
	"errors"
	"os"
)

// tryLock fails, since no sandbox runs here and so nothing is ever cached.
func tryLock(*os.File, bool) error { return errors.ErrUnsupported }
