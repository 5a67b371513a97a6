package runner

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/delivery/deployer/workload"
	"github.com/fnpipe/fnpipe/internal/kube"
)

// Manifests returns a FunctionConfig.
func (Deployer) Manifests(f deploy.Function) ([]deploy.Manifest, error) {
	_, objects, err := plan(f)
	return workload.Manifests(objects), err
}

func plan(f deploy.Function) (*workload.Plan, []workload.Object, error) {
	p, err := workload.NewPlan(f, name, funcyaml.KRM, funcyaml.Composition)
	switch {
	case err != nil:
		return nil, nil, err
	case len(f.Spec.Run.Volumes) > 0:
		return nil, nil, errors.New("func.yaml has volumes, which a FunctionConfig cannot give; put them in the runner's base-pod-template")
	case len(f.Spec.Deploy.Subscriptions) > 0:
		return nil, nil, fmt.Errorf("func.yaml has subscriptions, and a %s function takes no events", f.Spec.Kind())
	}
	d := f.Spec.Deploy
	err = errors.Join(workload.Refuse(name, "take that out", map[string]bool{
		"domain":                                      f.Spec.Domain != "",
		"deploy.healthEndpoints":                      d.HealthEndpoints != funcyaml.HealthEndpoints{},
		"deploy.options.scale.metric":                 d.Options.Scale.Metric == "rps",
		"deploy.options.scale.utilization":            d.Options.Scale.Utilization != nil,
		"deploy.options.resources.limits.concurrency": *cmp.Or(d.Options.Resources.Limits.Concurrency, new(int64)) > 0,
	}), workload.Refuse(name, "name the Secret in the runner's base-pod-template instead", map[string]bool{"deploy.imagePullSecret": d.ImagePullSecret != ""}))
	if err != nil {
		return nil, nil, err
	}
	image, err := function.ByImage(f.Image, "", "")
	if err != nil {
		return nil, nil, err
	}
	scale := f.Spec.Deploy.Options.Scale
	pod := workload.Compact(workload.Map{
		"digest": image.Digest, "minWarm": scale.Min, "maxParallelExecutions": scale.Max,
		"templateOverrides": workload.Compact(workload.Map{"serviceAccountName": f.Spec.Deploy.ServiceAccountName, "container": p.Settings()}),
	})
	if scale.Target != nil {
		pod["preferredMaxQueueLength"] = int64(math.Ceil(*scale.Target))
	}
	spec := workload.Map{"image": image.ID, "prefixes": []string{image.Prefix()}, "protocol": string(f.Spec.Kind()), "podExecutor": pod}
	return p, []workload.Object{p.Object(kube.FunctionConfigs, spec)}, nil
}
