package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/kube"
)

var (
	compositionKind = kube.Kind{APIVersion: crossplane.OwnAPIVersion, Name: crossplane.CompositionKind, Plural: "compositions"}
	revisionKind    = kube.Kind{APIVersion: crossplane.OwnAPIVersion, Name: "CompositionRevision", Plural: "compositionrevisions"}
	functionKind    = kube.Kind{APIVersion: crossplane.OwnAPIVersion, Name: crossplane.FunctionKind, Plural: "functions"}
)

type composition struct {
	Metadata crossplane.Metadata
	Spec     struct {
		Pipeline []struct{ FunctionRef crossplane.NameReference }
	}
	Status struct{ InUse []struct{ Revision string } }
}

type revision struct {
	Metadata crossplane.Metadata
	Spec     struct {
		Functions []struct{ Name, Package string }
	}
}

// checkUnused refuses to delete a function that the controller calls. Its ID would fall
// to the public catalog, and so another's program could decide what the XRs compose.
func checkUnused(ctx context.Context, client *kube.Client, live config) error {
	override := fmt.Sprintf(`"kubectl delete functionconfigs.fnpipe.dev %s --namespace %s" deletes it regardless`, live.Metadata.Name, live.Metadata.Namespace)
	compositions, compositionsErr := listAny[composition](ctx, client, compositionKind)
	revisions, revisionsErr := listAny[revision](ctx, client, revisionKind)
	functions, functionsErr := listAny[crossplane.Function](ctx, client, functionKind)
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
func usersOf(live config, compositions []composition, revisions []revision, functions []crossplane.Function) (users []string) {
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
			revisionsWithIt[r.Metadata.Name] = revisionsWithIt[r.Metadata.Name] || isIt(fn.Name, fn.Package)
		}
	}
	for _, c := range compositions {
		calls := false
		for _, step := range c.Spec.Pipeline {
			calls = calls || isIt(step.FunctionRef.Name, images[step.FunctionRef.Name])
		}
		if calls {
			users = append(users, "the Composition "+c.Metadata.Name)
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
