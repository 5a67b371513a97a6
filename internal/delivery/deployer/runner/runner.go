// Package runner deploys a KRM or composition function as a FunctionConfig, from which
// fnpipe's runner starts its pods on demand.
package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/executor/remote"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/delivery/deployer/workload"
	"github.com/fnpipe/fnpipe/internal/delivery/runnerforward"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
)

// DefaultNamespace is where a runner reads FunctionConfigs, unless it was installed otherwise.
const DefaultNamespace = "fnpipe-functions"

const (
	name = "runner"

	// How the runner marks a function's pod.
	poolLabel          = v1alpha1.Group + "/pool"
	workloadAnnotation = v1alpha1.Group + "/workload"
	containerName      = "function"
)

// Deployer needs the runner. Its zero value is ready for use.
type Deployer struct {
	Cluster deploy.Cluster
	// System is the runner's own namespace. The default is X-system for a
	// function in X-functions, and otherwise fnpipe-system.
	System string
}

type (
	config       = workload.Live[v1alpha1.FunctionConfigSpec, configStatus]
	configStatus struct {
		Runner struct {
			ObservedGeneration int64
			Error              string
		}
	}
)

var home = workload.Home[v1alpha1.FunctionConfigSpec, configStatus]{Deployer: name, Main: kube.FunctionConfigs, StateOf: stateOf}

// Name returns "runner".
func (Deployer) Name() string { return name }

func (d Deployer) runner(site *workload.Site, namespace string) (*remote.Runner, error) {
	system := runnerapi.DefaultNamespace
	if install, ok := strings.CutSuffix(namespace, "-functions"); ok {
		system = install + "-system"
	}
	return remote.NewRunner(runnerforward.Options(site.Client, cmp.Or(d.System, system)))
}

// Deploy waits until the runner has the FunctionConfig, and takes the function's ID to be this image.
func (d Deployer) Deploy(ctx context.Context, req deploy.Request) (deploy.Result, error) {
	p, objects, err := plan(req.Function)
	if err != nil {
		return deploy.Result{}, err
	}
	site, err := home.Connect(d.Cluster)
	if err != nil {
		return deploy.Result{}, err
	}
	if served, err := site.Serves(ctx, kube.FunctionConfigs); !served {
		return deploy.Result{}, cmp.Or(err, fmt.Errorf("a %s function runs in fnpipe's runner, and the cluster has none; docs/runner.md says how to install it", req.Spec.Kind()))
	}
	runner, err := d.runner(site, req.Namespace)
	if err != nil {
		return deploy.Result{}, err
	}
	defer runner.Close()
	image, _ := function.ByImage(req.Image, "", "") // plan has parsed it
	if image.ID != req.Spec.Name {
		workload.Warn(req, "steps name a function after its image, so this one is \"function: %s\"", image.ID)
	}
	confirming := home
	confirming.StateOf = func(ctx context.Context, site *workload.Site, live config) workload.State {
		state := stateOf(ctx, site, live)
		if state.Ready {
			confirm(ctx, req, runner, image, &state)
		}
		return state
	}
	return confirming.Deploy(ctx, site, req, p, objects)
}

func repositoryOf(live config) string {
	return path.Join(cmp.Or(live.Spec.Prefixes...), live.Spec.Image)
}

func imageOf(live config) string {
	if pod := live.Spec.PodExecutor; pod != nil && pod.Digest != "" {
		return repositoryOf(live) + "@" + pod.Digest
	}
	return repositoryOf(live)
}

func stateOf(_ context.Context, site *workload.Site, live config) workload.State {
	state := workload.State{Status: site.Status(live.Metadata)}
	state.Image = imageOf(live)
	switch seen := live.Status.Runner; {
	case seen.ObservedGeneration < live.Metadata.Generation:
		state.Reason = fmt.Sprintf("no runner has read its FunctionConfig; check that one runs with --pod-namespace=%s", live.Metadata.Namespace)
	case seen.Error != "":
		state.Reason, state.Stuck = "the runner cannot use it: "+seen.Error, true
	default:
		state.Ready = true
	}
	return state
}

// confirm asks the runner what it would run for the function's ID.
func confirm(ctx context.Context, req deploy.Request, runner *remote.Runner, image function.Reference, state *workload.State) {
	offers, err := runner.Offers(ctx, executor.Request{Function: function.Reference{ID: image.ID}, Protocol: function.Protocol(req.Spec.Kind()), Network: true})
	switch {
	case err != nil && (ctx.Err() != nil || strings.HasPrefix(err.Error(), "in the runner,")):
		state.Ready, state.Reason, state.Stuck = false, err.Error(), true
	case err != nil:
		workload.Warn(req, "the runner has the FunctionConfig, but could not be asked whether it finds the image: %v", err)
	case offers[0].Digests[executor.ImageDigest] != image.Digest:
		state.Ready, state.Stuck = false, true
		state.Reason = fmt.Sprintf("another function has the ID %s, from %s; give this one's image another name", image.ID, offers[0].Origin)
	}
}

// List returns the functions that match.
func (d Deployer) List(ctx context.Context, ref deploy.Ref) ([]deploy.Status, error) {
	return home.List(ctx, d.Cluster, ref)
}

// Logs writes what the function's pods have printed.
func (d Deployer) Logs(ctx context.Context, ref deploy.Ref, options deploy.LogOptions, out io.Writer) error {
	site, live, err := home.Find(ctx, d.Cluster, ref)
	if err != nil {
		return err
	}
	runsIt := func(pod corev1.Pod) bool {
		var runs struct{ Repository string }
		_ = json.Unmarshal([]byte(pod.Annotations[workloadAnnotation]), &runs) // or else it is no function's
		return runs.Repository == repositoryOf(live)
	}
	return workload.Pods{Site: site, Namespace: ref.Namespace, Labels: poolLabel, Keep: runsIt}.Logs(ctx, containerName, options, out)
}

// Locate returns the runner, and the image that was deployed.
func (d Deployer) Locate(ctx context.Context, ref deploy.Ref) (deploy.Location, error) {
	site, live, err := home.Find(ctx, d.Cluster, ref)
	if err != nil {
		return deploy.Location{}, err
	}
	runner, err := d.runner(site, ref.Namespace)
	return deploy.Location{Runner: runner, Image: imageOf(live)}, err
}

// Delete removes the FunctionConfig, unless a Composition uses it. The runner removes its pods once they are idle.
func (d Deployer) Delete(ctx context.Context, ref deploy.Ref) error {
	site, live, err := home.Find(ctx, d.Cluster, ref)
	if err != nil {
		return err
	}
	if err := checkUnused(ctx, site.Client, live); err != nil {
		return err
	}
	return site.Remove(ctx, ref)
}
