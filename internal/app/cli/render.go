package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/findings"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/render"
	"github.com/fnpipe/fnpipe/resource"
)

type renderFlags struct {
	planner plannerFlags
	batch   batchFlags
	outputFlags
	input                  string
	status, watch, noCache bool
}

func (a *app) renderCommand() *cobra.Command {
	var f renderFlags
	cmd := &cobra.Command{
		Use:   "render [DIR | DIR/...]...",
		Short: "Run the pipelines of a package and its subpackages",
		Long: `Run the pipelines of a package and its subpackages, and edit its files in place.

Only changed values are rewritten. If a step fails, no file of its package changes.`,
		Example: `  fnpipe render deploy/shop
  fnpipe render --diff
  fnpipe render deploy/... --check --since origin/main --report findings.sarif
  fnpipe render --for-apply | kubectl apply -f -
  helm template ./chart | fnpipe render overlay --input - --for-apply`,
		ValidArgsFunction: completeDirs,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.render(cmd.Context(), &f, args) },
	}
	f.planner.register(cmd)
	f.batch.register(cmd)
	f.register(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.status, "status", false, "record the outcome in the Kptfile's status, as kpt does")
	flags.StringVar(&f.input, "input", "", "add the resources of `FILE|-` to the package's, and print the result")
	flags.BoolVarP(&f.watch, "watch", "w", false, "show the diff or the error whenever a file is saved, and write nothing")
	flags.BoolVar(&f.noCache, "no-cache", false, "run every step, and neither use nor keep a cached result")
	exclusiveWith(cmd, "status", "output", "for-apply", "input")
	exclusiveWith(cmd, "input", "diff", "check")
	exclusiveWith(cmd, "watch", "output", "for-apply", "input", "check", "status", "since", "report", "results-dir")
	return cmd
}

// checkFor refuses what cannot be done, and lets --input and --watch imply their output.
func (f *renderFlags) checkFor(many bool) error {
	switch {
	case many && (f.toFolder() || f.output == outputWrapped):
		return fmt.Errorf("-o %s is for one package; for several, use --for-apply or -o %s", f.output, outputUnwrapped)
	case many && f.resultsDir != "":
		return errors.New("--results-dir is for one package; for several, use --report")
	case many && f.input != "":
		return errors.New("--input is for one package")
	case f.input != "" && f.toFolder():
		return fmt.Errorf("--input writes no file, so -o must be %s or %s", outputWrapped, outputUnwrapped)
	case f.input != "":
		f.output = cmp.Or(f.output, outputUnwrapped)
	case f.watch:
		f.diff = true
	}
	return f.prepare()
}

func (a *app) render(ctx context.Context, f *renderFlags, args []string) error {
	if err := f.checkFor(f.batch.many(args)); err != nil {
		return err
	}
	b := batch{command: "render", flags: &f.batch, options: &f.planner.Options, wholeOutput: f.output != ""}
	if f.watch {
		return a.watch(ctx, f, b, args)
	}
	b.work = func(ctx context.Context, p *packageRun) error { return p.render(ctx, f, nil) }
	return f.saveFailure(a.runBatch(ctx, b, args))
}

// render renders one package. watched, unless it is nil, learns what else the render depends on.
func (p *packageRun) render(ctx context.Context, f *renderFlags, watched *frontend.Watched) (err error) {
	var loaded *render.Package
	job := frontend.Render{
		Load: p.shared.LoadPackage, Notes: p.notes(), Live: p.live, Dir: p.dir, InPlace: f.inPlace(), Status: f.status,
		Planner: func(pkg *render.Package, s frontend.Subject) (*plan.Planner, error) {
			if loaded = pkg; watched != nil {
				watched.FollowFolders(s.Steps)
			}
			return p.shared.Planner(s)
		},
		Observer: func(choices []plan.Choice) render.Observer {
			if !f.noCache {
				p.shared.UseCache(choices)
			}
			if watched != nil {
				watched.Follow(choices)
			}
			printer := p.newStepPrinter(choices)
			printer.findings = p.findings
			return printer
		},
		Record: f.saveResults,
		Deliver: func(tree *resource.Tree, changes []resource.Change) error {
			p.judge(f.previewFlags, changes)
			return p.deliver(ctx, f.previewFlags, tree, changes)
		},
	}
	if f.output != "" {
		job.Emit = func(tree *resource.Tree, resources []*resource.Resource) error {
			if f.forApply {
				job.Warn(loaded.UnmarkedConfigs(resources))
			}
			return p.emit(ctx, &f.outputFlags, tree, resources)
		}
	}
	if f.input != "" {
		if job.Input, err = p.readInput(ctx, f.input); err != nil {
			return fmt.Errorf("--input: %w", err)
		}
	}
	return job.Run(ctx)
}

func (p *packageRun) judge(f previewFlags, changes []resource.Change) {
	switch {
	case len(changes) == 0:
	case !f.preview():
		p.verdict = changed
	case f.check:
		p.verdict = stale
		p.findings.Stale(findings.Error, changes)
	default:
		p.verdict = stale
		p.findings.Stale(findings.Warning, changes)
	}
}

func (a *app) readInput(ctx context.Context, name string) ([]*resource.Resource, error) {
	from := a.stdin
	if name == "-" {
		name = "stdin"
	} else {
		file, err := os.Open(name)
		if err != nil {
			return nil, resource.AtFile(name, err)
		}
		defer file.Close()
		from = file
	}
	stream, err := a.readStream(ctx, name, from)
	if err != nil {
		return nil, err
	}
	return stream.Resources, nil
}
