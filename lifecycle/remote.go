package lifecycle

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/internal/delivery/builder/builderimage"
	"github.com/fnpipe/fnpipe/internal/delivery/tekton"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/project"
)

// RemoteOptions change how a project is built and deployed in a cluster.
type RemoteOptions struct {
	// DeployOptions cannot have NoBuild, a Signer or a CustomBuilder. Build's Log takes the steps' output.
	DeployOptions
	// ServiceAccount is the one that the build runs and deploys as. The default is fnpipe-builder.
	ServiceAccount string
	// RegistrySecret names a Secret with credentials for the registry. Without
	// it, those that this machine has for the image are copied to the cluster.
	RegistrySecret string
	// StepImages replace the default images, by the names fnpipe, git, toolchain, s2i and buildah.
	StepImages map[string]string
}

// DeployRemote is [Deploy] in a Tekton TaskRun. It builds func.yaml's build.git if that has a URL,
// and otherwise uploads the project. Either way the settings are p's. The run is cancelled
// when ctx ends, and is always removed.
func DeployRemote(ctx context.Context, p *project.Project, options RemoteOptions) (result deploy.Result, err error) {
	j, err := newRemoteJob(p, options)
	if err != nil {
		return result, err
	}
	settings, err := withLocalVariables(j.chosen.File)
	if err != nil {
		return result, err
	}
	req := tekton.Request{Source: p, ServiceAccount: j.account, Log: cmp.Or(options.Build.Log, io.Discard)}
	if req.Settings, err = json.Marshal(settings); err != nil {
		return result, err
	}
	if req.Client, err = j.connect(ctx); err != nil {
		return result, err
	}
	// A build takes long, so what else can fail comes first.
	if _, err := Manifests(ctx, p, options.DeployOptions); err != nil {
		return result, err
	}
	req.Namespace, req.Job, req.Logins = j.namespace, j.Job, j.localLogins(ctx)
	if j.Git.URL != "" {
		fmt.Fprintf(req.Log, "building from %s, not from the files here\n", j.Git.URL)
	} else if req.Files, err = buildFiles(ctx, p, req.Log); err != nil {
		return result, err
	}
	text, err := tekton.Run(ctx, req)
	if json.Unmarshal([]byte(text), &result) != nil {
		return result, cmp.Or(err, fmt.Errorf("cannot read the build's result %q", text))
	}
	if before := p.Deploy.Namespace; before != "" && before != result.Namespace {
		options.warnf("what %s has in the namespace %s is left as it was", p.Name, before)
	}
	p.File = j.chosen.File
	p.Deploy.Namespace, p.Deploy.Image, p.Deploy.Deployer = result.Namespace, result.Image, result.Deployer
	if err := p.Save(); err != nil {
		options.warnf("func.yaml does not record this deployment: %v", err)
	}
	return result, err
}

// remoteJob is a remote build with its options resolved.
type remoteJob struct {
	tekton.Job
	options RemoteOptions
	build   *buildJob
	// chosen is a copy of the project, to which the options have been applied.
	chosen             *project.Project
	namespace, account string
	// deployer is nil where the choice is the cluster's.
	deployer deploy.Deployer
}

// newRemoteJob needs no cluster.
func newRemoteJob(p *project.Project, options RemoteOptions) (*remoteJob, error) {
	options.Build.Push = true
	b, err := newBuildJob(p, options.Build)
	if err != nil {
		return nil, err
	}
	j := &remoteJob{options: options, build: b, chosen: b.request.Project, account: cmp.Or(options.ServiceAccount, tekton.DefaultServiceAccount)}
	j.chosen.Namespace, j.chosen.Deployer = cmp.Or(options.Namespace, p.Namespace), cmp.Or(options.Deployer, p.Deployer)
	j.Job = tekton.Job{Git: p.Build.Git, Runtime: p.Runtime, Images: options.StepImages, LoginsSecret: options.RegistrySecret}
	if secret := p.Deploy.ImagePullSecret; secret != "" {
		j.PullSecrets = []string{secret}
	}
	j.deployer, err = options.deployerFor(p.Kind(), j.chosen.Deployer)
	return j, cmp.Or(err, j.check(), j.setArguments())
}

func (j *remoteJob) hasBuilderImage() bool {
	return slices.Contains([]string{builderimage.Pack, builderimage.S2I}, j.build.builder.Name())
}

func (j *remoteJob) check() error {
	switch o := j.options; {
	case o.NoPush:
		return errors.New("--remote pushes, so it cannot go with --push=false")
	case o.NoBuild || o.Build.Reuse:
		return errors.New("--remote builds, so it cannot go with --build=false")
	case o.Build.Signer != nil:
		return errors.New("a remote build cannot sign, since the key stays here: sign the digest that it records with cosign")
	case o.Build.CustomBuilder != nil:
		return errors.New("a remote build can use only a builder that has a name")
	case j.hasBuilderImage() && len(j.chosen.Build.Volumes) > 0:
		return errors.New("a remote build cannot mount build.volumes, which are folders of this machine")
	case j.hasBuilderImage() && len(o.Build.Platforms) > 0:
		return fmt.Errorf("in a cluster %s builds for its node: leave out --platform, or use the host builder", j.build.builder.Name())
	}
	return cmp.Or(tekton.CheckName("ServiceAccount", j.account), j.Check())
}

