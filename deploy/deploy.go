// Package deploy is the contract for running a function's image in a Kubernetes
// cluster. Each package below it is one way to do that.
package deploy

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/executor/remote"
	"github.com/fnpipe/fnpipe/progress"
)

// Deployer runs functions in a cluster. It never changes or deletes an object that
// neither it nor Knative func made for that function.
type Deployer interface {
	// Name is what --deployer and func.yaml call it.
	Name() string
	// Manifests returns the objects that Deploy would apply. It needs no cluster.
	Manifests(Function) ([]Manifest, error)
	// Deploy applies the function's objects, removes those that it no longer has, and
	// waits until it is ready or clearly will not be. If nothing differs it writes nothing.
	// The result has a Name once objects are in the cluster, even with an error.
	Deploy(context.Context, Request) (Result, error)
	// List returns the functions that match. An empty namespace or name matches all.
	List(context.Context, Ref) ([]Status, error)
	// Logs writes the lines that the function's pods have printed.
	Logs(context.Context, Ref, LogOptions, io.Writer) error
	// Locate says how to call the function from here.
	Locate(context.Context, Ref) (Location, error)
	// Delete removes the function's objects.
	Delete(context.Context, Ref) error
}

var (
	// ErrNotFound marks the error for a function that is not deployed.
	ErrNotFound = errors.New("is not deployed")
	// ErrNotOurs marks the error for an object that has the function's name, but another maker.
	ErrNotOurs = errors.New("belongs to something else")
)

// Cluster chooses a cluster. The zero value is the one that kubectl would choose or,
// in a pod with no kubeconfig, the pod's own.
type Cluster struct {
	Kubeconfig, Context string
}

// Ref names a deployed function.
type Ref struct{ Namespace, Name string }

// Function is what to deploy.
type Function struct {
	// Spec is the function's func.yaml. Its references to local variables are read from this process.
	Spec      funcyaml.File
	Namespace string
	// Image needs a digest to be deployed.
	Image string
}

// Ref returns the function's place.
func (f Function) Ref() Ref { return Ref{f.Namespace, f.Spec.Name} }

// Manifest is a Kubernetes object, ready to be encoded as JSON.
type Manifest = map[string]any

// Request is one deployment.
type Request struct {
	Function
	// Replaces, if set, is another deployer that has the function in this namespace.
	// Their objects' names collide, so it is deleted there once the new ones are known to be valid.
	Replaces Deployer
	// Progress, if set, gets warnings, and what the function is waiting for whenever that changes.
	Progress progress.Reporter
}

// Result is the outcome of a deployment.
type Result struct {
	Status
	// Changed is false if the cluster already had all of it.
	Changed bool `json:"changed"`
}

// Status describes a deployed function.
type Status struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Runtime   string `json:"runtime,omitempty"`
	// Kind is empty for a function that Knative func deployed.
	Kind     funcyaml.Kind `json:"kind,omitempty"`
	Deployer string        `json:"deployer"`
	Image    string        `json:"image"`
	// URL is empty for a function that the runner calls.
	URL   string `json:"url,omitempty"`
	Ready bool   `json:"ready"`
	// Reason says why it is not ready.
	Reason string            `json:"reason,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
	// Subscriptions are listed only for a function that was asked for by name.
	Subscriptions []Subscription `json:"subscriptions,omitempty"`
}

// Ref returns the function's place.
func (s Status) Ref() Ref { return Ref{s.Namespace, s.Name} }

// Subscription is a Trigger that sends a broker's events to the function.
type Subscription struct {
	funcyaml.Subscription
	Trigger string `json:"trigger"`
	Ready   bool   `json:"ready"`
}

// LogOptions choose a part of the logs. The zero value is all that there is now.
type LogOptions struct {
	// Follow goes on, with new and restarted pods too, until the context ends.
	Follow bool
	Since  time.Duration
	// Tail is the number of last lines of each pod.
	Tail int
}

// Location is the way to a deployed function: a URL and its Transport, or a Runner.
type Location struct {
	URL string
	// Transport reaches a URL that only the cluster can resolve. It is nil for any other.
	Transport http.RoundTripper
	// Runner runs Image, for a KRM or composition function. The caller closes it.
	Runner *remote.Runner
	Image  string
}
