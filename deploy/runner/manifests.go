package runner

import (
	"errors"
	"fmt"
	"maps"
	"math"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/deploy/internal/workload"
	"github.com/fnpipe/fnpipe/function"
)

// imageAnnotation records what was deployed, since a FunctionConfig names only a repository.
const imageAnnotation = "fnpipe.dev/image"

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
	image, err := function.ByImage(f.Image, "", "")
	if err != nil {
		return nil, nil, err
	}
	p.Annotations[imageAnnotation] = f.Image

	scale := f.Spec.Deploy.Options.Scale
	// An apply would store an empty map as null, so one field is always given.
	pod := workload.Map{"tags": []string{"*"}}
	maps.Copy(pod, workload.Compact(workload.Map{
		"minWarm": scale.Min, "maxParallelExecutions": scale.Max,
		"templateOverrides": workload.Compact(workload.Map{"serviceAccountName": f.Spec.Deploy.ServiceAccountName, "container": p.Settings()}),
	}))
	if scale.Target != nil && scale.Metric != "rps" {
		pod["preferredMaxQueueLength"] = int64(math.Ceil(*scale.Target))
	}
	spec := workload.Map{"image": image.ID, "prefixes": []string{image.Prefix()}, "protocol": string(f.Spec.Kind()), "podExecutor": pod}
	return p, []workload.Object{p.Object(configs, spec)}, nil
}
