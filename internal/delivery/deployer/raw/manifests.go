package raw

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/internal/delivery/deployer/workload"
	"github.com/fnpipe/fnpipe/internal/kube"
)

const (
	// selectorLabel is on the Deployment's pods alone. A build's pods have the function's name too.
	selectorLabel = "fnpipe.dev/deployment"
	// templateAnnotation tells the pods of the current template from those that it replaces.
	templateAnnotation = "fnpipe.dev/template"
)

// Manifests returns a Deployment, a Service and any Triggers.
func (Deployer) Manifests(f deploy.Function) ([]deploy.Manifest, error) {
	p, err := newPlan(f)
	if err != nil {
		return nil, err
	}
	return workload.Manifests(objects(p, nil)), nil
}

func newPlan(f deploy.Function) (*workload.Plan, error) {
	p, err := workload.NewPlan(f, name, funcyaml.HTTP, funcyaml.CloudEvent)
	if err != nil {
		return nil, err
	}
	// Zero stands for no bound.
	isAbove := func(bound *int64, replicas int64) bool { return bound != nil && *bound > replicas }
	options := f.Spec.Deploy.Options
	scale, replicas := options.Scale, max(1, *cmp.Or(options.Scale.Min, new(int64)))
	return p, workload.Refuse(name, "take that out, or use --deployer knative", map[string]bool{
		"domain":                                      f.Spec.Domain != "",
		"deploy.options.scale.max":                    isAbove(scale.Max, replicas),
		"deploy.options.scale.metric":                 scale.Metric != "",
		"deploy.options.scale.target":                 scale.Target != nil,
		"deploy.options.scale.utilization":            scale.Utilization != nil,
		"deploy.options.resources.limits.concurrency": isAbove(options.Resources.Limits.Concurrency, 0),
	})
}

// objects keeps the selector that a Deployment already has, since none can be changed.
func objects(p *workload.Plan, selector map[string]string) []workload.Object {
	if len(selector) == 0 {
		selector = map[string]string{selectorLabel: p.Spec.Name}
	}
	labels, annotations := maps.Clone(p.Labels), maps.Clone(p.Annotations)
	maps.Copy(labels, selector)

	pod, container := p.PodSpec()
	// The API server fills in each of these two from the other, so one that is not ours would bring back a removed account.
	if account, given := pod["serviceAccountName"]; given {
		pod["serviceAccount"] = account
	}
	container["terminationMessagePolicy"] = "FallbackToLogsOnError"
	// Quick to find a pod ready, and as slow as Kubernetes' default of 30 seconds to take a busy one away.
	maps.Copy(container["readinessProbe"].(workload.Map), workload.Map{"periodSeconds": 2, "timeoutSeconds": 5, "failureThreshold": 15})
	template := workload.Map{"metadata": workload.Map{"labels": labels, "annotations": annotations}, "spec": pod}
	text, _ := json.Marshal(template) // it is plain data
	annotations[templateAnnotation] = fmt.Sprintf("%.8x", sha256.Sum256(text))

	spec := workload.Map{"selector": workload.Map{"matchLabels": selector}, "template": template}
	// Without a minimum the number is left to its default of one, or to an autoscaler.
	if least := p.Spec.Deploy.Options.Scale.Min; least != nil && *least != 0 {
		spec["replicas"] = *least
	}
	ports := []workload.Map{{"name": "http", "port": 80, "targetPort": workload.Port, "protocol": "TCP"}}
	service := workload.Map{"selector": selector, "ports": ports}
	return append([]workload.Object{p.Object(kube.Deployments, spec), p.Object(kube.Services, service)}, p.Triggers(kube.Services)...)
}
