package revision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
	"github.com/fnpipe/fnpipe/internal/xr"
)

const parallelMoves = 8

// memory saves work between the reconciles of one Composition.
type memory struct {
	uid     string
	drafted *draft
	// highest is the highest revision number so far, which the cache may not show yet.
	highest int64
}

// run is one reconcile of one Composition.
type run struct {
	*Controller
	*memory
	reads       *watch.Pass
	composition *unstructured.Unstructured
	history     History
	// composites has its XRs, by UID.
	composites map[string]*unstructured.Unstructured
}

// reconcile returns when the next is due if nothing changes.
func (r *run) reconcile(ctx context.Context) (due time.Duration, err error) {
	var spec struct {
		Rollout              cluster.RolloutSpec `json:"rollout"`
		RevisionHistoryLimit int32               `json:"revisionHistoryLimit"`
	}
	fields, _ := r.composition.Object["spec"].(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &spec); err != nil {
		return 0, err
	}
	if r.history, err = ReadHistory(ctx, r.reads, r.Cluster, r.composition.GetName()); err != nil {
		return 0, err
	}
	d, err := r.draft(ctx)
	if err != nil {
		return 0, err
	}
	before := StateOf(r.composition)
	status := *before.DeepCopy()
	var unwritten error
	if d.err == nil {
		if unwritten = r.revise(ctx, d.object); isBehind(unwritten) {
			return 0, unwritten
		} else if unwritten == nil {
			status.LatestRevision = d.object.GetName()
		}
	}
	members, err := r.members(ctx)
	if err != nil {
		return 0, err
	}
	status.InUse, status.Rollouts, due = usesOf(members), nil, max(time.Until(d.expires), time.Millisecond)
	var moves []move
	for _, s := range r.steps(before, members, paceOf(spec.Rollout, r.Interval)) {
		status.Rollouts, moves, due = append(status.Rollouts, s.Rollout), append(moves, s.moves...), min(due, cmp.Or(s.due, due))
	}
	conclude(&status, before.generation, cmp.Or(d.err, unwritten))
	// A stage is on record before it begins.
	if err := r.report(ctx, before, status); err != nil {
		return 0, err
	}
	return due, errors.Join(unwritten, r.moveAll(ctx, moves), r.prune(ctx, r.history.surplus(spec.RevisionHistoryLimit, status)))
}

// members reads and watches the XRs that have a revision of the Composition.
func (r *run) members(ctx context.Context) (members []member, _ error) {
	name, path := r.composition.GetName(), r.Definition.Setting("compositionRef", "name")
	query := watch.Query{Match: func(o *unstructured.Unstructured) bool { return text(o.Object, path...) == name }}
	r.composites = map[string]*unstructured.Unstructured{}
	for _, source := range r.Sources {
		listed, err := r.reads.List(ctx, source, query)
		if err != nil {
			return nil, err
		}
		for _, o := range listed {
			if m := memberOf(o, r.Definition); m.revision != "" {
				members, r.composites[m.uid] = append(members, m), o
			}
		}
	}
	return members, nil
}

// steps advances the rollout of each selector that is in use and matches a revision.
func (r *run) steps(before State, members []member, p pace) (steps []step) {
	groups, usable := map[string][]member{"": nil}, r.history.For(r.Kind)
	for _, m := range members {
		if !m.manual {
			groups[m.selector] = append(groups[m.selector], m)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		var selector labels.Set
		if key != "" {
			selector = SettingsOf(r.composites[groups[key][0].uid], r.Definition).Selector
		}
		if target := usable.latest(selector); target != nil {
			steps = append(steps, advance(before.rollout(key), target.Name, usable, groups[key], p, time.Now()))
		}
	}
	return steps
}

func usesOf(members []member) (uses []cluster.RevisionUse) {
	byName := map[string]cluster.RevisionUse{}
	for _, m := range members {
		use := byName[m.revision]
		if use.Revision, use.Total = m.revision, use.Total+1; m.manual {
			use.Pinned++
		}
		if m.hold != "" {
			use.Holding++
		}
		byName[m.revision] = use
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b cluster.RevisionUse) int { return cmp.Compare(a.Revision, b.Revision) })
}

