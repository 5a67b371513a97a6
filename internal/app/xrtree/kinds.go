package xrtree

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/kube"
)

// apiResource is a kind as discovery describes it. Name is the plural.
type apiResource struct {
	Name, SingularName, Kind string
	ShortNames               []string
	Namespaced               bool

	apiVersion string
}

func (a apiResource) isCalled(name string) bool {
	return name == a.Name || name == a.SingularName || name == strings.ToLower(a.Kind) || slices.Contains(a.ShortNames, name)
}

// served returns the kinds of an apiVersion, and asks for them only once.
func (r *reader) served(ctx context.Context, apiVersion string) ([]apiResource, error) {
	load, _ := r.kinds.LoadOrStore(apiVersion, sync.OnceValues(func() ([]apiResource, error) {
		var list struct{ Resources []apiResource }
		if err := r.get(ctx, kube.Path(apiVersion, ""), &list); err != nil && !kube.IsNotFound(err) {
			return nil, err
		}
		for i := range list.Resources {
			list.Resources[i].apiVersion = apiVersion
		}
		return slices.DeleteFunc(list.Resources, func(a apiResource) bool { return strings.Contains(a.Name, "/") }), nil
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
	var list struct {
		Groups []struct {
			Name     string
			Versions []struct{ GroupVersion string }
		}
	}
	if err := r.get(ctx, "/apis", &list); err != nil {
		return nil, err
	}
	if only == "" {
		groups = [][]string{{"v1"}}
	}
	for _, group := range list.Groups {
		if only != "" && only != group.Name {
			continue
		}
		var versions []string
		for _, version := range group.Versions {
			versions = append(versions, version.GroupVersion)
		}
		groups = append(groups, versions)
	}
	return groups, nil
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
