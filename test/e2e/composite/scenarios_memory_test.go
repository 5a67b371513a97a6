package composite

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/executor/builtin"
	objects "github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/xr"
	"github.com/fnpipe/fnpipe/internal/xr/memory"
	"github.com/fnpipe/fnpipe/plan"
)

func TestScenariosInMemory(t *testing.T) {
	playScenarios(t, func(t *testing.T, scope, composition string) stage {
		s := &memoryStage{T: t, cluster: &memory.Cluster{Validates: true}}
		s.decode(fmt.Sprintf(thingDefinition, scope), &s.definition)
		must(t, s.cluster.Schemas.AddDefinition(&s.definition))
		s.recompose(composition)
		return s
	})
}

func (s *memoryStage) decode(text string, into any) {
	documents, err := manifest.Parse("scenario", []byte(s.expand(text)))
	must(s, err)
	must(s, documents[0].Decode(into))
}

func (s *memoryStage) recompose(text string) {
	s.composition = crossplane.Composition{}
	s.decode(text, &s.composition)
	steps, err := compose.Steps(&s.composition, nil)
	must(s, err)
	choices, err := (&plan.Planner{Executors: []executor.Executor{&builtin.Executor{}}}).Plan(s.Context(), steps)
	must(s, err)
	s.pipeline, err = compose.Open(s.Context(), &s.composition, choices)
	must(s, err)
}

type memoryStage struct {
	*testing.T
	cluster     *memory.Cluster
	definition  crossplane.Definition
	composition crossplane.Composition
	pipeline    *compose.Pipeline
}

func (s *memoryStage) Select(context.Context, *structpb.Struct) (*crossplane.Composition, error) {
	return &s.composition, nil
}

func (s *memoryStage) Run(ctx context.Context, _ *crossplane.Composition, request compose.Request) (*compose.Outcome, error) {
	return s.pipeline.Run(ctx, request)
}

func (*memoryStage) Revision() xr.Revision { return xr.Revision{} }

func (*memoryStage) expand(text string) string {
	return strings.NewReplacer("$NAME", "shop", "$GROUP", "example.org").Replace(text)
}

func (s *memoryStage) fetch(id objects.Identity) *structpb.Struct {
	o, err := s.cluster.Get(s.Context(), id)
	must(s, err)
	return o
}

func (s *memoryStage) merge(o *structpb.Struct) {
	id := objects.Identify(o)
	if live := s.fetch(id); live != nil {
		_, err := s.cluster.Patch(s.Context(), live, o)
		must(s, err)
	} else {
		s.cluster.Put(objects.SetText(o, memory.UID(id), "metadata", "uid"))
	}
}

func (s *memoryStage) remove(id objects.Identity) {
	must(s, s.cluster.Delete(s.Context(), s.fetch(id)))
}

// settle makes one pass to act, and one to see the effect. A third must not undo that.
func (s *memoryStage) settle(check func() error) {
	reconciler := xr.Reconciler{Dialect: xr.Own, Cluster: s.cluster, Composer: s, Definition: &s.definition, Now: memory.Epoch, Grace: xr.DefaultGrace, Predicts: true}
	for pass := range 3 {
		things, err := s.cluster.List(s.Context(), xr.Query{Identity: objects.Identity{APIVersion: "example.org/v1", Kind: "Thing"}})
		must(s, err)
		for _, thing := range things {
			_, _ = reconciler.Reconcile(s.Context(), thing) // The conditions have the failure.
		}
		if pass > 0 {
			must(s, check())
		}
	}
}
