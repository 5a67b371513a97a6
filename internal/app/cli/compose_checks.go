package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
)

// checkFlags say what compose holds its result to.
type checkFlags struct {
	gates       xrender.Gates
	validate    string
	fromCluster bool
	graph       string
}

func (f *composeFlags) registerChecks(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.validate, "validate", "strict", "what comes of something that a cluster would refuse: `MODE` strict fails, warn warns, and ignore does not look")
	flags.Lookup("validate").NoOptDefVal = "strict"
	flags.StringArrayVar(&f.sources.CRDs, "crds", nil, "check composed resources against the CRDs at `PATH`")
	flags.StringArrayVar(&f.sources.Providers, "provider", nil, "take CRDs from a provider's `IMAGE`, or from those that a crossplane.yaml or a file of Providers names")
	flags.BoolVar(&f.fromCluster, "crds-from-cluster", false, "read the CRDs of the other kinds from the cluster of the kubeconfig")
	flags.BoolVar(&f.options.Settle, "settle", false, "repeat passes, with resources becoming ready, until nothing changes, and print the end state")
	flags.StringArrayVar(&f.sources.Mocks, "mocks", nil, "with --settle, take the status, delay or failure of chosen resources from `FILE`")
	flags.StringVar(&f.graph, "graph", "", "with --settle, draw the passes in Mermaid in `FILE`")
	flags.BoolVar(&f.gates.FailOnDelete, "fail-on-delete", false, "fail if a resource would be deleted or orphaned, or if that cannot be told")
	flags.BoolVar(&f.gates.FailOnWarning, "fail-on-warning", false, "fail if there is any warning")
}

// prepareChecks completes the sources and the options.
func (f *composeFlags) prepareChecks(ctx context.Context, cluster kube.Options) (err error) {
	if f.options.Validation, err = xrender.ParseValidation(f.validate); err != nil {
		return fmt.Errorf("--validate: %w", err)
	}
	f.options.ProbeDeletions = f.gates.FailOnDelete
	switch {
	case !f.options.Settle && (len(f.sources.Mocks) > 0 || f.graph != ""):
		return errors.New("--mocks and --graph need --settle")
	case f.gates.FailOnDelete && len(f.sources.Observed) == 0 && !f.options.Settle:
		return errors.New("--fail-on-delete needs to know what exists; give --observed-resources, or --settle")
	case f.fromCluster:
		f.sources.FetchCRD, err = frontend.ClusterCRDs(ctx, cluster)
	}
	return err
}
