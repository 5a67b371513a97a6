package cli

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/app/selection"
	"github.com/fnpipe/fnpipe/internal/base/english"
)

type validateFlags struct {
	frontend.Validation
	batch batchFlags
}

func (a *app) validateCommand() *cobra.Command {
	var f validateFlags
	cmd := &cobra.Command{
		Use:   "validate [PATH | DIR/... | -]...",
		Short: "Check resources against Kubernetes' own schemas and against CRDs",
		Long: `Say why a cluster would refuse the resources of a file, a folder or standard input, with the line of each fault.

It runs no pipeline and needs no network. CRDs and XRDs among the resources count,
with their CEL rules. Kptfiles, kustomizations and local config are passed over.`,
		Example: `  fnpipe validate deploy
  fnpipe validate apps/... --crds vendor/crds --report findings.sarif
  fnpipe render deploy --for-apply | fnpipe validate - --crds-from-cluster`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.validate(cmd.Context(), &f, args) },
	}
	f.batch.register(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.CRDs, "crds", nil, "also take the CRDs and XRDs at `PATH`")
	flags.BoolVar(&f.FromCluster, "crds-from-cluster", false, "read the CRDs of the other kinds from the cluster of the kubeconfig")
	flags.BoolVar(&f.MissingSchemas, "ignore-missing-schemas", false, "let a kind that has no schema pass")
	flags.StringSliceVar(&f.SkipKinds, "skip-kinds", nil, "pass over these `KINDS`, such as Widget or example.org/v1/Widget")
	offline := flags.Bool("offline", false, "refuse to use the network, which only --crds-from-cluster does")
	registerKubeconfig(cmd, &f.Cluster.Kubeconfig, &f.Cluster.Context)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *offline && f.FromCluster {
			return errors.New("give --offline or --crds-from-cluster, not both")
		}
		return nil
	}
	return cmd
}

func (a *app) validate(ctx context.Context, f *validateFlags, args []string) error {
	if slices.Contains(args, "-") && f.batch.many(args) {
		return errors.New("standard input cannot be given with other paths or --since; name the CRDs with --crds")
	}
	// What --since leaves out may still have CRDs.
	var named []string
	for _, arg := range args {
		if path, _ := selection.CutPattern(arg); path != "-" {
			named = append(named, path)
		}
	}
	if len(args) == 0 {
		named = []string{"."}
	}
	var validator *frontend.Validator
	return a.runBatch(ctx, batch{
		command: "validate", flags: &f.batch, quiet: true,
		start: func() (err error) {
			validator, err = frontend.NewValidator(ctx, f.Validation, named)
			return err
		},
		work: func(ctx context.Context, p *packageRun) error { return p.validate(ctx, validator) },
	}, args)
}

func (p *packageRun) validate(ctx context.Context, validator *frontend.Validator) error {
	result, err := p.readAndValidate(ctx, validator)
	p.findings.Add(result.Findings)
	var text strings.Builder
	for _, found := range result.Findings {
		text.WriteString(console.Plain(found.String()) + "\n")
	}
	p.console.Idle()
	if _, writeErr := io.WriteString(p.stdout, text.String()); err != nil || writeErr != nil {
		return errors.Join(err, writeErr)
	}
	if p.folder == "" {
		p.console.Printf("%s checked", english.Count(result.Checked, "resource"))
	}
	return nil
}

func (p *packageRun) readAndValidate(ctx context.Context, validator *frontend.Validator) (frontend.Validated, error) {
	if p.dir != "-" {
		return validator.Path(ctx, p.notes(), p.dir)
	}
	stream, err := p.readStdin(ctx)
	if err != nil {
		return frontend.Validated{}, err
	}
	return validator.Resources(ctx, p.notes(), stream.Resources, func(name string) string { return name })
}
