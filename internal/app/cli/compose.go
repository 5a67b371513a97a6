package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/base/english"
	"github.com/fnpipe/fnpipe/internal/base/filetx"
	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
	"github.com/fnpipe/fnpipe/plan"
)

// composeFlags are those that only a Composition has a use for.
type composeFlags struct {
	sources xrender.Sources
	options xrender.Options
	extra   []string
	checkFlags
}

func (a *app) composeCommand() *cobra.Command {
	var (
		f       composeFlags
		planner plannerFlags
	)
	cmd := &cobra.Command{
		Use:   "compose XR COMPOSITION [FUNCTIONS]",
		Short: "Print what Crossplane would compose for composite resources",
		Long: `Print what Crossplane would compose for composite resources (XRs) or claims.

Output and flags are those of "crossplane render". Each argument is a file or a
folder, with any number of documents; XR may be "-" for standard input. Without
FUNCTIONS, a Crossplane or Upbound project gives the functions; outside one, each
functionRef is a function ID.`,
		Example: `  fnpipe compose xr.yaml composition.yaml functions.yaml
  fnpipe compose xrs/ apis/ --xrd apis/
  fnpipe compose xr.yaml composition.yaml -o live.yaml --diff --fail-on-delete
  fnpipe compose xr.yaml composition.yaml --crds crds/ --settle`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 2 || len(args) > 3 {
				return fmt.Errorf("compose takes XR COMPOSITION [FUNCTIONS], not %s", english.Count(len(args), "argument"))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return a.compose(cmd.Context(), &f, &planner, args) },
	}
	planner.register(cmd)
	f.registerInputs(cmd)
	f.registerOutputs(cmd)
	f.registerChecks(cmd)
	return cmd
}

func (f *composeFlags) registerInputs(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.sources.Definitions, "xrd", nil, "default and validate each XR by the XRDs at `PATH`")
	flags.StringArrayVarP(&f.sources.Observed, "observed-resources", "o", nil, "the composed resources that exist, at `PATH`; earlier output will do")
	flags.StringSliceVarP(&f.sources.Required, "required-resources", "e", nil, "the resources that functions may require, at `PATH`")
	flags.StringSliceVar(&f.extra, "extra-resources", nil, "the old name of --required-resources `PATH`")
	flags.StringVarP(&f.sources.Schemas, "required-schemas", "s", "", "the OpenAPI v3 documents that functions may require, as JSON in `DIR`")
	flags.StringArrayVar(&f.sources.Credentials, "function-credentials", nil, "the Secrets of the steps' credentials, at `PATH`")
	flags.StringArrayVar(&f.sources.ContextFiles, "context-files", nil, "put a YAML or JSON file in the context: `KEY=FILE`, or several with \";\" between")
	flags.StringArrayVar(&f.sources.ContextValues, "context-values", nil, "put a YAML or JSON value in the context: `KEY=VALUE`, or several with \";\" between")
	flags.StringArrayVarP(&f.sources.Annotations, "function-annotations", "a", nil, "annotate every function: `KEY=VALUE`")
	flags.StringVarP(&f.sources.Project, "project-file", "f", "", "take functions from the project in `FILE` (default, without FUNCTIONS, the crossplane-project.yaml or upbound.yaml here or around COMPOSITION)")
	flags.StringArrayVar(&f.sources.TemplateDirs, "template-dir", nil, "read go-templating's source FileSystem from a folder here: `[PATH=]DIR`")
	flags.DurationVar(&f.options.Timeout, "timeout", time.Minute, "how long the pipeline of one XR may take")
	flags.IntVar(&f.options.Concurrency, "max-concurrency", 0, "how many XRs to render at once (default the number of cores or at least 8, and four times that if they are quick)")
	registerMessageSize(cmd, &f.options.MaxMessageSize)
	for _, name := range []string{"crossplane-binary", "crossplane-image", "crossplane-version", "crossplane-docker-network", "cache-dir"} {
		flags.String(name, "", "")
		cobra.CheckErr(flags.MarkDeprecated(name, "and has no effect: fnpipe does not run Crossplane"))
	}
}

func (f *composeFlags) registerOutputs(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVarP(&f.options.Results, "include-function-results", "r", false, "print results, as documents of kind Result")
	flags.BoolVarP(&f.options.FullXR, "include-full-xr", "x", false, "print the XR's own spec and metadata")
	flags.BoolVarP(&f.options.Context, "include-context", "c", false, "print the last step's context, as a document of kind Context")
	flags.BoolVar(&f.options.ConnectionSecret, "include-connection-secret", false, "print the XR's connection Secret")
	flags.BoolVar(&f.options.Diff, "diff", false, "print only how the desired resources differ from the observed ones")
	flags.BoolVar(&f.options.ShowSecrets, "show-secrets", false, "show the values of Secrets in a diff and in the context")
	flags.StringVar(&f.options.TraceDir, "trace", "", "write each step's request and response, and each template's text, to `DIR`, with secrets masked")
}

func (a *app) compose(ctx context.Context, f *composeFlags, planning *plannerFlags, args []string) error {
	if err := f.prepareChecks(ctx, planning.Runner.Cluster); err != nil {
		return err
	}
	f.options.Colour = console.WantsColour(a.stdout)
	report := &composeReport{app: a, warned: map[string]int{}, refused: map[xrender.Refusal]int{}, failedAs: map[string]string{}}
	newPlanner := func(s frontend.Subject) (*plan.Planner, error) {
		a.console.Busy("composing")
		return planning.Planner(a.console, s)
	}
	if err := frontend.Compose(ctx, a.console, f.sourcesOf(args, a.stdin), f.options, newPlanner, report.add); err != nil {
		return err
	}
	err := report.finish(f.gates)
	if f.graph != "" {
		err = errors.Join(err, filetx.WriteFile(f.graph, []byte(report.graph.String())))
	}
	return err
}

// messageSize is a flag's number of bytes.
type messageSize int

func registerMessageSize(cmd *cobra.Command, size *int) {
	*size = xfnrpc.DefaultMaxMessage
	cmd.Flags().Var((*messageSize)(size), "max-message-size", "the largest gRPC message, such as 128Mi")
}

func (*messageSize) Type() string     { return "SIZE" }
func (s *messageSize) String() string { return function.FormatMemory(int64(*s)) }

// Set takes a small bare number for MiB, as the flag of Crossplane's functions does.
func (s *messageSize) Set(text string) error {
	if number, err := strconv.Atoi(text); err == nil && number <= math.MaxInt32>>20 {
		text += "Mi"
	}
	limits, err := function.ParseLimits(strings.TrimSuffix(text, "B"), "", "")
	if err != nil || limits.Memory == 0 || limits.Memory > math.MaxInt32 {
		return errors.New("want a size from 1Mi to 2047Mi")
	}
	*s = messageSize(limits.Memory)
	return nil
}
