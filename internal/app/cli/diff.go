package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/base/english"
	"github.com/fnpipe/fnpipe/internal/xr/xdiff"
)

// errDiffers ends diff with the exit code 1, and is not printed.
var errDiffers = errors.New("there are changes")

// failureCode is 2 for diff, whose 1 says that there are changes.
func failureCode(root *cobra.Command) int {
	if cmd, _, _ := root.Find(os.Args[1:]); cmd != nil && cmd.Name() == "diff" {
		return 2
	}
	return 1
}

var diffFormats = []string{"text", "json", "markdown"}

type diffFlags struct {
	request xdiff.Request
	planner plannerFlags
	output  string
}

func (a *app) diffCommand() *cobra.Command {
	var f diffFlags
	cmd := &cobra.Command{
		Use:   "diff PATH...",
		Short: "Show what a change to XRs, Compositions or XRDs would do to a cluster",
		Long: `Show what would be created, changed, deleted, orphaned or held if the XRs, claims,
Compositions and XRDs at the paths were applied to the cluster of the kubeconfig.
It finds every XR that they reach, and never writes. With --base it needs no cluster,
and compares the files with a git revision.

The exit code is 0 for no change, 1 for changes, and 2 for a failure.`,
		Example: `  fnpipe diff composition.yaml
  fnpipe diff xr.yaml --settle
  fnpipe diff apis/ examples/ --base origin/main -o markdown`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("base") && f.request.Base == "" {
				return errors.New("--base needs a git revision")
			}
			f.request.Paths = args
			return a.diff(cmd.Context(), &f)
		},
	}
	f.planner.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.request.Base, "base", "", "compare with the git revision `REF`, in place of a cluster")
	flags.BoolVar(&f.request.Settle, "settle", false, "repeat passes, with resources becoming ready, until nothing changes")
	flags.StringArrayVar(&f.request.Mocks, "mocks", nil, "with --settle or --base, take the status, delay or failure of chosen resources from `FILE`")
	flags.StringVarP(&f.request.Namespace, "namespace", "n", "", "look for XRs only in this `namespace`, and put there those that name none")
	flags.StringArrayVar(&f.request.CRDs, "crds", nil, "where there is no dry run, check composed resources against the CRDs at `PATH`")
	flags.StringVar(&f.request.Project, "project-file", "", "take functions from the project in `FILE` (default the one here or around the first PATH)")
	flags.StringArrayVar(&f.request.TemplateDirs, "template-dir", nil, "read go-templating's source FileSystem from a folder here: `[PATH=]DIR`")
	flags.DurationVar(&f.request.Timeout, "timeout", time.Minute, "how long the pipeline of one XR may take")
	registerMessageSize(cmd, &f.request.MaxMessageSize)
	flags.StringVarP(&f.output, "output", "o", "text", "print `text|json|markdown`")
	completeFlag(cmd, "output", diffFormats...)
	return cmd
}

func (a *app) diff(ctx context.Context, f *diffFlags) error {
	if !slices.Contains(diffFormats, f.output) {
		return fmt.Errorf("--output must be text, json or markdown, not %q", f.output)
	}
	request := f.request
	request.Cluster, request.Colour = f.planner.Runner.Cluster, f.output == "text" && console.WantsColour(a.stdout)
	if request.Project == "" {
		request.Project = frontend.FindProject(request.Paths[0])
	}
	a.console.Busy("planning")
	p, err := frontend.Diff(ctx, a.console, request, f.planner.Planners(a.console))
	if err != nil {
		return err
	}
	a.console.Idle()
	a.printDiffMessages(p)
	switch f.output {
	case "json":
		err = writeJSON(a.stdout, p)
	case "markdown":
		_, err = io.WriteString(a.stdout, p.Markdown())
	default:
		_, err = io.WriteString(a.stdout, p.Text())
	}
	if err = errors.Join(err, p.Err()); err == nil && p.Changes() {
		return errDiffers
	}
	return err
}

// printDiffMessages spells out each warning and error once, since a thousand XRs may share one.
func (a *app) printDiffMessages(p *xdiff.Plan) {
	say := func(printf func(string, ...any), of func(xdiff.Subject) []string) {
		var texts []string
		subjects := map[string][]string{}
		for _, s := range p.Subjects {
			for _, text := range of(s) {
				if subjects[text] = append(subjects[text], s.Name); len(subjects[text]) == 1 {
					texts = append(texts, text)
				}
			}
		}
		for _, text := range texts {
			who := subjects[text][0]
			if others := len(subjects[text]) - 1; others > 0 {
				who += " and " + english.Count(others, "other")
			}
			printf("%s: %s", who, text)
		}
	}
	for _, warning := range p.Warnings {
		a.console.Warnf("%s", warning)
	}
	say(a.console.Warnf, func(s xdiff.Subject) []string { return s.Warnings })
	say(a.console.Errorf, func(s xdiff.Subject) []string { return s.Errors })
}
