package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/project"
)

// clusterPlatforms returns those of the nodes that could run a function. Many users may
// not list nodes, and then the API server's own is the best guess.
func (o DeployOptions) clusterPlatforms(ctx context.Context) ([]v1.Platform, error) {
	client, err := kube.New(kube.Options(o.Cluster))
	if err != nil {
		return nil, err
	}
	nodes, err := kube.List[corev1.Node](ctx, client, kube.Nodes, "", kube.Selector{Labels: corev1.LabelOSStable + "=linux"})
	if err != nil && !kube.IsForbidden(err) {
		return nil, fmt.Errorf("cannot learn the nodes' architectures, which --platform can name: %w", err)
	}
	architectures := architecturesOf(nodes)
	if len(architectures) == 0 {
		guess, err := client.Architecture(ctx)
		if err != nil {
			return nil, fmt.Errorf("cannot learn the cluster's architecture, which --platform can name: %w", err)
		}
		o.warnf("the cluster shows you no node, so the image is built for linux/%s, as its API server is; --platform names others", guess)
		architectures = []string{guess}
	}
	var platforms []v1.Platform
	for _, architecture := range architectures {
		platforms = append(platforms, v1.Platform{OS: "linux", Architecture: architecture})
	}
	return platforms, nil
}

// architecturesOf leaves out the nodes that are kept for other work, unless all are.
func architecturesOf(nodes []corev1.Node) (architectures []string) {
	if open := slices.DeleteFunc(slices.Clone(nodes), isReserved); len(open) > 0 {
		nodes = open
	}
	for _, node := range nodes {
		if architecture := cmp.Or(node.Status.NodeInfo.Architecture, node.Labels[corev1.LabelArchStable]); architecture != "" {
			architectures = append(architectures, architecture)
		}
	}
	slices.Sort(architectures)
	return slices.Compact(architectures)
}

// isReserved passes over the taints of a node's state, such as being new or cordoned, which come and go.
func isReserved(node corev1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && !strings.HasPrefix(taint.Key, "node.")
	})
}

// buildForDeploy builds and pushes the image, for the cluster's platforms unless the options name some.
func buildForDeploy(ctx context.Context, p *project.Project, options DeployOptions) (_ *Built, err error) {
	build := options.Build
	build.Push = !options.NoPush
	if len(build.Platforms) > 0 || build.Reuse {
		return Build(ctx, p, build)
	}
	if build.Platforms, err = options.clusterPlatforms(ctx); err != nil {
		return nil, err
	}
	built, err := Build(ctx, p, build)
	isForeign := func(platform v1.Platform) bool { return platform.Architecture != runtime.GOARCH }
	if err != nil && ctx.Err() == nil && slices.ContainsFunc(build.Platforms, isForeign) {
		err = fmt.Errorf("%w\n  the build was for the cluster's nodes, %v; --platform names others, and --remote builds in the cluster", err, build.Platforms)
	}
	return built, err
}
