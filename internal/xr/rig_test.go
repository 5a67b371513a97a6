package xr_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/xr"
	"github.com/fnpipe/fnpipe/internal/xr/memory"
	"github.com/fnpipe/fnpipe/plan"
)

var (
	app      = object.Identity{APIVersion: "example.org/v1", Kind: "App", Namespace: "shop", Name: "x"}
	errCrash = errors.New("crashed")
)

// rig has one XR in a cluster in memory, whose writes it logs and can cut off.
type rig struct {
	*memory.Cluster
	t           *testing.T
	reconciler  xr.Reconciler
	composition crossplane.Composition
	revision    xr.Revision
	// edits counts those of the spec and the pipeline, to make each differ.
	edits int
	// desired has the pipeline's resources, each as "NAME=KIND/OBJECT".
	desired []string
	// respond, if it is set, edits the function's response.
	respond func(*fnv1.RunFunctionRequest, *fnv1.RunFunctionResponse)

	log []string
	// fail, if it is set, may refuse a write.
	fail func(write string) error
}

func newRig(t *testing.T, dialect xr.Dialect, desired ...string) *rig {
	r := &rig{Cluster: &memory.Cluster{}, t: t, desired: desired}
	r.reconciler = xr.Reconciler{Dialect: dialect, Cluster: r, Composer: r, Now: memory.Epoch}
	r.composition.Metadata.Name, r.composition.Spec.Pipeline = "c", []crossplane.PipelineStep{{Step: "only"}}
	r.composition.Spec.ResourceRemoval = "Automatic"
	r.Put(r.parse(`{apiVersion: example.org/v1, kind: App, metadata: {namespace: shop, name: x, uid: u-1, generation: 1}}`))
	return r
}

func (r *rig) parse(text string) *structpb.Struct {
	value, err := manifest.ParseValue([]byte(text))
	if err != nil {
		r.t.Fatal(err)
	}
	return value.GetStructValue()
}

func (r *rig) get(id object.Identity) *structpb.Struct {
	o, _ := r.Get(r.t.Context(), id)
	return o
}

func configMap(name string) object.Identity {
	return object.Identity{APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: name}
}

func (r *rig) edit(id object.Identity, fields string) {
	r.Put(object.Merge(r.get(id), r.parse(fields)))
}

// pass reconciles the XR, and leaves only that pass's writes in the log.
func (r *rig) pass() *xr.Result {
	r.log = nil
	result, _ := r.reconciler.Reconcile(r.t.Context(), r.get(app))
	return result
}

func (r *rig) expectWrites(want string) *xr.Result {
	r.t.Helper()
	result := r.pass()
	if got := strings.Join(r.log, ", "); got != want {
		r.t.Fatalf("the pass wrote %q, want %q (failure: %v)", got, want, result.Failure)
	}
	return result
}

func (r *rig) Select(context.Context, *structpb.Struct) (*crossplane.Composition, error) {
	return &r.composition, nil
}

func (r *rig) Revision() xr.Revision { return r.revision }

func (r *rig) Run(ctx context.Context, c *crossplane.Composition, request compose.Request) (*compose.Outcome, error) {
	fn := function.CompositionFunc(func(_ context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
		rsp := &fnv1.RunFunctionResponse{Desired: &fnv1.State{Resources: map[string]*fnv1.Resource{}}}
		for _, spec := range r.desired {
			parts := strings.Split(strings.Replace(spec, "=", "/", 1), "/")
			o := r.parse(fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: %q}}", parts[1], parts[2]))
			rsp.Desired.Resources[parts[0]] = &fnv1.Resource{Resource: o, Ready: fnv1.Ready_READY_TRUE}
		}
		if r.respond != nil {
			r.respond(req, rsp)
		}
		return rsp, nil
	})
	offer := &executor.Offer{Composition: func(context.Context) (function.Composition, error) { return fn, nil }}
	pipeline, err := compose.Open(ctx, c, []plan.Choice{{Offer: offer}})
	if err != nil {
		return nil, err
	}
	return pipeline.Run(ctx, request)
}

func (r *rig) write(what string) error {
	if r.fail != nil {
		if err := r.fail(what); err != nil {
			return err
		}
	}
	r.log = append(r.log, what)
	return nil
}

func short(o *structpb.Struct) string {
	return object.Text(o, "kind") + "/" + object.Text(o, "metadata", "name")
}

func (r *rig) Apply(ctx context.Context, desired []*structpb.Struct) []error {
	errs := make([]error, len(desired))
	for i, o := range desired {
		if errs[i] = r.write("apply " + short(o)); errs[i] == nil {
			errs[i] = r.Cluster.Apply(ctx, desired[i:i+1])[0]
		}
	}
	return errs
}

func (r *rig) Delete(ctx context.Context, live *structpb.Struct) error {
	if err := r.write("delete " + short(live)); err != nil {
		return err
	}
	return r.Cluster.Delete(ctx, live)
}

func (r *rig) Patch(ctx context.Context, composite, fields *structpb.Struct) (*structpb.Struct, error) {
	if err := r.write("patch"); err != nil {
		return nil, err
	}
	return r.Cluster.Patch(ctx, composite, fields)
}

func (r *rig) SetStatus(ctx context.Context, composite, status *structpb.Struct) (*structpb.Struct, error) {
	if err := r.write("status"); err != nil {
		return nil, err
	}
	return r.Cluster.SetStatus(ctx, composite, status)
}
