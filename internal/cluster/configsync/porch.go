package configsync

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/functionconfig"
)

const (
	porchFinalizer  = "config.porch.kpt.dev/functionconfig-function-runner"
	porchGeneration = "functionRunnerObservedGeneration"
)

func porchList() *unstructured.UnstructuredList {
	return &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": v1alpha1.PorchAPIVersion, "kind": v1alpha1.FunctionConfigKind + "List"}}
}

func (s *syncer) porchEntries(ctx context.Context) (entries []entry, err error) {
	if s.PorchNamespace != "" && s.porch == nil {
		if err := s.watchPorch(ctx); err != nil && !meta.IsNoMatchError(err) {
			return nil, fmt.Errorf("cannot watch Porch's FunctionConfigs: %w", err)
		}
	}
	if s.porch == nil {
		return nil, nil
	}
	list := porchList()
	if err := s.porch.List(ctx, list); err != nil {
		return nil, err
	}
	for i, item := range list.Items {
		e := entry{source: &list.Items[i], object: functionconfig.Object{Name: item.GetName(), Position: v1alpha1.PorchAPIVersion}}
		spec, err := json.Marshal(item.Object["spec"])
		if err := errors.Join(err, json.Unmarshal(spec, &e.object.Spec)); err != nil {
			log.FromContext(ctx).Error(err, "ignoring a FunctionConfig of Porch's", "name", item.GetName())
			continue
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// watchPorch first lists the kind directly: an informer would wait for ever on a missing permission.
func (s *syncer) watchPorch(ctx context.Context) error {
	if err := s.mgr.GetAPIReader().List(ctx, porchList(), client.InNamespace(s.PorchNamespace), client.Limit(1)); err != nil {
		return err
	}
	informers, err := cache.New(s.mgr.GetConfig(), cache.Options{
		HTTPClient: s.mgr.GetHTTPClient(), Mapper: s.mgr.GetRESTMapper(),
		DefaultNamespaces: map[string]cache.Config{s.PorchNamespace: {}},
	})
	if err != nil {
		return err
	}
	kind := &unstructured.Unstructured{Object: map[string]any{"apiVersion": v1alpha1.PorchAPIVersion, "kind": v1alpha1.FunctionConfigKind}}
	informer, err := informers.GetInformer(ctx, kind)
	if err != nil {
		return err
	}
	changed := func(any) { s.again() }
	if _, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: changed, DeleteFunc: changed, UpdateFunc: func(_, _ any) { s.again() },
	}); err != nil {
		return err
	}
	if err := s.mgr.Add(everyReplica{informers}); err != nil {
		return err
	}
	if informers.WaitForCacheSync(ctx) {
		s.porch = informers
	}
	return ctx.Err()
}

type everyReplica struct{ cache.Cache }

func (everyReplica) NeedLeaderElection() bool { return false }

// reportToPorch leaves status.error alone, since Porch's other components write it too.
func (s *syncer) reportToPorch(ctx context.Context, e entry) error {
	if e.status.Error != "" {
		log.FromContext(ctx).Info("a FunctionConfig of Porch's has a fault", "name", e.object.Name, "fault", e.status.Error)
	}
	if !s.ReplacesPorch {
		return nil
	}
	object := e.source.(*unstructured.Unstructured)
	before := client.MergeFromWithOptions(object.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if controllerutil.RemoveFinalizer(object, porchFinalizer) {
		if err := s.mgr.GetClient().Patch(ctx, object, before); err != nil {
			return err
		}
	}
	if shown, _, _ := unstructured.NestedInt64(object.Object, "status", porchGeneration); shown >= e.status.AppliedGeneration {
		return nil
	}
	return s.patchStatus(ctx, object, porchGeneration, e.status.AppliedGeneration)
}
