package configsync

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/functionconfig"
)

// specChanges leaves out status, or replicas of two versions could answer each other's writes for ever.
var specChanges = predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.LabelChangedPredicate{})

// judge fills in the status of the entries that a snapshot was made from.
func (s *syncer) judge(entries []entry, rejected []functionconfig.Rejection) {
	for i := range entries {
		e := &entries[i]
		e.status.ObservedGeneration, e.status.AppliedGeneration = e.source.GetGeneration(), e.source.GetGeneration()
		if s.Check != nil {
			if err := s.Check(e.object); err != nil {
				e.status.Error = err.Error()
			}
		}
	}
	for _, r := range rejected {
		loser := &entries[r.Index]
		loser.status.AppliedGeneration, loser.status.Error = 0, r.Err.Error()
		if conflict, ok := errors.AsType[*functionconfig.ConflictError](r.Err); ok {
			winner := &entries[slices.IndexFunc(entries, func(e entry) bool { return e.object.String() == conflict.Winner.String() })]
			winner.status.ConflictsWith = append(winner.status.ConflictsWith, loser.object.String())
			loser.status.ConflictsWith = []string{winner.object.String()}
		}
	}
}

func (s *syncer) report(ctx context.Context, e entry) error {
	config, ours := e.source.(*cluster.FunctionConfig)
	switch {
	case !ours:
		return s.reportToPorch(ctx, e)
	case config.DeletionTimestamp != nil:
		return nil
	}
	// The cache may not show the last write yet, so what was written counts too.
	current := map[Component]cluster.ComponentStatus{Runner: config.Status.Runner, Controller: config.Status.Controller}[s.Component]
	if last, wrote := s.written[config.UID]; reflect.DeepEqual(current, e.status) && (!wrote || reflect.DeepEqual(last, e.status)) {
		delete(s.written, config.UID)
		return nil
	}
	s.written[config.UID] = e.status
	// In a merge patch null removes a field, and the other component's part is left alone.
	return s.patchStatus(ctx, config, string(s.Component), map[string]any{
		"observedGeneration": e.status.ObservedGeneration,
		"appliedGeneration":  nullIfZero(e.status.AppliedGeneration),
		"error":              nullIfZero(e.status.Error),
		"conflictsWith":      e.status.ConflictsWith,
	})
}

// forgetDeleted keeps the record of writes from growing.
func (s *syncer) forgetDeleted(entries []entry) {
	kept := map[types.UID]cluster.ComponentStatus{}
	for _, e := range entries {
		if status, ok := s.written[e.source.GetUID()]; ok {
			kept[e.source.GetUID()] = status
		}
	}
	s.written = kept
}

func (s *syncer) patchStatus(ctx context.Context, object client.Object, field string, value any) error {
	patch, err := json.Marshal(map[string]any{"status": map[string]any{field: value}})
	if err != nil {
		return err
	}
	return s.mgr.GetClient().Status().Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))
}

func nullIfZero[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}
