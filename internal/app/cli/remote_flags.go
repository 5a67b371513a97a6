package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/internal/delivery/tekton"
	"github.com/fnpipe/fnpipe/lifecycle"
	"github.com/fnpipe/fnpipe/project"
)

// remoteFlags say how a cluster builds a function.
type remoteFlags struct {
	on                      bool
	url, branch, dir        string
	account, registrySecret string
	stepImages              []string
	changed                 func(flag string) bool
}

func (f *remoteFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&f.url, "git-url", "g", "", "have the cluster build the repository at this `URL[#BRANCH]` ($FUNC_GIT_URL)")
	flags.StringVarP(&f.branch, "git-branch", "t", "", "that repository's `branch`, tag or commit ($FUNC_GIT_BRANCH)")
	flags.StringVarP(&f.dir, "git-dir", "d", "", "the function's `folder` in that repository ($FUNC_GIT_DIR)")
	flags.StringVar(&f.account, "build-service-account", "", "have the cluster build and deploy as this `ServiceAccount` (default "+tekton.DefaultServiceAccount+")")
	flags.StringVar(&f.registrySecret, "registry-secret", "", "have the cluster push with this `Secret`, not with a copy of your credentials")
	flags.StringSliceVar(&f.stepImages, "step-image", nil, "replace a step's image: `NAME=IMAGE`, for "+strings.Join(tekton.ImageNames, ", ")+" ($FNPIPE_STEP_IMAGE)")
	f.changed = flags.Changed
}

func (f *remoteFlags) registerForDeploy(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&f.on, "remote", "R", false, "build and deploy in the cluster, with Tekton ($FUNC_REMOTE)")
	f.register(cmd)
}

// edit puts the git flags in the project. One that is given as empty clears its field.
func (f *remoteFlags) edit(p *project.Project) error {
	git := &p.Build.Git
	set := func(field *string, flag, value, variable string) {
		if *field = cmp.Or(os.Getenv(variable), *field); f.changed(flag) {
			*field = value
		}
	}
	set(&git.URL, "git-url", f.url, "FUNC_GIT_URL")
	if url, branch, found := strings.Cut(git.URL, "#"); found {
		git.URL, git.Revision = url, branch
	}
	set(&git.Revision, "git-branch", f.branch, "FUNC_GIT_BRANCH")
	set(&git.ContextDir, "git-dir", f.dir, "FUNC_GIT_DIR")
	if git.URL != "" {
		return tekton.CheckGit(*git) // before func.yaml takes a password
	} else if f.branch+f.dir != "" {
		return errors.New("--git-branch and --git-dir need --git-url")
	}
	return nil
}

func (f *remoteFlags) editForDeploy(p *project.Project) (err error) {
	if text := os.Getenv("FUNC_REMOTE"); text != "" && !f.changed("remote") {
		if f.on, err = strconv.ParseBool(text); err != nil {
			return fmt.Errorf("$FUNC_REMOTE is %q, not true or false", text)
		}
	}
	if f.on {
		return f.edit(p)
	}
	for _, flag := range []string{"git-url", "git-branch", "git-dir", "build-service-account", "registry-secret", "step-image"} {
		if f.changed(flag) {
			return fmt.Errorf("--%s is for --remote, which is not given", flag)
		}
	}
	return nil
}

func (f *remoteFlags) options(deploying lifecycle.DeployOptions) (lifecycle.RemoteOptions, error) {
	options := lifecycle.RemoteOptions{DeployOptions: deploying, ServiceAccount: f.account, RegistrySecret: f.registrySecret, StepImages: map[string]string{}}
	// A flag replaces only the variable's image of the same name.
	for _, text := range append(strings.Fields(strings.ReplaceAll(os.Getenv("FNPIPE_STEP_IMAGE"), ",", " ")), f.stepImages...) {
		name, image, found := strings.Cut(text, "=")
		if !found {
			return options, fmt.Errorf("--step-image must be NAME=IMAGE, not %q", text)
		}
		options.StepImages[name] = image
	}
	return options, nil
}

// deploy builds here or in the cluster.
func (f *remoteFlags) deploy(ctx context.Context, p *project.Project, deploying lifecycle.DeployOptions) (deploy.Result, error) {
	if !f.on {
		return lifecycle.Deploy(ctx, p, deploying)
	}
	options, err := f.options(deploying)
	if err != nil {
		return deploy.Result{}, err
	}
	return lifecycle.DeployRemote(ctx, p, options)
}
