package memory

import (
	"slices"
	"testing"

	"google.golang.org/protobuf/types/known/structpb"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr"
)

func thing(version, name, team string) *structpb.Struct {
	o := object.SetText(object.Strings("apiVersion", "example.org/"+version, "kind", "Thing"), name, "metadata", "name")
	return object.SetText(o, team, "metadata", "labels", "team")
}

func TestAForkKeepsItsWritesToItself(t *testing.T) {
	base := &Cluster{}
	for _, name := range []string{"deleted", "kept", "moved"} {
		base.Put(thing("v1", name, "a"))
	}
	base.Put(thing("v2", "kept", "b"))
	base.Put(thing("v2", "newer", "a"))
	fork := base.Fork()
	errs := append(fork.Apply(t.Context(), []*structpb.Struct{thing("v1", "added", "a"), thing("v1", "moved", "b")}), fork.Delete(t.Context(), thing("v1", "deleted", "a")))
	if slices.ContainsFunc(errs, func(err error) bool { return err != nil }) {
		t.Fatal(errs)
	}
	for cluster, want := range map[*Cluster][]string{base: {"deleted", "kept", "moved"}, fork: {"added", "kept"}} {
		found, _ := cluster.List(t.Context(), xr.Query{Identity: object.Identity{APIVersion: "example.org/v1", Kind: "Thing"}, Labels: map[string]string{"team": "a"}})
		var got []string
		for _, o := range found {
			got = append(got, object.Identify(o).Name)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got, _ := fork.Get(t.Context(), object.Identify(thing("v1", "newer", ""))); got == nil {
		t.Error("Get does not find an object in another version")
	}
}

func TestApplyChecksOnlyWhatIsApplied(t *testing.T) {
	c := &Cluster{Validates: true}
	versions := []crossplane.DefinitionVersion{{Name: "v1"}}
	if err := c.Schemas.AddDefinition(&crossplane.Definition{Spec: crossplane.DefinitionSpec{Group: "example.org", Names: crossplane.Names{Kind: "Thing"}, Versions: versions}}); err != nil {
		t.Fatal(err)
	}
	c.Put(object.SetText(thing("v1", "mock", "a"), "not a list", "status", "conditions"))
	errs := c.Apply(t.Context(), []*structpb.Struct{thing("v1", "mock", "b"), object.SetText(thing("v1", "bad", "b"), "not an object", "spec")})
	if errs[0] != nil || !apierrors.IsInvalid(errs[1]) {
		t.Errorf("got %v", errs)
	}
}
