//go:build e2e

package composite

import (
	"testing"

	"google.golang.org/protobuf/types/known/structpb"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	objects "github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

func TestScenariosLive(t *testing.T) {
	playScenarios(t, func(t *testing.T, scope, composition string) stage {
		w, _ := running(t, scope, "--deletion-grace=1s")
		w.apply(composition)
		return liveStage{w}
	})
}

type liveStage struct{ *world }

func (s liveStage) objectOf(id objects.Identity) *object {
	o := s.ref(id.APIVersion, id.Kind, id.Name)
	o.SetNamespace(id.Namespace)
	return o
}

func (s liveStage) fetch(id objects.Identity) *structpb.Struct {
	o := s.objectOf(id)
	err := install.Get(s.Context(), client.ObjectKeyFromObject(o), o)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil
	}
	must(s, err)
	value, err := objects.FromGo(o.Object)
	must(s, err)
	return value.GetStructValue()
}

func (s liveStage) merge(o *structpb.Struct) {
	text, err := o.MarshalJSON()
	must(s, err)
	if id := objects.Identify(o); s.fetch(id) != nil {
		s.patch(s.objectOf(id), string(text))
	} else {
		s.apply(string(text))
	}
}

func (s liveStage) remove(id objects.Identity) { s.delete(s.objectOf(id)) }

func (s liveStage) recompose(text string) { s.apply(text) }

func (s liveStage) settle(check func() error) { e2e.Eventually(s, check) }
