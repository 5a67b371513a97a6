package composite

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/object"
)

// target is a desired resource on its way into the cluster.
type target struct {
	// name is its name in the pipeline. The connection Secret has none.
	name string
	id   object.Identity
	// live is nil if it does not exist yet.
	desired, live *unstructured.Unstructured
	// err says why it cannot be, or was not, applied.
	err error
}

func (t *target) String() string {
	if t.name == "" {
		return "the connection " + t.id.String()
	}
	return fmt.Sprintf("composed resource %q (%s)", t.name, t.id)
}

// targetsOf checks each desired resource, and starts to watch it.
func (p *pass) targetsOf(ctx context.Context, outcome *compose.Outcome) (targets []*target, err error) {
	for _, c := range outcome.Desired {
		targets = append(targets, newTarget(c.Name, c.Desired))
	}
	// Crossplane leaves the field to a newer XR's own functions, which may use it for something else.
	if p.legacy() || len(outcome.ConnectionDetails) > 0 {
		if secret := outcome.ConnectionSecret(p.seen, p.definition.Spec.ConnectionSecretKeys); secret != nil {
			targets = append(targets, newTarget("", secret))
		}
	}
	claimed := map[object.Identity]*target{}
	for _, t := range targets {
		t.err = p.admit(ctx, t)
		if first := claimed[t.id.Unversioned()]; first != nil {
			return nil, fmt.Errorf("%s and %s are the same object", first, t)
		}
		claimed[t.id.Unversioned()] = t
	}
	return targets, nil
}

func newTarget(name string, desired *structpb.Struct) *target {
	t := &target{name: name, id: object.Identify(desired), desired: fromStruct(desired)}
	// A function that copies an observed resource would make these into conditions of the apply.
	for _, field := range []string{"uid", "resourceVersion", "managedFields", "creationTimestamp", "generation"} {
		unstructured.RemoveNestedField(t.desired.Object, "metadata", field)
	}
	return t
}

func (p *pass) admit(ctx context.Context, t *target) error {
	switch namespaced, err := p.isNamespaced(kindOf(t.id)); {
	case err != nil:
		return err
	case !namespaced && p.namespaced():
		return errors.New("a namespaced composite resource cannot compose a cluster-scoped kind")
	case !namespaced:
		t.id.Namespace = ""
		t.desired.SetNamespace("")
	case t.id.Namespace == "":
		return errors.New("it needs a metadata.namespace")
	}
	if t.id.Unversioned() == identify(p.xr).Unversioned() {
		return errors.New("it is the composite resource itself")
	}
	var err error
	if i := slices.IndexFunc(p.existing, func(e existing) bool { return identify(e.live) == t.id }); i >= 0 {
		t.live = p.existing[i].live
	} else if t.live, err = p.read(ctx, t.id, false); t.live == nil {
		return err
	}
	// Should another controller take it after this check, the API server refuses a second one.
	switch owner := metav1.GetControllerOfNoCopy(t.live); {
	case owner != nil && owner.UID != p.uid:
		return fmt.Errorf("it is controlled by %s %s", owner.Kind, owner.Name)
	case owner == nil && t.name == "" && t.live.Object["type"] != crossplane.ConnectionSecretType:
		return errors.New("a Secret of another type already has that name")
	}
	return nil
}

// leftovers returns what the XR controls but will not apply. It goes by identity, so a
// resource that is renamed in the pipeline stays, and one that changes its kind goes.
func (p *pass) leftovers(targets []*target) (left []existing) {
	accounted := make(map[object.Identity]bool, len(targets))
	for _, t := range targets {
		accounted[t.id.Unversioned()] = t.err == nil
	}
	for _, e := range p.existing {
		if id := identify(e.live).Unversioned(); e.controlled && !accounted[id] {
			left, accounted[id] = append(left, e), true
		}
	}
	return left
}
