package runner

import (
	"slices"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/api/crossplane"
)

func TestUsersOfAFunction(t *testing.T) {
	var cluster struct {
		Live         config
		Compositions []v1alpha1.Composition
		Revisions    []v1alpha1.CompositionRevision
		Functions    []crossplane.Function
	}
	if err := yaml.Unmarshal([]byte(`
live: {spec: {image: tidy, prefixes: [registry.example.com/team]}}
functions:
- {metadata: {name: alias}, spec: {package: "registry.example.com/team/tidy:v1"}}
- {metadata: {name: namesake}, spec: {package: "registry.example.com/others/tidy:v1"}}
revisions:
- {metadata: {name: pinned-1}, spec: {functions: [{name: tidy}, {name: other}]}}
- {metadata: {name: moved-1}, spec: {functions: [{name: tidy}]}}
compositions:
- {metadata: {name: by-id}, spec: {pipeline: [{functionRef: {name: tidy}}, {functionRef: {name: other}}]}}
- {metadata: {name: by-image}, spec: {pipeline: [{functionRef: {name: alias}}]}}
- {metadata: {name: unrelated}, spec: {pipeline: [{functionRef: {name: namesake}}]}}
- {metadata: {name: pinned}, status: {inUse: [{revision: pinned-1}]}}
- {metadata: {name: moved}, status: {inUse: [{revision: moved-2}]}}
`), &cluster); err != nil {
		t.Fatal(err)
	}
	want := []string{"the Composition by-id", "the Composition by-image", "the CompositionRevision pinned-1"}
	if got := usersOf(cluster.Live, cluster.Compositions, cluster.Revisions, cluster.Functions); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
