package xr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
)

// admitAll lists what is desired, and decides of each whether the XR may have it.
func (p *pass) admitAll(ctx context.Context) error {
	for _, c := range p.Outcome.Desired {
		p.Desired = append(p.Desired, &Resource{Name: c.Name, ID: object.Identify(c.Desired), Desired: c.Desired})
	}
	if secret := p.connectionSecret(); secret != nil {
		p.Desired = append(p.Desired, &Resource{Connection: true, ID: object.Identify(secret), Desired: secret})
	}
	claimed := make(map[object.Identity]*Resource, len(p.Desired))
	for _, r := range p.Desired {
		if !p.Refuses {
			r.Doubt = cmp.Or(p.place(r), p.claim(ctx, r))
		} else if r.Err = p.place(r); r.Err == nil {
			r.Err = p.claim(ctx, r)
		}
		if r.Connection && p.Guards {
			p.markSecret(r)
		}
		if first := claimed[r.ID.Unversioned()]; first != nil && p.Refuses {
			return fmt.Errorf("%s and %s are the same object", first, r)
		} else if first != nil {
			message := fmt.Sprintf("composed resources %q and %q are both %s, and will overwrite each other", first.Name, r.Name, r.ID)
			p.Outcome.Events = append(p.Outcome.Events, compose.Event{Warning: true, Reason: compose.ReasonCompose, Message: p.redactor.Text(message)})
		}
		claimed[r.ID.Unversioned()] = r
	}
	return nil
}

func (p *pass) connectionSecret() *structpb.Struct {
	// A newer XR's own functions may use writeConnectionSecretToRef for something else.
	if !p.Definition.Legacy() && (!p.Connects || len(p.Outcome.ConnectionDetails) == 0) {
		return nil
	}
	return p.Outcome.ConnectionSecret(p.Seen, cmp.Or(p.Definition, &crossplane.Definition{}).Spec.ConnectionSecretKeys)
}

// ErrClusterScoped refuses a resource that its XR could not own.
var ErrClusterScoped = errors.New("a namespaced composite resource cannot compose a cluster-scoped kind")

// place holds a resource to its kind's scope.
func (p *pass) place(r *Resource) error {
	if r.ID.APIVersion == "" {
		return errors.New("it has no apiVersion")
	}
	switch within, err := p.Cluster.Scope(r.ID); {
	case err != nil:
		return err
	case within == scope.Cluster && p.id.Namespace != "":
		return ErrClusterScoped
	case within == scope.Cluster && r.ID.Namespace != "" && p.Refuses:
		r.ID.Namespace, r.Desired = "", object.Set(r.Desired, nil, "metadata", "namespace")
	// An XR in a file may be namespaced and yet leave its namespace to kubectl.
	case within == scope.Namespaced && r.ID.Namespace == "" && p.Definition != nil && p.Definition.Scope() != crossplane.ScopeNamespaced:
		return errors.New("it needs a metadata.namespace")
	}
	return nil
}

// claim finds what already has a resource's name, and refuses what is another's.
func (p *pass) claim(ctx context.Context, r *Resource) (err error) {
	if r.ID.Unversioned() == p.id.Unversioned() {
		return errors.New("it is the composite resource itself")
	}
	if r.Live, err = p.Cluster.Get(ctx, r.ID); r.Live == nil {
		return err
	}
	// Should another controller take it after this check, the API server refuses a second one.
	switch owner := object.Controller(r.Live); {
	case p.controls(r.Live):
		r.Controlled = true
	case owner != nil:
		return fmt.Errorf("it is controlled by %s %s", object.Text(owner, "kind"), object.Text(owner, "name"))
	case r.Connection && object.Text(r.Live, "type") != crossplane.ConnectionSecretType:
		return errors.New("a Secret of another type already has that name")
	case p.Guards:
		return p.mayAdopt(r)
	}
	return nil
}

// applyAll returns an error that names all that failed. One failure does not stop the others.
func (p *pass) applyAll(ctx context.Context, doomed []*Resource) error {
	admitted := slices.DeleteFunc(slices.Clone(p.Desired), func(r *Resource) bool { return r.Err != nil || p.withheld(r) })
	desired := make([]*structpb.Struct, len(admitted))
	for i, r := range admitted {
		// A function that copies an observed resource would make these into conditions of the apply.
		desired[i] = object.WithoutServerFields(r.Desired)
	}
	for i, err := range p.Cluster.Apply(ctx, desired) {
		admitted[i].Err = err
	}
	for _, r := range doomed {
		if r.Wrapper != nil && r.Wrapper.Err == nil {
			p.Replaced = append(p.Replaced, r)
		}
	}
	var failures []string
	for _, r := range p.Desired {
		if r.Err != nil {
			failures = append(failures, fmt.Sprintf("cannot apply %s: %v", r, r.Err))
		}
	}
	if len(failures) > 0 {
		return errors.New(strings.Join(Bounded(failures), "; "))
	}
	return nil
}
