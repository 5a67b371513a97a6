// Package compose runs Crossplane Compositions.
//
// [Select] finds a composite resource's Composition, [Steps] turns that into
// steps for the planner, and [Open] makes a [Pipeline] of the planner's choices.
// [Pipeline.Run] then says what a composite resource should be composed of. It
// reads the world through four small interfaces and writes nothing, so it serves
// files and a cluster alike.
//
// Objects are protobuf Structs, as on the wire. They are shared and must never
// be changed.
package compose

import (
	"context"
	"fmt"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object/sensitive"
)

// Observer finds the resources that a composite resource has composed so far.
type Observer interface {
	Observe(ctx context.Context, composite *structpb.Struct) ([]*structpb.Struct, error)
}

// ResourceFinder finds required resources, in any order. No match is no error.
type ResourceFinder interface {
	FindResources(ctx context.Context, selector *fnv1.ResourceSelector) ([]*structpb.Struct, error)
}

// SchemaFinder finds the OpenAPI v3 schema of a kind, or nil.
type SchemaFinder interface {
	FindSchema(ctx context.Context, selector *fnv1.SchemaSelector) (*structpb.Struct, error)
}

// SecretReader reads credentials and connection details.
type SecretReader interface {
	ReadSecret(ctx context.Context, namespace, name string) (data map[string][]byte, found bool, err error)
}

// Request asks what one composite resource should be composed of.
type Request struct {
	// Composite must have a name and a UID.
	Composite *structpb.Struct
	// Legacy marks a composite resource that has connection details, as in Crossplane
	// only one of scope LegacyCluster does.
	Legacy bool
	// Confine keeps what a namespaced composite resource requires to its own namespace,
	// EnvironmentConfigs, and the requirements that the Composition's steps declare.
	Confine bool
	// Context is the first step's context, and may be nil.
	Context *structpb.Struct
	// RedactContext asks for the last step's context without the credentials, connection
	// details and values of Secrets in it. Events, conditions and errors never have them.
	RedactContext bool
	// Redactor, if it is set, learns the secrets of this run.
	Redactor *Redactor
	// Trace asks for [Outcome.Calls].
	Trace bool
	// MaxMessageSize bounds each gRPC message, in bytes. Zero means 64 MiB.
	MaxMessageSize int
	// MaxResources, unless it is zero, fails the first step that desires more, with a [*TooManyError].
	MaxResources int

	// A source that is nil finds nothing.
	Observer  Observer
	Resources ResourceFinder
	Schemas   SchemaFinder
	Secrets   SecretReader
}

// Redactor hides the secrets of a run in its caller's own messages, such as an API
// server's refusal of a composed resource. It is not safe for concurrent use.
type Redactor struct{ values sensitive.Values }

// Text returns a message without secrets.
func (r *Redactor) Text(message string) string { return r.values.Text(message) }

// Error returns an error that wraps err, and whose own text has no secrets.
func (r *Redactor) Error(err error) error { return r.values.Error(err) }

// Outcome is what a pipeline asks for. After a failure only Events,
// Conditions and Calls are set.
type Outcome struct {
	// Desired are ready to be applied. Dropped were observed but are no longer
	// desired. Both are sorted by name.
	Desired, Dropped []Composed
	// Status is the composite resource's desired status, or nil.
	Status *structpb.Struct
	// Ready is the composite resource's Ready condition.
	Ready Condition
	// Conditions are the functions' own, in order, without those that Crossplane reserves.
	Conditions        []Condition
	Events            []Event
	ConnectionDetails map[string][]byte
	// Surprises are what a cluster accepts in silence, and nobody means.
	Surprises []string
	// Context is the last step's context.
	Context *structpb.Struct
	// TTL is the shortest that a step gave, or zero.
	TTL time.Duration
	// Calls are all that were made, in order, if the request asks for them.
	Calls []Call
}

// Composed is one composed resource.
type Composed struct {
	// Name is its name in the pipeline, not its metadata.name.
	Name string
	// Desired is nil if it is dropped, and Observed if it does not exist yet.
	Desired, Observed *structpb.Struct
	Ready             bool
	// Renamed is the name, or NAMESPACE/NAME, that the functions ask for in vain: what exists keeps its name.
	Renamed string
}

// Condition is a status condition of a composite resource.
type Condition struct {
	Type string
	// Status is "True", "False" or "Unknown".
	Status          string
	Reason, Message string
	// ForClaim asks that the claim show it too.
	ForClaim bool
}

// Event is a result that is not fatal.
type Event struct {
	Warning         bool
	Reason, Message string
	// ForClaim asks that the claim get it too.
	ForClaim bool
}

// ReasonCompose is the reason of an event that has none of its own.
const ReasonCompose = "ComposeResources"

// FatalError is a function's fatal result.
type FatalError struct{ Message string }

func (e *FatalError) Error() string { return e.Message }

// TooManyError refuses a desired state that is past [Request.MaxResources].
type TooManyError struct{ Count, Limit int }

func (e *TooManyError) Error() string {
	return fmt.Sprintf("it desires %d resources, and one composite resource may have at most %d", e.Count, e.Limit)
}

// StepError is the failure of one step. Its text holds no secret.
type StepError struct {
	// Position is where the step is written, if that is known.
	Position       string
	Step, Function string
	Err            error
}

func (e *StepError) Error() string {
	text := fmt.Sprintf("step %q (%s): %v", e.Step, e.Function, e.Err)
	if e.Position != "" {
		return e.Position + ": " + text
	}
	return text
}

func (e *StepError) Unwrap() error { return e.Err }
