package doctor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fnpipe/fnpipe/internal/delivery/pac"
	"github.com/fnpipe/fnpipe/internal/delivery/tekton"
	"github.com/fnpipe/fnpipe/internal/kube"
)

const (
	patience  = 5 * time.Second
	getFnpipe = `run "kubectl apply -k config/" in fnpipe's source, as docs/runner.md describes`
)

var addOns = []struct {
	name, purpose, page string
	kind                kube.Kind
}{
	{"Knative Serving", "deploy --deployer knative", "https://knative.dev/docs/install", kube.KnativeServices},
	{"Knative Eventing", "subscribe", "https://knative.dev/docs/install", kube.Triggers},
	{"Tekton", "deploy --remote", "https://tekton.dev/docs/installation/pipelines", tekton.TaskRuns},
	{"Pipelines-as-Code", "config git", "https://pipelinesascode.com/docs/install", pac.Repositories},
}

// Cluster examines a cluster, where namespace is that of the runner and the controller.
func Cluster(ctx context.Context, options kube.Options, namespace string) []Finding {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("the cluster gave no answer in %s", patience))
	defer cancel()
	f := findings{group: "cluster"}
	var version string
	client, err := kube.New(options)
	if err == nil {
		version, err = client.Version(ctx)
	}
	f.check("Kubernetes", err, version, "only --runner, trace and the commands that deploy need a cluster")
	if err != nil {
		return f.all
	}
	for _, name := range []string{"runner", "controller"} {
		f.deployment(ctx, client, namespace, name)
	}
	for _, addOn := range addOns {
		served, err := client.Serves(ctx, addOn.kind)
		if err != nil {
			f.add(addOn.name, Unknown, err.Error(), "")
			continue
		}
		if !served {
			err = errors.New("not installed")
		}
		f.check(addOn.name, err, "serves "+addOn.kind.APIVersion, fmt.Sprintf(`for "%s", see %s`, addOn.purpose, addOn.page))
	}
	return f.all
}

func (f *findings) deployment(ctx context.Context, client *kube.Client, namespace, name string) {
	var deployment struct {
		Spec   struct{ Replicas int }
		Status struct{ ReadyReplicas int }
	}
	err := client.Get(ctx, kube.Deployments, namespace, "fnpipe-"+name, &deployment)
	ready, wanted := deployment.Status.ReadyReplicas, deployment.Spec.Replicas
	detail := fmt.Sprintf("%d of %d replicas are ready", ready, wanted)
	look := fmt.Sprintf(`see "kubectl -n %s describe deployment fnpipe-%s"`, namespace, name)
	switch {
	case kube.IsNotFound(err):
		f.add(name, Missing, "not in the namespace "+namespace, getFnpipe)
	case err != nil:
		f.add(name, Unknown, err.Error(), "")
	case ready == 0:
		f.add(name, Missing, detail, look)
	case ready < wanted:
		f.add(name, Limited, detail, look)
	default:
		f.add(name, OK, detail, "")
	}
}
