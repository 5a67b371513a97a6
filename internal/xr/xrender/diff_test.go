package xrender

import (
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object/manifest"
)

func value(t *testing.T, text string) *structpb.Value {
	t.Helper()
	v, err := manifest.ParseValue([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestAffectedLeavesOutWhatOthersOwn(t *testing.T) {
	live := value(t, `{replicas: 2, strategy: default, removed: {a: 1}, args: [a, b], finalizers: [ours, theirs], empty: {defaulted: 1},
		ports: [{port: 80, protocol: TCP, name: web}, {port: 9090, protocol: TCP}]}`)
	desired := value(t, `{replicas: 3, args: [a], empty: {}, ports: [{port: 80, name: web}]}`)
	owned := value(t, `{f:replicas: {}, f:removed: {}, f:args: {}, f:empty: {}, f:finalizers: {'v:"ours"': {}},
		f:ports: {'k:{"port":80,"protocol":"TCP"}': {.: {}, f:port: {}, f:name: {}}}}`)
	want := value(t, `{replicas: 2, removed: {a: 1}, args: [a, b], finalizers: [ours], empty: {}, ports: [{port: 80, name: web}]}`)
	if got := affected(live, desired, owned.GetStructValue()); !proto.Equal(got, want) {
		t.Errorf("got %v, want %v", got.AsInterface(), want.AsInterface())
	}
}
