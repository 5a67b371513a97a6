// Package raw deploys an HTTP or CloudEvents function as a Deployment and a Service.
package raw

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/internal/delivery/deployer/workload"
	"github.com/fnpipe/fnpipe/internal/kube"
)

const name = "raw"

// Deployer needs nothing but Kubernetes. Its zero value is ready for use.
type Deployer struct{ Cluster deploy.Cluster }

type (
	deployment     = workload.Live[deploymentSpec, deploymentStatus]
	deploymentSpec struct {
		Replicas int
		Paused   bool
		Selector struct{ MatchLabels map[string]string }
		Template corev1.PodTemplateSpec
	}
	deploymentStatus struct {
		ObservedGeneration                           int64
		Replicas, UpdatedReplicas, AvailableReplicas int
		Conditions                                   kube.Conditions
	}
)

var home = workload.Home[deploymentSpec, deploymentStatus]{Deployer: name, Main: kube.Deployments, StateOf: stateOf}

// Name returns "raw".
func (Deployer) Name() string { return name }

// Deploy waits until every replica is of the new template, and available.
func (d Deployer) Deploy(ctx context.Context, req deploy.Request) (deploy.Result, error) {
	p, err := newPlan(req.Function)
	if err != nil {
		return deploy.Result{}, err
	}
	site, earlier, err := home.Find(ctx, d.Cluster, req.Ref())
	if err != nil && !errors.Is(err, deploy.ErrNotFound) {
		return deploy.Result{}, err
	}
	selector := earlier.Spec.Selector.MatchLabels
	warn(req, p, selector)
	return home.Deploy(ctx, site, req, p, objects(p, selector))
}

func warn(req deploy.Request, p *workload.Plan, selector map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		if key != selectorLabel && p.Labels[key] != selector[key] {
			workload.Warn(req, "the pods keep the label %s=%s, which Knative func put in the Deployment's selector; to be rid of it, delete the function and deploy it again", key, selector[key])
		}
	}
}

func podsOf(site *workload.Site, live deployment) workload.Pods {
	return workload.Pods{Site: site, Namespace: live.Metadata.Namespace, Labels: labels.Set(live.Spec.Selector.MatchLabels).String()}
}

func urlOf(live deployment) string {
	return fmt.Sprintf("http://%s.%s.svc", live.Metadata.Name, live.Metadata.Namespace)
}

func stateOf(ctx context.Context, site *workload.Site, live deployment) workload.State {
	state := workload.State{Status: site.Status(live.Metadata)}
	state.Image, state.URL = workload.ImageOf(live.Spec.Template), urlOf(live)
	status, wanted := live.Status, live.Spec.Replicas
	failure, progress := status.Conditions.Get("ReplicaFailure"), status.Conditions.Get("Progressing")
	switch {
	case status.ObservedGeneration < live.Metadata.Generation:
		state.Reason = "its rollout has not begun"
		return state
	case wanted == 0:
		state.Reason, state.Stuck = "its Deployment was scaled to zero; scale it up, or set deploy.options.scale.min", true
		return state
	case status.Replicas == wanted && status.UpdatedReplicas == wanted && status.AvailableReplicas >= wanted:
		state.Ready = true
		return state
	case live.Spec.Paused:
		state.Reason, state.Stuck = `its Deployment is paused; "kubectl rollout resume" goes on`, true
	case failure.Status == "True":
		state.Reason, state.Stuck = "its pod cannot be created: "+failure.Message, true
	case progress.Status == "False":
		state.Reason, state.Stuck = progress.Message, true
	default:
		state.Reason = fmt.Sprintf("its rollout is under way: %d of %d pods are new", status.UpdatedReplicas, max(wanted, status.Replicas))
	}
	current := podsOf(site, live)
	current.Keep = func(pod corev1.Pod) bool {
		return pod.Annotations[templateAnnotation] == live.Spec.Template.Annotations[templateAnnotation]
	}
	pods, _ := current.List(ctx) // without them, the Deployment's own word stands
	site.Diagnose(ctx, &state, pods)
	return state
}

// List returns the functions that match.
func (d Deployer) List(ctx context.Context, ref deploy.Ref) (listed []deploy.Status, err error) {
	return home.List(ctx, d.Cluster, ref)
}

// Logs writes what the function's pods have printed.
func (d Deployer) Logs(ctx context.Context, ref deploy.Ref, options deploy.LogOptions, out io.Writer) error {
	site, live, err := home.Find(ctx, d.Cluster, ref)
	if err != nil {
		return err
	}
	return podsOf(site, live).Logs(ctx, workload.ContainerName, options, out)
}

// Locate returns the Service's URL, and a way there through a forwarded port.
func (d Deployer) Locate(ctx context.Context, ref deploy.Ref) (deploy.Location, error) {
	site, live, err := home.Find(ctx, d.Cluster, ref)
	if err != nil {
		return deploy.Location{}, err
	}
	dial := func(ctx context.Context) (net.Conn, error) { return podsOf(site, live).Dial(ctx, workload.Port) }
	return deploy.Location{URL: urlOf(live), Transport: workload.Transport(dial), Image: workload.ImageOf(live.Spec.Template)}, nil
}

// Delete removes the Deployment, the Service and the Triggers.
func (d Deployer) Delete(ctx context.Context, ref deploy.Ref) error {
	site, err := home.Connect(d.Cluster)
	if err != nil {
		return err
	}
	return site.Remove(ctx, ref, kube.Services)
}
