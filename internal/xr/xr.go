// Package xr reconciles composite resources (XRs). A pass selects a Composition,
// observes, runs the pipeline, records, applies, deletes and reports. It is written
// once, over a [Cluster], and a [Dialect] says whose controller it follows.
package xr

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
)

// Cluster is where a pass reads and writes. A pass makes one call at a time.
// Refusals are the API server's errors, as package apierrors reads them.
type Cluster interface {
	// Scope may fail for a kind that is not served, or say that it does not know.
	Scope(kind object.Identity) (scope.Scope, error)
	// Get returns an object, in another version if need be, or nil.
	Get(ctx context.Context, id object.Identity) (*structpb.Struct, error)
	List(ctx context.Context, query Query) ([]*structpb.Struct, error)

	// Apply is a server-side apply of each object, with an error or nil for each.
	// They are all that the XR composes, and each has been asked for with Get.
	Apply(ctx context.Context, desired []*structpb.Struct) []error
	// Delete, Patch and SetStatus return [ErrStale] if the object has changed since it was read.
	Delete(ctx context.Context, live *structpb.Struct) error
	// Patch merges fields into the XR. It and SetStatus return the XR as it then is.
	Patch(ctx context.Context, composite, fields *structpb.Struct) (*structpb.Struct, error)
	SetStatus(ctx context.Context, composite, status *structpb.Struct) (*structpb.Struct, error)
}

// Query selects objects of one kind and version. With a name it is one object;
// without, an empty namespace stands for all.
type Query struct {
	object.Identity
	Labels map[string]string
	// Controller, if it is set, lets a cluster leave out the objects whose controller has another UID.
	Controller string
}

// ErrStale ends a pass when what it read has changed. That change starts the next.
var ErrStale = errors.New("the pass is out of date")

// Composer has the Compositions and their functions.
type Composer interface {
	Select(ctx context.Context, composite *structpb.Struct) (*crossplane.Composition, error)
	// Run is [compose.Pipeline.Run], but may return no outcome with an error.
	Run(ctx context.Context, composition *crossplane.Composition, request compose.Request) (*compose.Outcome, error)
	// Revision describes the Composition that Select returned.
	Revision() Revision
}

// Reconciler makes passes over the XRs of one kind.
type Reconciler struct {
	Dialect
	Cluster  Cluster
	Composer Composer
	// Definition is nil if it is not known.
	Definition *crossplane.Definition
	// Now is the time of the conditions that change.
	Now time.Time
	// Damped, unless it is empty, says why the XR is slow to answer changes.
	Damped string
	// TrustRefs takes a recorded resource that has no controller for the XR's own, as a mock is.
	TrustRefs bool
	// Grace is how long a resource must stay undesired, where only what is observed or required has changed.
	Grace time.Duration
	// Predicts takes every grace period to be over, for a caller that cannot wait.
	Predicts bool
	// Edited says that the XR may have been edited without getting a new generation, as in a file.
	Edited bool
	// MaxResources, unless it is zero, bounds what the XR composes.
	MaxResources int
}

// Result is what a pass did.
type Result struct {
	// Composite is the XR after the pass. Seen is as the functions saw it, or nil if none ran.
	Composite, Seen *structpb.Struct
	// Outcome is empty unless the pipeline ran.
	Outcome *compose.Outcome
	Desired []*Resource
	// What is no longer desired was deleted, is held, or is orphaned: left running, unrecorded.
	Deleted, Held, Orphaned []*Resource
	// Replaced are the resources that composed Objects were made to delete, and Recovered those whose references were lost.
	Replaced, Recovered []*Resource
	// Renames tells of each that the functions asked for in vain.
	Renames []string
	// Due is the time until the first grace period ends, or zero.
	Due    time.Duration
	Paused bool
	// Failure is what the condition Synced reports, or [ErrStale] if nothing was reported.
	Failure error
}

// Resource is a composed resource, or the connection Secret.
type Resource struct {
	// Name is its name in the pipeline. The connection Secret has none, and a function may give none.
	Name string
	// Connection marks the connection Secret.
	Connection bool
	ID         object.Identity
	// Desired is nil if it is not desired, and Live if it did not exist.
	Desired, Live *structpb.Struct
	// Err says why it was not applied. Doubt is a refusal that the dialect overlooks.
	Err, Doubt error
	// Controlled is set if the XR controlled it before this pass.
	Controlled bool

	// Verdict is set if it is no longer desired. Where an annotation of the Composition named Approver would release it, Approval is the value.
	Verdict            Verdict
	Approver, Approval string
	// Wrapper is the composed Object whose manifest named it. Live is then that Object.
	Wrapper *Resource
}

func (r *Resource) String() string {
	if r.Connection {
		return "the connection " + r.ID.String()
	}
	return fmt.Sprintf("composed resource %q (%s)", r.Name, r.ID)
}

// maxListed bounds the names in a message.
const maxListed = 20

// Bounded cuts a list that is meant for a message, and says how much it cut.
func Bounded(items []string) []string {
	if len(items) <= maxListed {
		return items
	}
	return append(items[:maxListed:maxListed], fmt.Sprintf("and %d more", len(items)-maxListed))
}
