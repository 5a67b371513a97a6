package collection

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/outcome"
)

const (
	// membershipIndex finds Objects by the name of the collection that controls them.
	membershipIndex = "collection"
	fieldManager    = "fnpipe.dev/collection"
	parallelWrites  = 8
)

func collectionOf(object client.Object) []string {
	controller := metav1.GetControllerOfNoCopy(object)
	if controller == nil || controller.Kind != collectionKind.Kind || controller.APIVersion != cluster.GroupVersion.String() {
		return nil
	}
	return []string{controller.Name}
}

// syncMembers makes the members those wanted, and counts the ones without a current
// status. One write that fails does not stop the others.
func (r *run) syncMembers(ctx context.Context, t *template, wanted map[string]identity) (unobserved int, err error) {
	var list cluster.ObjectList
	if err := r.client.List(ctx, &list, client.InNamespace(t.Namespace), client.MatchingFields{membershipIndex: r.collection.Name}, client.UnsafeDisableDeepCopy); err != nil {
		return 0, err
	}
	members := make(map[string]*cluster.Object, len(list.Items))
	for i := range list.Items {
		if member := &list.Items[i]; metav1.IsControlledBy(member, r.collection) {
			members[member.Name] = member
		}
	}
	var writes []func() error
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		have, want := members[name], t.member(name, wanted[name])
		if have == nil || !satisfies(have, want) {
			writes = append(writes, func() error { return r.apply(ctx, want) })
			unobserved++
		} else if !(outcome.Conditions{List: &have.Status.Conditions, Generation: have.Generation}).Holds(outcome.Synced) {
			unobserved++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if _, stays := wanted[name]; !stays && members[name].DeletionTimestamp == nil {
			writes = append(writes, func() error { return r.delete(ctx, members[name]) })
		}
	}
	return unobserved, runAll(writes)
}

// runAll returns the first error in the list's order, so that the message is stable.
func runAll(writes []func() error) error {
	errs := make([]error, len(writes))
	var group errgroup.Group
	group.SetLimit(parallelWrites)
	for i, write := range writes {
		group.Go(func() error {
			errs[i] = write()
			return nil
		})
	}
	return cmp.Or(group.Wait(), cmp.Or(errs...))
}

func (r *run) apply(ctx context.Context, member *cluster.Object) error {
	var existing cluster.Object
	err := r.client.Get(ctx, client.ObjectKeyFromObject(member), &existing, client.UnsafeDisableDeepCopy)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	// A deletion with --cascade=orphan leaves members that a new collection can take back.
	orphan := metav1.GetControllerOfNoCopy(&existing) == nil && existing.Labels[cluster.MembershipLabel] == r.collection.Name
	if err == nil && !orphan && !metav1.IsControlledBy(&existing, r.collection) {
		return fmt.Errorf("the name of a member is taken by Object %s, which is not this collection's", member.Name)
	}
	text, err := json.Marshal(member)
	if err != nil {
		return err
	}
	into := &cluster.Object{ObjectMeta: metav1.ObjectMeta{Namespace: member.Namespace, Name: member.Name}}
	if err := r.client.Patch(ctx, into, client.RawPatch(types.ApplyPatchType, text), client.FieldOwner(fieldManager), client.ForceOwnership); err != nil {
		return fmt.Errorf("apply member %s: %w", member.Name, err)
	}
	return nil
}

func (r *run) delete(ctx context.Context, member *cluster.Object) error {
	if err := client.IgnoreNotFound(r.client.Delete(ctx, member, client.Preconditions{UID: &member.UID})); err != nil {
		return fmt.Errorf("delete member %s: %w", member.Name, err)
	}
	log.FromContext(ctx).Info("deleted a member, which only observed", "member", member.Name)
	return nil
}