func (j *remoteJob) setArguments() error {
	req, builder := j.build.request, j.build.builder.Name()
	args := tekton.Arguments{
		tekton.ArgImage: {j.build.name.String()}, tekton.ArgBuilder: {builder}, tekton.ArgBaseImage: {j.options.Build.BaseImage},
		tekton.ArgDeployer: {j.options.Deployer}, tekton.ArgAccount: {j.account}, tekton.ArgPlainHTTP: req.Registry.PlainHTTP,
	}
	j.Arguments = args
	if j.hasBuilderImage() {
		image, err := builderimage.Name(builder, &j.chosen.File)
		if err != nil {
			return err
		}
		args.Set(tekton.ArgBuilderImage, image)
	}
	if seconds := req.Created.Unix(); seconds != 0 {
		args.Set(tekton.ArgCreated, fmt.Sprint(seconds))
	}
	if j.options.Timeout != 0 {
		args.Set(tekton.ArgTimeout, j.options.Timeout.String())
	}
	for _, platform := range j.options.Build.Platforms {
		args.Add(tekton.ArgPlatform, platform.String())
	}
	for _, mirror := range req.Registry.Mirrors {
		args.Add(tekton.ArgMirror, mirror.From+"="+mirror.To)
	}
	for _, file := range req.Registry.CAFiles {
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		} else if strings.Contains(string(text), "PRIVATE KEY") {
			return fmt.Errorf("%s has a private key, which the run would show: give a file of certificates alone", file)
		}
		args.Add(tekton.ArgAuthority, string(text))
	}
	return nil
}

// connect finds the namespace, checks the cluster, and adds the account's pull secrets to the job.
func (j *remoteJob) connect(ctx context.Context) (*kube.Client, error) {
	client, err := kube.New(kube.Options(j.options.Cluster))
	if err != nil {
		return nil, err
	}
	place := j.options.Place
	place.Namespace = cmp.Or(j.chosen.Namespace, j.chosen.Deploy.Namespace)
	if j.namespace, err = place.namespaceFor(j.deployer); err != nil {
		return nil, err
	}
	secrets, err := tekton.CheckCluster(ctx, client, j.namespace, j.account, j.options.RegistrySecret)
	j.PullSecrets = append(j.PullSecrets, secrets...)
	return client, err
}

// localLogins returns a Docker configuration with this machine's credentials for the
// image's registry and no other. It is nil if there are none, or the cluster has its own.
func (j *remoteJob) localLogins(ctx context.Context) []byte {
	if j.options.RegistrySecret != "" {
		return nil
	}
	repository := j.build.name.Context()
	authenticator, err := authn.Resolve(ctx, j.build.request.Registry.Logins(), repository)
	var login *authn.AuthConfig
	if err == nil {
		login, err = authn.Authorization(ctx, authenticator)
	}
	if err != nil {
		j.options.warnf("the build has only the cluster's credentials for %s: %v", repository.RegistryStr(), err)
	}
	if err != nil || *login == (authn.AuthConfig{}) {
		return nil
	}
	text, _ := json.Marshal(map[string]any{"auths": map[string]any{repository.RegistryStr(): login}})
	return text
}

// eachValue calls do with every value of func.yaml that may refer to a local variable, in a copy that it returns.
func eachValue(f funcyaml.File, do func(value *string, variable string) error) (funcyaml.File, error) {
	f.Build.BuildEnvs, f.Run.Envs, f.Deploy.Labels = slices.Clone(f.Build.BuildEnvs), slices.Clone(f.Run.Envs), slices.Clone(f.Deploy.Labels)
	var values []*string
	for _, envs := range [][]funcyaml.Env{f.Build.BuildEnvs, f.Run.Envs} {
		for i := range envs {
			values = append(values, &envs[i].Value)
		}
	}
	for i := range f.Deploy.Labels {
		values = append(values, &f.Deploy.Labels[i].Value)
	}
	for _, value := range values {
		if parsed, _ := funcyaml.ParseValue(*value); parsed.Source == funcyaml.FromEnv {
			if err := do(value, parsed.Text); err != nil {
				return f, err
			}
		}
	}
	return f, nil
}

// withLocalVariables reads them here, as the cluster cannot.
func withLocalVariables(f funcyaml.File) (funcyaml.File, error) {
	return eachValue(f, func(value *string, variable string) error {
		text, set := os.LookupEnv(variable)
		*value = text
		if !set {
			return fmt.Errorf("func.yaml takes the variable %s, which is not set", variable)
		} else if strings.HasPrefix(text, "{{") {
			return fmt.Errorf("$%s starts with {{, which a remote build would take for a reference", variable)
		}
		return nil
	})
}
