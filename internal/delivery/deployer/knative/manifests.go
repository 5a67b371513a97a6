package knative

import (
	"maps"
	"strconv"
	"strings"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/internal/delivery/deployer/workload"
	"github.com/fnpipe/fnpipe/internal/kube"
)

const autoscaling = "autoscaling.knative.dev/"

// Manifests returns a Knative Service and any Triggers.
func (Deployer) Manifests(f deploy.Function) ([]deploy.Manifest, error) {
	_, objects, err := plan(f)
	return workload.Manifests(objects), err
}

func plan(f deploy.Function) (*workload.Plan, []workload.Object, error) {
	p, err := workload.NewPlan(f, name, funcyaml.HTTP, funcyaml.CloudEvent)
	if err != nil {
		return nil, nil, err
	}
	annotations := maps.Clone(p.Annotations)
	maps.Copy(annotations, scaling(f.Spec.Deploy.Options.Scale))
	// Knative takes these only on the template.
	maps.DeleteFunc(p.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, autoscaling) })

	pod, _ := p.PodSpec()
	if concurrency := f.Spec.Deploy.Options.Resources.Limits.Concurrency; concurrency != nil {
		pod["containerConcurrency"] = *concurrency
	}
	template := workload.Map{"metadata": workload.Map{"labels": p.Labels, "annotations": annotations}, "spec": pod}
	return p, append([]workload.Object{p.Object(kube.KnativeServices, workload.Map{"template": template})}, p.Triggers(kube.KnativeServices)...), nil
}

func scaling(scale funcyaml.Scale) map[string]string {
	annotations := map[string]string{}
	for key, bound := range map[string]*int64{"min-scale": scale.Min, "max-scale": scale.Max} {
		if bound != nil {
			annotations[autoscaling+key] = strconv.FormatInt(*bound, 10)
		}
	}
	for key, goal := range map[string]*float64{"target": scale.Target, "target-utilization-percentage": scale.Utilization} {
		if goal != nil {
			annotations[autoscaling+key] = strconv.FormatFloat(*goal, 'f', -1, 64)
		}
	}
	if scale.Metric != "" {
		annotations[autoscaling+"metric"] = scale.Metric
	}
	return annotations
}
