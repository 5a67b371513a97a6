package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/kube"
)

// checkUnused refuses to delete a function that the controller calls. Its ID would fall
// to the public catalog, and so another's program could decide what the XRs compose.
func checkUnused(ctx context.Context, client *kube.Client, live config) error {
	override := fmt.Sprintf(`"kubectl delete functionconfigs.fnpipe.dev %s --namespace %s" deletes it regardless`, live.Metadata.Name, live.Metadata.Namespace)
	compositions, compositionsErr := listAny[cluster.Composition](ctx, client, kube.Compositions)
	revisions, revisionsErr := listAny[cluster.CompositionRevision](ctx, client, kube.Revisions)
	functions, functionsErr := listAny[crossplane.Function](ctx, client, kube.Functions)
	if err := cmp.Or(compositionsErr, revisionsErr, functionsErr); err != nil {
		return fmt.Errorf("cannot tell whether a Composition uses %s: %w; %s", live.Metadata.Name, err, override)
	}
	if users := usersOf(live, compositions, revisions, functions); len(users) > 0 {
		return fmt.Errorf("%s is used by %s, which could get another function of that name in its place; take it out there first, or else %s",
			live.Metadata.Name, strings.Join(users, ", "), override)
	}
	return nil
}

// listAny finds none of a kind that the cluster lacks.
func listAny[T any](ctx context.Context, client *kube.Client, kind kube.Kind) ([]T, error) {
	if served, err := client.Serves(ctx, kind); !served {
		return nil, err
	}
	return kube.List[T](ctx, client, kind, "", kube.Selector{})
}

// usersOf names the Compositions that call a function, and the earlier revisions that XRs still have.
func usersOf(live config, compositions []cluster.Composition, revisions []cluster.CompositionRevision, functions []crossplane.Function) (users []string) {
	isIt := func(name, image string) bool {
		if image == "" {
			return name == live.Spec.Image
		}
		ref, err := function.ByImage(image, "", "")
		return err == nil && ref.ID == live.Spec.Image && slices.Contains(live.Spec.Prefixes, ref.Prefix())
	}
	images, revisionsWithIt := map[string]string{}, map[string]bool{}
	for _, fn := range functions {
		images[fn.Metadata.Name] = fn.Spec.Package
	}
	for _, r := range revisions {
		for _, fn := range r.Spec.Functions {
			revisionsWithIt[r.Name] = revisionsWithIt[r.Name] || isIt(fn.Name, fn.Package)
		}
	}
	for _, c := range compositions {
		calls := false
		for _, step := range c.Spec.Pipeline {
			calls = calls || isIt(step.FunctionRef.Name, images[step.FunctionRef.Name])
		}
		if calls {
			users = append(users, "the Composition "+c.Name)
			continue
		}
		for _, use := range c.Status.InUse {
			if revisionsWithIt[use.Revision] {
				users = append(users, "the CompositionRevision "+use.Revision)
			}
		}
	}
	return users
}
