package xrtree

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fnpipe/fnpipe/api/crossplane"
)

// apiResource is a kind as discovery describes it. Name is the plural.
type apiResource struct {
	metav1.APIResource
	apiVersion string
}

func (a apiResource) isCalled(name string) bool {
	return name == a.Name || name == a.SingularName || name == strings.ToLower(a.Kind) || slices.Contains(a.ShortNames, name)
}

// served returns the kinds of an apiVersion, and asks for them only once.
func (r *reader) served(ctx context.Context, apiVersion string) ([]apiResource, error) {
	load, _ := r.kinds.LoadOrStore(apiVersion, sync.OnceValues(func() (kinds []apiResource, err error) {
		err = r.request(func() error {
			resources, err := r.client.Resources(ctx, apiVersion)
			for _, served := range resources {
				if !strings.Contains(served.Name, "/") {
					kinds = append(kinds, apiResource{served, apiVersion})
				}
			}
			return err
		})
		return kinds, err
	}))
	return load.(func() ([]apiResource, error))()
}

func (r *reader) kindOf(ctx context.Context, apiVersion, kind string) (apiResource, error) {
	kinds, err := r.served(ctx, apiVersion)
	if err != nil {
		return apiResource{}, err
	}
	at := slices.IndexFunc(kinds, func(a apiResource) bool { return a.Kind == kind })
	if at < 0 {
		return apiResource{}, fmt.Errorf("the cluster has no kind %s in %s", kind, apiVersion)
	}
	return kinds[at], nil
}

// findKind resolves what a user typed. Of several groups the core one wins, then ours.
func (r *reader) findKind(ctx context.Context, typed string) (apiResource, error) {
	name, group, _ := strings.Cut(strings.ToLower(typed), ".")
	groups, err := r.versionsByGroup(ctx, group)
	if err != nil {
		return apiResource{}, err
	}
	found, errs := make([]apiResource, len(groups)), make([]error, len(groups))
	var searches sync.WaitGroup
	for i, versions := range groups {
		searches.Go(func() { found[i], errs[i] = r.search(ctx, versions, name) })
	}
	searches.Wait()
	found = slices.DeleteFunc(found, func(a apiResource) bool { return a.Kind == "" })
	var choices []string
	for _, kind := range found {
		if len(found) == 1 || kind.apiVersion == "v1" || kind.apiVersion == crossplane.OwnAPIVersion {
			return kind, nil
		}
		group, _, _ := strings.Cut(kind.apiVersion, "/")
		choices = append(choices, kind.Name+"."+group)
	}
	if len(choices) > 0 {
		return apiResource{}, fmt.Errorf("%q is ambiguous; use one of %s", typed, strings.Join(choices, ", "))
	}
	for _, err := range errs {
		if err != nil {
			return apiResource{}, fmt.Errorf("found no kind %q, but could not search every API group: %w", typed, err)
		}
	}
	return apiResource{}, fmt.Errorf("the cluster has no kind %q", typed)
}

// versionsByGroup returns the apiVersions of one group, or with "" of each, preferred ones first.
func (r *reader) versionsByGroup(ctx context.Context, only string) (groups [][]string, err error) {
	all, err := r.client.Groups(ctx)
	for _, group := range all {
		if only != "" && only != group.Name {
			continue
		}
		var versions []string
		for _, version := range group.Versions {
			versions = append(versions, version.GroupVersion)
		}
		groups = append(groups, versions)
	}
	return groups, err
}

func (r *reader) search(ctx context.Context, apiVersions []string, name string) (apiResource, error) {
	for _, apiVersion := range apiVersions {
		kinds, err := r.served(ctx, apiVersion)
		if err != nil {
			return apiResource{}, err
		}
		if at := slices.IndexFunc(kinds, func(a apiResource) bool { return a.isCalled(name) }); at >= 0 {
			return kinds[at], nil
		}
	}
	return apiResource{}, nil
}
