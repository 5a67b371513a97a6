package xrender

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/plan"
)

// together is an executor whose functions finish starting only once all have begun to.
type together struct{ starts sync.WaitGroup }

func (*together) Name() string { return "together" }

func (e *together) Offers(context.Context, executor.Request) ([]executor.Offer, error) {
	return []executor.Offer{{Composition: func(context.Context) (function.Composition, error) {
		e.starts.Done()
		e.starts.Wait()
		return function.CompositionFunc(func(context.Context, *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
			return &fnv1.RunFunctionResponse{}, nil
		}), nil
	}}}, nil
}

func TestOneCompositionsSlowFunctionDoesNotHoldUpAnothers(t *testing.T) {
	dir, e := t.TempDir(), &together{}
	for _, kind := range []string{"Shop", "Bank"} {
		e.starts.Add(1)
		text := fmt.Sprintf(`{apiVersion: example.org/v1, kind: %[1]s, metadata: {name: one}}
---
{apiVersion: apiextensions.crossplane.io/v1, kind: Composition, metadata: {name: %[1]s}, spec: {
  compositeTypeRef: {apiVersion: example.org/v1, kind: %[1]s}, mode: Pipeline, pipeline: [{step: only, functionRef: {name: slow}}]}}`, kind)
		if err := os.WriteFile(filepath.Join(dir, kind+".yaml"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	sources := Sources{Composites: dir, Compositions: dir}
	catalog, err := LoadCatalog(sources)
	if err != nil {
		t.Fatal(err)
	}
	world, err := Load(catalog, sources)
	if err != nil {
		t.Fatal(err)
	}
	rendered := 0
	err = world.Render(t.Context(), &plan.Planner{Executors: []executor.Executor{e}}, Options{}, func(r Report) error {
		rendered++
		return r.Err
	})
	if err != nil || rendered != 2 {
		t.Errorf("rendered %d XRs: %v", rendered, err)
	}
}
