package cli

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/trust"
	"github.com/fnpipe/fnpipe/internal/xdg"
)

// trustFlag holds the file of --trust-policy.
type trustFlag string

func (f *trustFlag) register(cmd *cobra.Command) {
	cmd.Flags().StringVar((*string)(f), "trust-policy", "", "read the accepted signers from this `file` (default trust.yaml in the user's config folder)")
}

// load returns the trust policy, or nil if the user has none. One that is there but cannot be read is an error.
func (f *trustFlag) load(offline bool) (*trust.Policy, error) {
	file := string(*f)
	if file == "" {
		dir := xdg.ConfigDir()
		file = filepath.Join(dir, v1alpha1.TrustPolicyFileName)
		if _, err := os.Lstat(file); dir == "" || isAbsent(err) {
			return nil, nil
		}
	}
	policy, err := trust.Load(file)
	if err == nil {
		policy.Offline = offline
	}
	return policy, err
}
