package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/object/format"
	"github.com/fnpipe/fnpipe/lifecycle"
	"github.com/fnpipe/fnpipe/project"
)

type deployFlags struct {
	project  projectFlags
	cluster  clusterFlags
	build    buildFlags
	remote   remoteFlags
	output   formatFlag
	building string
	deployer string
	timeout  time.Duration
	dryRun   bool
	push     bool

	envs                               []string
	domain, serviceAccount, pullSecret string
}

func (a *app) deployCommand() *cobra.Command {
	var f deployFlags
	cmd := &cobra.Command{
		Use:   "deploy",
		Short: "Build a function, and run it in a cluster",
		Long: `Build and push a function's image, run it in a cluster by its digest, and wait until it
is ready, or say why it is not. Deploying again with no change writes nothing.

An HTTP or CloudEvents function becomes a Knative Service where the cluster has Knative, and
otherwise a Deployment and a Service. A KRM or composition function becomes a FunctionConfig
for the runner. The settings that are given are saved to func.yaml.`,
		Example: `  fnpipe deploy --registry ghcr.io/team
  fnpipe deploy --namespace shop --deployer raw --env LEVEL=debug
  fnpipe deploy --remote --git-url https://github.com/team/hello --git-branch main
  fnpipe deploy --build=false --image ghcr.io/team/hello@sha256:DIGEST --dry-run`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.deploy(cmd.Context(), &f) },
	}
	f.project.register(cmd)
	f.cluster.register(cmd)
	f.cluster.registerRunner(cmd)
	f.build.register(cmd)
	f.build.push.register(cmd)
	f.remote.registerForDeploy(cmd)
	f.output.registerAsFunc(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.building, "build", "", "`auto|true|false`: build if anything has changed (the default), always, or not at all ($FUNC_BUILD)")
	flags.Lookup("build").NoOptDefVal = "true"
	flags.BoolVarP(&f.push, "push", "u", true, "push the image; --push=false is for a cluster that has its digest already ($FUNC_PUSH)")
	flags.StringVar(&f.deployer, "deployer", "", "deploy with `knative|raw`; the default follows the cluster ($FUNC_DEPLOYER)")
	flags.DurationVar(&f.timeout, "timeout", 0, "wait this long for the function (default 2m more than run.startTimeout)")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print the manifests, and build and change nothing")
	flags.StringArrayVarP(&f.envs, "env", "e", nil, "set a variable with `NAME=VALUE`, or remove one with NAME-")
	flags.StringVar(&f.domain, "domain", "", "the `domain`, of those that Knative has, for the function's URL")
	flags.StringVar(&f.serviceAccount, "service-account", "", "run as this `ServiceAccount`")
	flags.StringVar(&f.pullSecret, "image-pull-secret", "", "pull the image with this `Secret`")
	completeFlag(cmd, "deployer", "knative", "raw")
	completeFlag(cmd, "build", "auto", "true", "false")
	return cmd
}

func (a *app) deploy(ctx context.Context, f *deployFlags) error {
	p, err := f.project.open()
	if err != nil {
		return err
	}
	options, err := a.deployOptions(f, p)
	if err != nil {
		return err
	}
	if err := f.edit(p); err != nil {
		return err
	}
	if err := f.remote.editForDeploy(p); err != nil {
		return err
	}
	if f.dryRun {
		return a.printManifests(ctx, f.output, p, options)
	}
	if err := p.Save(); err != nil {
		return err
	}
	result, err := f.remote.deploy(ctx, p, options)
	a.console.Idle()
	if err != nil {
		return err
	}
	if result.Changed {
		a.console.Printf("%s is ready in the namespace %s (%s)", result.Name, result.Namespace, result.Deployer)
	} else {
		a.console.Printf("%s is ready in the namespace %s, and nothing has changed", result.Name, result.Namespace)
	}
	return f.output.print(a.stdout, result, [][]string{{cmp.Or(result.URL, result.Image)}})
}

func (a *app) deployOptions(f *deployFlags, p *project.Project) (options lifecycle.DeployOptions, err error) {
	options = lifecycle.DeployOptions{Place: f.cluster.place(), Timeout: f.timeout, Progress: a.console}
	if options.Deployer, err = frontend.Deployer(f.deployer, p); err != nil {
		return options, err
	}
	building, buildErr := parseBuild(cmp.Or(f.building, os.Getenv("FUNC_BUILD")))
	push, err := f.build.switchOrVariable("push", f.push, "FUNC_PUSH")
	if err = cmp.Or(buildErr, err); err != nil {
		return options, err
	}
	if building != nil {
		options.NoBuild, f.build.force = !*building, f.build.force || *building
	}
	// Asked to push and not to build, func pushes the last build.
	hasDigest := strings.Contains(cmp.Or(f.build.image, os.Getenv("FUNC_IMAGE"), p.Image), "@")
	reuse := options.NoBuild && f.push && f.build.changed("push") && !hasDigest
	options.NoBuild, options.NoPush = options.NoBuild && !reuse, push != nil && !*push
	options.NoBuild = options.NoBuild || hasDigest && options.NoPush && building == nil // as func deploys a digest
	pushing := !options.NoBuild && !options.NoPush && !f.dryRun
	switch {
	case f.timeout < 0:
		return options, errors.New("--timeout cannot be negative")
	case f.build.push.sign && !pushing:
		return options, errors.New("--sign is for an image that is built and pushed now, so not with --build=false, --push=false or --dry-run")
	case hasDigest:
		pushing = false // the library says what to do
	}
	options.Build, err = a.buildOptions(&f.build, p, pushing)
	options.Build.Reuse = reuse
	return options, err
}

// edit puts the flags that stand for fields of func.yaml in the project.
func (f *deployFlags) edit(p *project.Project) error {
	p.Domain = cmp.Or(f.domain, p.Domain)
	p.Deploy.ServiceAccountName = cmp.Or(f.serviceAccount, p.Deploy.ServiceAccountName)
	p.Deploy.ImagePullSecret = cmp.Or(f.pullSecret, p.Deploy.ImagePullSecret)
	for _, env := range f.envs {
		if name, value, ok := strings.Cut(env, "="); ok {
			p.SetEnv(funcyaml.Env{Name: name, Value: value})
		} else if name, ok := strings.CutSuffix(env, "-"); ok && name != "" {
			p.RemoveEnv(funcyaml.Env{Name: name})
		} else {
			return fmt.Errorf("--env must be NAME=VALUE or NAME-, not %q", env)
		}
	}
	return nil
}

func (a *app) printManifests(ctx context.Context, output formatFlag, p *project.Project, options lifecycle.DeployOptions) error {
	manifests, err := lifecycle.Manifests(ctx, p, options)
	if err != nil {
		return err
	}
	if !options.NoBuild {
		a.console.Printf("note: nothing was built, so the image has its tag here, where a deployment would have its digest")
	}
	if output.name == "json" {
		return writeJSON(a.stdout, map[string]any{"apiVersion": "v1", "kind": "List", "items": manifests})
	}
	documents := make([]string, len(manifests))
	for i, manifest := range manifests {
		text, err := format.Encode(manifest)
		if err != nil {
			return err
		}
		documents[i] = string(text)
	}
	_, err = fmt.Fprint(a.stdout, strings.Join(documents, "---\n"))
	return err
}