// conclude sets the conditions. failure is why the Composition, as it is, has no revision.
func conclude(status *cluster.CompositionStatus, generation int64, failure error) {
	revised := metav1.Condition{Type: cluster.ConditionRevised, Status: metav1.ConditionTrue, Reason: "Resolved", ObservedGeneration: generation}
	rolledOut := metav1.Condition{Type: cluster.ConditionRolledOut, Status: metav1.ConditionTrue, Reason: cluster.RolloutComplete, ObservedGeneration: generation}
	if len(status.Rollouts) == 0 || status.Rollouts[0].Revision != status.LatestRevision {
		rolledOut.Status, rolledOut.Reason = metav1.ConditionFalse, cluster.ReasonUndone
		rolledOut.Message = "Its own revision, " + status.LatestRevision + ", is withdrawn."
	}
	for _, r := range status.Rollouts {
		if r.Phase != cluster.RolloutComplete && rolledOut.Reason != cluster.RolloutHalted {
			rolledOut.Status, rolledOut.Reason, rolledOut.Message = metav1.ConditionFalse, r.Phase, r.Message
		}
	}
	if failure != nil {
		revised.Status, revised.Reason, revised.Message = metav1.ConditionFalse, "ReconcileError", xr.Shorten(failure.Error())
		rolledOut.Status, rolledOut.Reason, rolledOut.Message = metav1.ConditionFalse, cluster.RolloutHalted, "No revision can be made: "+revised.Message
	}
	meta.SetStatusCondition(&status.Conditions, revised)
	meta.SetStatusCondition(&status.Conditions, rolledOut)
}

// report writes the status if it differs, and tells of a halt.
func (r *run) report(ctx context.Context, before State, status cluster.CompositionStatus) (err error) {
	was, is := meta.FindStatusCondition(before.Conditions, cluster.ConditionRolledOut), meta.FindStatusCondition(status.Conditions, cluster.ConditionRolledOut)
	halted := is.Reason == cluster.RolloutHalted
	if gauge := haltedRollouts.WithLabelValues(r.composition.GetName()); halted {
		gauge.Set(1)
	} else {
		gauge.Set(0)
	}
	if equality.Semantic.DeepEqual(before.CompositionStatus, status) {
		return nil
	}
	next := &unstructured.Unstructured{Object: maps.Clone(r.composition.Object)}
	if next.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&status); err != nil {
		return err
	}
	if _, err := r.resource("compositions").UpdateStatus(ctx, next, metav1.UpdateOptions{FieldManager: fieldManager}); err != nil {
		return fmt.Errorf("cannot write its status: %w", err)
	}
	if halted && (was == nil || was.Reason != is.Reason) {
		r.announce(ctx, corev1.EventTypeWarning, "HaltRollout", is.Message)
	}
	return nil
}

func (r *run) announce(ctx context.Context, severity, reason, message string) {
	log.FromContext(ctx).Info(message, "reason", reason)
	r.Events.Event(r.composition, severity, reason, message)
}

// moveAll names the version of each XR that was read, so one that has been pinned since stays where it is.
func (r *run) moveAll(ctx context.Context, moves []move) error {
	var writes errgroup.Group
	writes.SetLimit(parallelMoves)
	for _, m := range moves {
		writes.Go(func() error {
			o, fields := r.composites[m.uid], map[string]any{}
			ref := map[string]any{"name": m.revision, "wasSynced": m.wasSynced}
			if err := unstructured.SetNestedField(fields, ref, r.Definition.Setting("compositionRevisionRef")[1:]...); err != nil {
				return err
			}
			return client.IgnoreNotFound(merge(ctx, r.Composites.Namespace(o.GetNamespace()), o, map[string]any{}, fields))
		})
	}
	return writes.Wait()
}
