package xfn

import (
	"fmt"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/sensitive"
)

// Context keys that Crossplane's functions agree on.
const (
	EnvironmentKey    = "apiextensions.crossplane.io/environment"
	ExtraResourcesKey = "apiextensions.crossplane.io/extra-resources"
)

const defaultTTL = time.Minute

// Call is one request and its response, which starts out passing the desired
// state and the context through.
type Call struct {
	Request  *fnv1.RunFunctionRequest
	Response *fnv1.RunFunctionResponse

	secrets *sensitive.Values
}

func newCall(req *fnv1.RunFunctionRequest) *Call {
	return &Call{Request: req, Response: &fnv1.RunFunctionResponse{
		Meta:    &fnv1.ResponseMeta{Tag: req.GetMeta().GetTag(), Ttl: durationpb.New(defaultTTL)},
		Desired: req.GetDesired(),
		Context: req.GetContext(),
	}}
}

// Composite returns the observed composite resource.
func (c *Call) Composite() *structpb.Struct {
	return c.Request.GetObserved().GetComposite().GetResource()
}

// SetTTL says how long the response may be cached.
func (c *Call) SetTTL(ttl time.Duration) { c.Response.Meta.Ttl = durationpb.New(ttl) }

// TryTTL sets the ttl that an input gives, if it gives one, and warns if that is malformed.
func (c *Call) TryTTL(text string) {
	if text == "" {
		return
	}
	if ttl, err := time.ParseDuration(text); err == nil {
		c.SetTTL(ttl)
	} else {
		c.Warnf("the input's ttl is ignored: %v", err)
	}
}

// SetContext sets one key of the response's context.
func (c *Call) SetContext(key string, value *structpb.Struct) {
	c.Response.Context = object.With(c.Response.GetContext(), key, structpb.NewStructValue(value))
}

// DesiredResources returns the request's desired composed resources in a map
// that the caller may change. As in Crossplane's SDK, they lose their connection
// details.
func (c *Call) DesiredResources() map[string]*fnv1.Resource {
	incoming := c.Request.GetDesired().GetResources()
	resources := make(map[string]*fnv1.Resource, len(incoming))
	for name, r := range incoming {
		if r.GetResource() == nil || len(r.GetConnectionDetails()) > 0 {
			r = &fnv1.Resource{Resource: object.OrEmpty(r.GetResource()), Ready: r.GetReady()}
		}
		resources[name] = r
	}
	return resources
}

// Secrets returns the secret values of the request. A result hides them here, and not only
// in our own pipeline, since Crossplane may be the caller.
func (c *Call) Secrets() *sensitive.Values {
	if c.secrets == nil {
		c.secrets = &sensitive.Values{}
		c.secrets.AddRequest(c.Request)
	}
	return c.secrets
}

// Warnf adds a warning result.
func (c *Call) Warnf(format string, args ...any) {
	c.addResult(fnv1.Severity_SEVERITY_WARNING, fmt.Sprintf(format, args...))
}

// Normalf adds a result of normal severity.
func (c *Call) Normalf(format string, args ...any) {
	c.addResult(fnv1.Severity_SEVERITY_NORMAL, fmt.Sprintf(format, args...))
}

func (c *Call) fail(err error) { c.addResult(fnv1.Severity_SEVERITY_FATAL, err.Error()) }

func (c *Call) addResult(severity fnv1.Severity, message string) {
	c.Report(&fnv1.Result{Severity: severity, Message: message, Target: fnv1.Target_TARGET_COMPOSITE.Enum()})
}

// Report adds a result, and makes its message fit to show.
func (c *Call) Report(result *fnv1.Result) {
	result.Message = shorten(c.Secrets().Text(result.GetMessage()))
	c.Response.Results = append(c.Response.Results, result)
}
