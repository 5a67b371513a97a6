package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/run/krmtext"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/render"
	"github.com/fnpipe/fnpipe/resource"
)

func (a *app) evalCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:   "eval [DIR | -] [flags] [-- [KIND] KEY=VALUE...]",
		Short: "Run one function on a folder or on standard input",
		Long: `Run one function on every resource below a folder, and edit the files in place.

With "-" it reads a ResourceList and prints one, so it is a KRM function itself.`,
		Example: `  fnpipe eval -f set-namespace@~0.4 -- namespace=staging
  fnpipe eval deploy -i set-labels:v0.2 --match-kind Deployment --save -- team=shop
  fnpipe eval deploy -f ./audit --allow-exec --diff -- owner=payments
  fnpipe source deploy | fnpipe eval - -f starlark --fn-config check.yaml | fnpipe sink out`,
		ValidArgsFunction: completeDirs,
		RunE: func(cmd *cobra.Command, args []string) error {
			var arguments []string
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, arguments = args[:dash], args[dash:]
			}
			if len(args) > 1 {
				return fmt.Errorf("unexpected argument %q; the function's arguments go after \"--\"", args[1])
			}
			if cmd.Flags().Changed("include-meta-resources") {
				return errors.New("--include-meta-resources is not needed: Kptfiles and configs are always included")
			}
			return a.eval(cmd.Context(), &f, dirArgument(args), arguments)
		},
	}
	f.register(cmd)
	return cmd
}

func (a *app) eval(ctx context.Context, f *evalFlags, dir string, arguments []string) error {
	step, err := f.step(arguments)
	if err == nil {
		err = f.prepare()
	}
	if err != nil {
		return err
	}
	// The user has named the program, which a package cannot do on their behalf.
	f.planner.AllowExec = f.planner.AllowExec || f.spec.Exec != ""
	if dir == "-" {
		return f.saveFailure(a.evalStream(ctx, f, step, len(arguments) > 0 || f.configFile != ""))
	}
	if f.inPlace() || f.save && !f.preview() {
		release, err := frontend.Claim(ctx, a.console, dir)
		if err != nil {
			return f.saveFailure(err)
		}
		defer release()
	}
	return f.saveFailure(a.evalTree(ctx, f, step, dir))
}

// runStep plans and runs eval's step. The report has the error too if the function ran.
func (a *app) runStep(ctx context.Context, f *evalFlags, s frontend.Subject, step render.Step, resources []*resource.Resource) ([]*resource.Resource, render.Report, error) {
	resources, report, err := frontend.Eval(ctx, a.notes(), f.planner.Planners(a.console), s, step, resources, func(choices []plan.Choice) render.Observer {
		if given := f.planner.Container; !choices[0].Offer.SetsEnv && len(given.Env)+len(given.Mounts) > 0 {
			a.console.Warnf("--env and --mount do not reach the %s executor; to run the image, add --executor sandbox,container", choices[0].Executor)
		}
		return a.newStepPrinter(choices)
	})
	if err != nil {
		return nil, report, errors.Join(err, f.saveResults(nil, err))
	}
	return resources, report, errors.Join(report.Failure(), f.saveResults([]render.Report{report}, report.Err))
}

func (a *app) evalTree(ctx context.Context, f *evalFlags, step render.Step, dir string) error {
	a.console.Busy("reading " + dir)
	tree, err := resource.ReadTree(ctx, dir)
	if err != nil {
		return err
	}
	a.notes().Tree(tree)
	s, err := frontend.TreeSubject(tree, []plan.Step{step.Step})
	if err != nil {
		return err
	}
	var input, withheld []*resource.Resource
	configName := f.configIn(tree)
	for _, r := range tree.Resources {
		if r.File() == configName {
			withheld = append(withheld, r)
		} else {
			input = append(input, r)
		}
	}
	var kptfile *resource.Resource
	if f.save {
		if kptfile, err = f.kptfileToSaveIn(tree, withheld); err != nil {
			return fmt.Errorf("--save: %w", err)
		}
	}

	output, report, err := a.runStep(ctx, f, s, step, input)
	if err != nil {
		return err
	}
	if f.save && (render.IsManagedByKpt(kptfile) || frontend.ManagedAbove(tree.Dir) != "") {
		if step, err = a.stepForKpt(ctx, &f.planner, step, report.Choice); err != nil {
			return fmt.Errorf("--save: kpt reads this package, since it has an upstream or an inventory: %w", err)
		}
	}
	output = append(output, withheld...)
	changesFor := tree.Changes
	if f.output != "" {
		if err := a.emit(ctx, &f.outputFlags, tree, output); err != nil || !f.save {
			return err
		}
		output, changesFor = nil, tree.ChangesWithin
	}
	if f.save {
		step.Spec.ConfigPath, step.Validator = configName, f.stepType == "validator"
		if step.Spec.Function, err = savedFunction(step, tree); err != nil {
			return fmt.Errorf("--save: %w", err)
		}
		if output, err = a.saveStep(step, f.planner.Prefix(), kptfile, output); err != nil {
			return err
		}
	}
	changes, err := changesFor(output)
	if err != nil {
		return err
	}
	return a.deliver(ctx, f.previewFlags, tree, changes)
}

func (a *app) evalStream(ctx context.Context, f *evalFlags, step render.Step, hasConfig bool) error {
	if f.save || f.preview() {
		return errors.New("--save, --diff and --check need a folder, not standard input")
	}
	stream, err := a.readStdin(ctx)
	if err != nil {
		return err
	}
	if stream.Config != nil && !hasConfig {
		step.Config = stream.Config
	}
	output, report, err := a.runStep(ctx, f, frontend.Subject{Steps: []plan.Step{step.Step}}, step, stream.Resources)
	if f.output != "" && f.output != outputWrapped {
		if err != nil {
			return err
		}
		resource.Settle(output)
		return a.emit(ctx, &f.outputFlags, nil, output)
	}
	if err != nil && len(report.Results) == 0 {
		return err
	}

	if f.forApply {
		output = resource.ForApply(output)
	}
	reply, encodeErr := krmtext.Reply(output, report.Results, err != nil)
	a.console.Idle()
	_, writeErr := a.stdout.Write(reply)
	return errors.Join(err, encodeErr, writeErr)
}
