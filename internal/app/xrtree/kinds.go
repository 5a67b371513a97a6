package xrtree

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/kube"
)

func (r *reader) kindOf(ctx context.Context, apiVersion, name string) (kind *kube.Served, _ error) {
	err := r.request(func() (err error) {
		kind, err = r.discovery.Find(ctx, []string{apiVersion}, name)
		return err
	})
	if err == nil && kind == nil {
		err = fmt.Errorf("the cluster has no kind %s in %s", name, apiVersion)
	}
	return kind, err
}

// findKind resolves what a user typed. Of several groups the core one wins, then ours.
func (r *reader) findKind(ctx context.Context, typed string) (*kube.Served, error) {
	name, only, _ := strings.Cut(strings.ToLower(typed), ".")
	groups := r.discovery.Groups
	found, errs := make([]*kube.Served, len(groups)), make([]error, len(groups))
	var searches sync.WaitGroup
	for i, group := range groups {
		if only != "" && only != group.Name {
			continue
		}
		searches.Go(func() {
			errs[i] = r.request(func() (err error) {
				found[i], err = r.discovery.Search(ctx, r.discovery.Versions(group.Name), func(k kube.Served) bool { return slices.Contains(k.Names, name) })
				return err
			})
		})
	}
	searches.Wait()
	found = slices.DeleteFunc(found, func(kind *kube.Served) bool { return kind == nil })
	var choices []string
	for _, kind := range found {
		if len(found) == 1 || kind.APIVersion == "v1" || kind.APIVersion == crossplane.OwnAPIVersion {
			return kind, nil
		}
		group, _, _ := strings.Cut(kind.APIVersion, "/")
		choices = append(choices, kind.Plural+"."+group)
	}
	if len(choices) > 0 {
		return nil, fmt.Errorf("%q is ambiguous; use one of %s", typed, strings.Join(choices, ", "))
	} else if err := cmp.Or(errs...); err != nil {
		return nil, fmt.Errorf("found no kind %q, but could not search every API group: %w", typed, err)
	}
	return nil, fmt.Errorf("the cluster has no kind %q", typed)
}
