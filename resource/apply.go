package resource

import (
	"slices"

	"github.com/fnpipe/fnpipe/api/kpt"
)

// LocalConfigAnnotation, unless it is "false", marks a resource that is not meant for a cluster.
const LocalConfigAnnotation = "config.kubernetes.io/local-config"

// IsForACluster is false for local config, and for what only kpt and kustomize read: a Kptfile,
// the inventory of "kpt live", a config in the group of kpt's functions, and a kustomization.
func (r *Resource) IsForACluster() bool {
	group, _ := r.GroupVersion()
	isKpts := group == "fn.kpt.dev" || group == "kpt.dev" && (r.Kind() == kpt.Kind || r.Kind() == "ResourceGroup")
	local := r.Annotation(LocalConfigAnnotation)
	return (local == "" || local == "false") && !isKpts && !r.IsKptfile() && !r.isKustomization()
}

// ForApply returns the resources that a cluster should get, with the Namespaces and CRDs that others need first.
// It takes off the annotations that say where they were.
func ForApply(resources []*Resource) (kept []*Resource) {
	for _, r := range resources {
		if r.IsForACluster() {
			TakePlace(r.Root)
			// With no path it is printed as YAML. A reader that meets JSON first expects nothing else.
			kept = append(kept, &Resource{Root: r.Root, Index: NoIndex, origin: r.origin})
		}
	}
	slices.SortStableFunc(kept, func(a, b *Resource) int { return a.applyRank() - b.applyRank() })
	return kept
}

func (r *Resource) applyRank() int {
	if group, _ := r.GroupVersion(); group == "" && r.Kind() == "Namespace" || group == "apiextensions.k8s.io" {
		return 0
	}
	return 1
}
