// Package knative deploys an HTTP or CloudEvents function as a Knative Service.
package knative

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/internal/base/poll"
	"github.com/fnpipe/fnpipe/internal/delivery/deployer/workload"
	"github.com/fnpipe/fnpipe/internal/kube"
)

const (
	name = "knative"

	serviceLabel  = "serving.knative.dev/service"
	revisionLabel = "serving.knative.dev/revision"
	// proxyPort is that of a function's queue-proxy, and of the activator.
	proxyPort        = 8012
	servingNamespace = "knative-serving"
)

// Deployer needs Knative Serving. Its zero value is ready for use.
type Deployer struct{ Cluster deploy.Cluster }

type (
	service       = workload.Live[serviceSpec, serviceStatus]
	serviceSpec   struct{ Template corev1.PodTemplateSpec }
	serviceStatus struct {
		ObservedGeneration                                      int64
		URL, LatestCreatedRevisionName, LatestReadyRevisionName string
		Conditions                                              kube.Conditions
	}
)

var home = workload.Home[serviceSpec, serviceStatus]{Deployer: name, Main: kube.KnativeServices, StateOf: stateOf}

// Name returns "knative".
func (Deployer) Name() string { return name }

// Installed reports whether the cluster has Knative Serving.
func (d Deployer) Installed(ctx context.Context) (bool, error) {
	site, err := home.Connect(d.Cluster)
	if err != nil {
		return false, err
	}
	return site.Serves(ctx, kube.KnativeServices)
}

// Deploy waits until the newest revision and its route are ready.
func (d Deployer) Deploy(ctx context.Context, req deploy.Request) (deploy.Result, error) {
	p, objects, err := plan(req.Function)
	if err != nil {
		return deploy.Result{}, err
	}
	site, err := home.Connect(d.Cluster)
	if err != nil {
		return deploy.Result{}, err
	}
	if served, err := site.Serves(ctx, kube.KnativeServices); !served {
		return deploy.Result{}, cmp.Or(err, errors.New("the cluster has no Knative Serving; install that, or use the raw deployer"))
	}
	return home.Deploy(ctx, site, req, p, objects)
}

func stateOf(ctx context.Context, site *workload.Site, live service) workload.State {
	state := workload.State{Status: site.Status(live.Metadata)}
	status := live.Status
	state.Image, state.URL = workload.ImageOf(live.Spec.Template), status.URL
	switch revision, route := status.Conditions.Get("ConfigurationsReady"), status.Conditions.Get("RoutesReady"); {
	case status.ObservedGeneration < live.Metadata.Generation:
		state.Reason = "Knative has not yet acted on it"
	case status.Conditions.Get("Ready").Status == "True":
		state.Ready = true
	case revision.Status == "True":
		state.Reason, state.Stuck = "its revision is ready, and its route is not"+detail(route), route.Status == "False"
	default:
		state.Reason, state.Stuck = "its revision is not ready"+detail(revision), revision.Status == "False"
		if status.LatestCreatedRevisionName != "" && status.LatestCreatedRevisionName != status.LatestReadyRevisionName {
			pods, _ := podsOf(site, live, revisionLabel, status.LatestCreatedRevisionName).List(ctx) // without them, Knative's own word stands
			site.Diagnose(ctx, &state, pods)
		}
	}
	return state
}

func detail(c crossplane.Condition) string {
	if text := cmp.Or(c.Message, c.Reason); text != "" {
		return ": " + text
	}
	return ""
}

func podsOf(site *workload.Site, live service, label, value string) workload.Pods {
	return workload.Pods{Site: site, Namespace: live.Metadata.Namespace, Labels: label + "=" + value}
}

// List returns the functions that match.
func (d Deployer) List(ctx context.Context, ref deploy.Ref) ([]deploy.Status, error) {
	return home.List(ctx, d.Cluster, ref)
}

// Logs writes what the pods of all the function's revisions have printed.
func (d Deployer) Logs(ctx context.Context, ref deploy.Ref, options deploy.LogOptions, out io.Writer) error {
	site, live, err := home.Find(ctx, d.Cluster, ref)
	if err != nil {
		return err
	}
	return podsOf(site, live, serviceLabel, ref.Name).Logs(ctx, workload.ContainerName, options, out)
}

// Locate returns the Service's URL. If that is local to the cluster, the way there is a port
// forwarded to the latest ready revision or, while that has no pod, to Knative's activator.
func (d Deployer) Locate(ctx context.Context, ref deploy.Ref) (deploy.Location, error) {
	site, live, err := home.Find(ctx, d.Cluster, ref)
	if err != nil {
		return deploy.Location{}, err
	}
	location, revision := deploy.Location{URL: live.Status.URL, Image: workload.ImageOf(live.Spec.Template)}, live.Status.LatestReadyRevisionName
	if revision == "" {
		return location, fmt.Errorf("%s is not ready: %s", ref.Name, stateOf(ctx, site, live).Reason)
	}
	if address, err := url.Parse(location.URL); err == nil && address.Host != "" && !strings.HasPrefix(address.Hostname()+".", ref.Name+"."+ref.Namespace+".svc.") {
		return location, nil
	}
	location.URL = fmt.Sprintf("http://%s.%s.svc", ref.Name, ref.Namespace)
	forwarded := workload.Transport(func(ctx context.Context) (net.Conn, error) {
		conn, err := podsOf(site, live, revisionLabel, revision).Dial(ctx, proxyPort)
		if !errors.Is(err, workload.ErrNoPod) {
			return conn, err
		}
		if conn, err = (workload.Pods{Site: site, Namespace: servingNamespace, Labels: "app=activator"}).Dial(ctx, proxyPort); err != nil {
			return nil, fmt.Errorf("%s has no pod and no outside URL, and Knative's activator is out of reach; give Knative a domain, or set deploy.options.scale.min: %w", ref.Name, err)
		}
		return conn, nil
	})
	location.Transport = toRevision{forwarded, ref.Namespace, revision}
	return location, nil
}

// toRevision names the revision to the activator, as Knative's ingress does.
type toRevision struct {
	next            http.RoundTripper
	namespace, name string
}

func (t toRevision) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Knative-Serving-Namespace", t.namespace)
	req.Header.Set("Knative-Serving-Revision", t.name)
	return t.next.RoundTrip(req)
}

// Delete removes the Knative Service and the Triggers, and waits until the function's name is free.
func (d Deployer) Delete(ctx context.Context, ref deploy.Ref) error {
	site, err := home.Connect(d.Cluster)
	if err != nil {
		return err
	}
	if err := site.Remove(ctx, ref); err != nil {
		return err
	}
	return poll.Until(ctx, time.Second, func() (bool, error) {
		var routed struct{ Metadata metav1.ObjectMeta }
		err := site.Get(ctx, kube.Services, ref.Namespace, ref.Name, &routed)
		if kube.MayPass(err) {
			return false, nil
		}
		return err != nil || !slices.ContainsFunc(routed.Metadata.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Kind == "Route" }), nil
	})
}
