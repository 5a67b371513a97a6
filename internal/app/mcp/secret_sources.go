package mcp

import (
	"cmp"
	"context"
	"os"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/lifecycle"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/project"
	"github.com/fnpipe/fnpipe/resource"
)

const functionLabel = "function.knative.dev/name"

func (s *secrets) learnResources(resources []*resource.Resource) {
	for _, r := range resources {
		s.learnFrom(r.Root)
	}
}

// learnFromSteps makes each step's output known as it comes, since a later step may quote it and fail.
func (s *secrets) learnFromSteps(choices []plan.Choice) {
	for i, choice := range choices {
		offer := *choice.Offer
		choices[i].Offer = &offer
		offer.KRM = func(ctx context.Context) (function.KRM, error) {
			fn, err := choice.Offer.KRM(ctx)
			return function.KRMFunc(func(ctx context.Context, list *function.ResourceList) error {
				err := fn.Process(ctx, list)
				s.learnResources(list.Items)
				return err
			}), err
		}
	}
}

// learnFile learns a file's Secrets. A file that cannot be read is for its loader to report.
func (s *secrets) learnFile(name string) {
	documents, _ := manifest.Read(name, false)
	for _, d := range documents {
		if d.Tree.Get("kind") == nil {
			d.Tree.SetString("kind", "Secret") // as credentials may be written
		}
		s.learnFrom(d.Tree)
	}
}

// learnProject learns the variables that func.yaml takes from the environment, to keep them out of the file.
func (s *secrets) learnProject(p *project.Project) {
	for _, env := range slices.Concat(p.Run.Envs, p.Build.BuildEnvs) {
		if value, err := funcyaml.ParseValue(env.Value); err == nil && value.Source == funcyaml.FromEnv {
			s.learn(os.Getenv(value.Text))
		}
	}
}

// secretsOf names the Secrets that a pod is given.
func secretsOf(pod corev1.Pod) (names []string) {
	for _, container := range pod.Spec.Containers {
		for _, env := range container.Env {
			if env.ValueFrom != nil && env.ValueFrom.SecretKeyRef != nil {
				names = append(names, env.ValueFrom.SecretKeyRef.Name)
			}
		}
		for _, source := range container.EnvFrom {
			if source.SecretRef != nil {
				names = append(names, source.SecretRef.Name)
			}
		}
	}
	for _, volume := range pod.Spec.Volumes {
		if volume.Secret != nil {
			names = append(names, volume.Secret.SecretName)
		}
		for _, source := range cmp.Or(volume.Projected, &corev1.ProjectedVolumeSource{}).Sources {
			if source.Secret != nil {
				names = append(names, source.Secret.Name)
			}
		}
	}
	return names
}

// learnDeployed learns the Secrets that a function's pods are given, which they may print.
// It warns of those that it cannot read.
func (c *call) learnDeployed(ctx context.Context, place lifecycle.Place, name string) {
	client, err := kube.New(kube.Options(place.Cluster))
	if err != nil {
		return // The tool itself fails for the same reason.
	}
	namespace, selector := cmp.Or(place.Namespace, client.Namespace), functionLabel+"="+name
	pods, err := kube.List[corev1.Pod](ctx, client, kube.Pods, namespace, kube.Selector{Labels: selector})
	if err != nil {
		return // Without its pods, nothing that it printed can be read either.
	}
	var names []string
	for _, pod := range pods {
		names = append(names, secretsOf(pod)...)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		var secret corev1.Secret
		if err := client.Get(ctx, kube.Secrets, namespace, name, &secret); err != nil {
			c.log.Warnf("the Secret %s cannot be read, so its values are not redacted: %v", name, err)
		}
		for _, value := range secret.Data {
			c.secrets.learn(string(value))
		}
	}
}
