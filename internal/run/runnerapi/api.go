// Package runnerapi is what the runner and its callers agree on: the messages of
// runner.proto and evaluator.proto, and the names in an install.
package runnerapi

import (
	"errors"
	"fmt"
	"time"

	"github.com/fnpipe/fnpipe/function"
)

// The gRPC services and their methods.
const (
	Service       = "fnpipe.runner.v1alpha1.Runner"
	ResolveMethod = "/" + Service + "/Resolve"
	RunMethod     = "/" + Service + "/Run"

	// TenantHeader names the one of its own tenants for whom a caller asks.
	TenantHeader = "fnpipe-tenant"

	PorchService   = "evaluator.FunctionEvaluator"
	EvaluateMethod = "/" + PorchService + "/EvaluateFunction"
)

const (
	// MaxPayload is the size in bytes of a function's largest input or output.
	MaxPayload = 64 << 20
	// MaxMessage leaves room beside a payload for a log and the other fields.
	MaxMessage = MaxPayload + 2<<20
)

// What config/ installs.
const (
	// DefaultNamespace is where the runner runs.
	DefaultNamespace = "fnpipe-system"
	// Name is that of the runner's Service, its pods' app.kubernetes.io/name, the
	// ConfigMap with its ca.crt, and the audience of the tokens that it accepts.
	Name = "fnpipe-runner"
	Port = 9443
	// CallerAccount is the ServiceAccount as which the holder of a kubeconfig calls.
	CallerAccount = "fnpipe-caller"
)

// Host returns the name in the certificate of the runner in a namespace.
func Host(namespace string) string { return Name + "." + namespace + ".svc" }

// Request is what a [Step] asks for.
type Request struct {
	Function function.Reference
	Protocol function.Protocol
	Limits   function.Limits
}

// NewStep returns a request as it is sent.
func NewStep(req Request) *Step {
	ref := req.Function
	return &Step{
		Id: ref.ID, Repository: ref.Repository, Tag: string(ref.Tag), Digest: ref.Digest, Protocol: string(req.Protocol),
		MemoryBytes: req.Limits.Memory, MilliCpu: req.Limits.MilliCPU, TimeoutMillis: req.Limits.Timeout.Milliseconds(),
	}
}

// Parse checks a step that was received.
func (s *Step) Parse() (req Request, err error) {
	const maxMillis = int64(24 * time.Hour / time.Millisecond)
	req.Protocol = function.Protocol(s.GetProtocol())
	if req.Protocol != function.ProtocolKRM && req.Protocol != function.ProtocolComposition {
		return req, fmt.Errorf("the step's protocol must be %q or %q, not %q", function.ProtocolKRM, function.ProtocolComposition, req.Protocol)
	}
	if min(s.MemoryBytes, s.MilliCpu, s.TimeoutMillis) < 0 || s.TimeoutMillis > maxMillis {
		return req, errors.New("the step has a negative limit, or a timeout of over a day")
	}
	req.Limits = function.Limits{Memory: s.MemoryBytes, MilliCPU: s.MilliCpu, Timeout: time.Duration(s.TimeoutMillis) * time.Millisecond}
	switch {
	case s.Repository == "":
		req.Function, err = function.ByID(s.Id, s.Tag)
	case s.Digest == "":
		req.Function, err = function.ByImage(s.Repository, s.Tag, "")
	case s.Tag == "":
		req.Function, err = function.ByImage(s.Repository+"@"+s.Digest, "", "")
	default:
		req.Function, err = function.ByImage(s.Repository+":"+s.Tag+"@"+s.Digest, "", "")
	}
	return req, err
}
