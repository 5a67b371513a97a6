package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/progress"
	"github.com/fnpipe/fnpipe/project"
)

// rolloutAllowance is the time for scheduling and pulling, on top of the function's own to start.
const rolloutAllowance = 2 * time.Minute

// DeployOptions change how a project is deployed. Their zero value deploys as func.yaml says.
type DeployOptions struct {
	// Place's Namespace replaces func.yaml's, and is saved there.
	Place
	// Deployer is knative or raw. It too is saved.
	Deployer string
	// Build says how the image is made. It is pushed unless NoPush is set, and its platforms default to those of the cluster's nodes.
	Build BuildOptions
	// NoBuild deploys an image that is already in its registry: the one that Build or
	// func.yaml names, by tag or by digest, or else the one that was last deployed.
	NoBuild bool
	// NoPush deploys the digest that is built and sends nothing, for a cluster that has that image already.
	NoPush bool
	// Timeout bounds all that follows the build. The default is two minutes more than run.startTimeout.
	Timeout time.Duration
	// Progress, if set, gets warnings, and what the function is waiting for whenever that changes.
	Progress progress.Reporter
}

func (o DeployOptions) warnf(format string, args ...any) {
	progress.OrSilent(o.Progress).Warnf(format, args...)
}

// Deploy builds and pushes a project's image, runs it in a cluster by its digest, and waits
// until it is ready. Once anything is in the cluster, func.yaml records where, even with an error.
func Deploy(ctx context.Context, p *project.Project, options DeployOptions) (result deploy.Result, err error) {
	// A build takes long, so what else can fail comes first.
	deployer, req, err := prepareDeploy(ctx, p, options, true)
	if err != nil {
		return result, err
	}
	if _, err := deployer.Manifests(req.Function); err != nil {
		return result, err
	}
	if !options.NoBuild {
		built, err := buildForDeploy(ctx, p, options)
		if err != nil {
			return result, err
		}
		req.Image = cmp.Or(built.Pushed, withDigest(built.Name, built.Digest.String()))
	}

	start, _ := p.Run.Timeout() // Open has checked it
	timeout := cmp.Or(options.Timeout, start+rolloutAllowance)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%s have passed", timeout))
	defer cancel()
	if result, err = deployer.Deploy(ctx, req); result.Name == "" {
		return result, err
	}
	if before := p.Deploy.Namespace; before != "" && before != req.Namespace {
		if _, _, err := (Place{Cluster: options.Cluster, Namespace: before}).holder(ctx, p.Name); !errors.Is(err, deploy.ErrNotFound) {
			options.warnf(`%s is left as it was in the namespace %s; "fnpipe delete %[1]s --namespace %[2]s" removes it there`, p.Name, before)
		}
	}
	p.Namespace, p.Deployer = cmp.Or(options.Namespace, p.Namespace), cmp.Or(options.Deployer, p.Deployer)
	p.Deploy.Namespace, p.Deploy.Image, p.Deploy.Deployer = req.Namespace, req.Image, deployer.Name()
	if err := p.Save(); err != nil {
		options.warnf("func.yaml does not record this deployment: %v", err)
	}
	return result, err
}

// Manifests returns the objects that [Deploy] would apply, and changes nothing. It does not
// build, so the image has a digest only with NoBuild. Given a deployer, it needs no cluster.
func Manifests(ctx context.Context, p *project.Project, options DeployOptions) ([]deploy.Manifest, error) {
	deployer, req, err := prepareDeploy(ctx, p, options, false)
	if err != nil {
		return nil, err
	}
	return deployer.Manifests(req.Function)
}

// prepareDeploy chooses the deployer, the namespace and the image's name.
func prepareDeploy(ctx context.Context, p *project.Project, options DeployOptions, live bool) (deployer deploy.Deployer, req deploy.Request, err error) {
	if options.Build.Offline && !options.NoBuild && !options.NoPush && live {
		return nil, req, errOfflinePush
	}
	if err := checkSettings(p, options); err != nil {
		return nil, req, err
	}
	req = deploy.Request{Function: deploy.Function{Spec: p.File}, Progress: options.Progress}
	if deployer, err = options.deployerFor(p.Kind(), cmp.Or(options.Deployer, p.Deployer)); err != nil {
		return nil, req, err
	}
	place := options.Place
	place.Namespace = cmp.Or(options.Namespace, p.Namespace, p.Deploy.Namespace)
	if deployer, err = place.askCluster(ctx, deployer, &req, live); err != nil {
		if !live && ctx.Err() == nil {
			err = fmt.Errorf("%w; with --deployer and --namespace, the manifests need no cluster", err)
		}
		return nil, req, err
	}
	req.Image, err = imageToDeploy(ctx, p, options)
	return deployer, req, err
}

// askCluster fills in the request's namespace and what it replaces, and chooses a deployer
// if that is nil. Unless the request is live, it asks only for what was left open.
func (place Place) askCluster(ctx context.Context, deployer deploy.Deployer, req *deploy.Request, live bool) (_ deploy.Deployer, err error) {
	if place.Namespace, err = place.namespaceFor(deployer); err != nil {
		return nil, err
	}
	req.Namespace = place.Namespace
	if !live && deployer != nil {
		return deployer, nil
	}
	holder, _, err := place.holder(ctx, req.Spec.Name)
	if err != nil && !errors.Is(err, deploy.ErrNotFound) && !kube.IsForbidden(err) {
		return nil, err
	}
	if deployer == nil {
		if deployer, err = place.defaultDeployer(ctx, holder); err != nil {
			return nil, err
		}
	}
	if holder != nil && holder.Name() != deployer.Name() {
		req.Replaces = holder
	}
	return deployer, nil
}

func imageToDeploy(ctx context.Context, p *project.Project, options DeployOptions) (string, error) {
	build := options.Build
	build.Push = true
	given := cmp.Or(build.Image, p.Image)
	if options.NoBuild && given+build.Registry+p.Registry == "" {
		if given = p.Deploy.Image; given == "" {
			return "", errors.New("there is no image to deploy without a build: name one with --image")
		}
	}
	if strings.Contains(given, "@") {
		if _, err := name.NewDigest(given); err != nil {
			return "", fmt.Errorf("%q is not NAME@sha256:DIGEST", given)
		} else if !options.NoBuild {
			return "", fmt.Errorf("%s has a digest, so it cannot be built: add --build=false to deploy it as it is", given)
		}
		return given, nil
	}
	image, err := ImageName(p, build)
	if err != nil || !options.NoBuild {
		return image, err
	}
	if build.Offline {
		return "", fmt.Errorf("--offline forbids looking up %s: name it by its digest", image)
	}
	digest, err := accessFor(build.Access, image, *cmp.Or(build.RegistryInsecure, &p.RegistryInsecure)).Digest(ctx, image)
	if err != nil {
		return "", fmt.Errorf("cannot find %s: %w", image, err)
	}
	return withDigest(image, digest), nil
}

// withDigest puts a digest in the place of an image's tag.
func withDigest(image, digest string) string {
	return image[:strings.LastIndexByte(image, ':')] + "@" + digest
}
