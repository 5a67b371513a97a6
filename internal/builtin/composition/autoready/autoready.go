// Package autoready stands in for function-auto-ready, which marks composed
// resources ready from what is observed of them.
package autoready

import (
	"context"
	"fmt"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
)

// Definition describes the builtin.
var Definition = builtin.Definition{
	ID:         "function-auto-ready",
	IgnoresTag: true,
	Releases: []builtin.Release{
		"v0.2.1", "v0.3.0", "v0.4.0", "v0.4.1", "v0.4.2", "v0.5.0", "v0.5.1", "v0.5.2",
		"v0.6.0", "v0.6.1", "v0.6.2", "v0.6.3", "v0.6.4", "v0.6.5", "v0.6.6", "v0.6.7", "v0.7.0",
	},
	Composition: func(release builtin.Release) function.Composition {
		// Earlier releases never look at their input.
		schema := xfn.Schema{Release: release, Strict: release.AtLeast("v0.7.0")}
		return xfn.New(schema, func(in *input) (xfn.Program, error) { return compile(in, release) })
	},
}

type input struct {
	xfn.Header
	TTL     string            `json:"ttl" since:"v0.7.0"`
	CEL     map[string]string `json:"celHealthCheckCustomization" since:"v0.7.0"`
	CELFrom *string           `json:"celHealthCheckCustomizationFrom" since:"v0.7.0"`
}

type program struct {
	ttl          *time.Duration
	hasCEL       bool
	checksByKind bool
}

func compile(in *input, release builtin.Release) (xfn.Program, error) {
	p := &program{hasCEL: len(in.CEL) > 0 || in.CELFrom != nil, checksByKind: release.AtLeast("v0.6.0")}
	if in.TTL != "" {
		ttl, err := time.ParseDuration(in.TTL)
		if err != nil {
			return nil, fmt.Errorf("ttl: %w", err)
		}
		p.ttl = &ttl
	}
	return p.run, nil
}

func (p *program) run(_ context.Context, call *xfn.Call) error {
	if p.ttl != nil {
		call.SetTTL(*p.ttl)
	}
	if p.hasCEL {
		call.Warnf("CEL health checks are ignored, as they are by default; to use them, run the function's image with --feature-gates=CELHealthcheckCustomizations=true")
	}
	desired := call.DesiredResources()
	for name, observed := range call.Request.GetObserved().GetResources() {
		wanted, ok := desired[name]
		if !ok || wanted.GetReady() != fnv1.Ready_READY_UNSPECIFIED {
			continue
		}
		resource := observed.GetResource()
		if (p.checksByKind && healthy(resource)) || xfn.ConditionStatus(resource, "Ready") == "True" {
			desired[name] = &fnv1.Resource{Resource: wanted.GetResource(), Ready: fnv1.Ready_READY_TRUE}
		}
	}
	call.Response.Desired = &fnv1.State{Composite: call.Request.GetDesired().GetComposite(), Resources: desired}
	return nil
}
