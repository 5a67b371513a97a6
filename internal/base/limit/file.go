package limit

import (
	"fmt"
	"os"
)

// Regular refuses a device or a pipe, which a read may wait on for ever. It is
// for a file that was found in a folder: one that the user names may be a pipe.
func Regular(name string) error {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s: not a regular file; remove it or give it another name", name)
	}
	return nil
}
