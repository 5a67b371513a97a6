package cli

import "os"

// A script's fnpipe is this test program, which does not call sandbox.Init and so
// pulls nothing. This keeps it from the machine's own container engine too.
// The executors of images are tested in test/contract.
func init() {
	if os.Getenv("KRM_FN_RUNTIME") == "" {
		_ = os.Setenv("KRM_FN_RUNTIME", "none")
	}
}
