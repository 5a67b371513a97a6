// Package pod is the runner's executor of any image: a pool of pods for each
// image digest and pod spec.
package pod

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/functionconfig"
	"github.com/fnpipe/fnpipe/internal/run/pool"
)

// Options are an executor's fixed settings.
type Options struct {
	Namespace string
	// Replica names this runner. It keeps its name if only its process restarts.
	Replica      string
	WrapperImage string
	// Identity is the key that wrappers accept.
	Identity tls.Certificate
	// Services gives each pod a Service, and calls it through that.
	Services bool

	// Allowed are the prefixes of the images that may run, or "*".
	Allowed []string
	// DefaultPrefix is where a KRM function's ID is looked for, failing a FunctionConfig.
	DefaultPrefix string
	// RegistryCAs, PlainHTTP and Redirects are as in a registry.Client.
	RegistryCAs, PlainHTTP, Redirects []string
	// CloudLogins, which may be nil, is for registries that no pull secret names.
	CloudLogins authn.Keychain
	// TagTTL is how long a registry's word on a tag is relied on.
	TagTTL time.Duration

	// Pool holds the defaults that a FunctionConfig overrides.
	Pool         pool.Settings
	StartTimeout time.Duration
	// LeaseDuration is how long a replica may be silent before the others collect its pods.
	LeaseDuration time.Duration
}

// Executor runs functions in pods. It is safe for concurrent use.
type Executor struct {
	Options
	// client writes, and reads from the cache. api reads from the server.
	client client.Client
	api    client.Reader
	images *images
	lease  *lease
	// changed wakes the upkeep, and ready is closed once that has begun.
	changed, ready chan struct{}

	mu        sync.Mutex
	inputs    inputs
	groups    map[string]*group
	instances map[string]*instance
}

// Configure replaces the FunctionConfigs, and rolls the pods whose spec that changes.
func (e *Executor) Configure(configs *functionconfig.Snapshot) {
	e.update(func(in *inputs) { in.configs = configs })
}

// Ready is closed once the executor has its FunctionConfigs, its templates and its earlier pods.
func (e *Executor) Ready() <-chan struct{} { return e.ready }

// Name returns "pod".
func (*Executor) Name() string { return "pod" }

// Offers offers the best release that an allowed registry has. Since pods run by
// digest, it asks that registry whether or not the request mentions the network.
func (e *Executor) Offers(ctx context.Context, req executor.Request) ([]executor.Offer, error) {
	w, err := e.workloadFor(ctx, req)
	if err != nil {
		return nil, err
	}
	offer := executor.Offer{
		Release:        executor.Release{Version: w.Version, Digests: map[string]string{executor.ImageDigest: w.Digest}},
		Origin:         w.image(),
		EnforcesMemory: true,
		EnforcesCPU:    true,
		Remote:         true,
	}
	if fn := (&Function{e, w}); w.Protocol == function.ProtocolKRM {
		offer.KRM = func(context.Context) (function.KRM, error) { return fn, nil }
	} else {
		offer.Composition = func(context.Context) (function.Composition, error) { return fn, nil }
	}
	return []executor.Offer{offer}, nil
}

func (e *Executor) workloadFor(ctx context.Context, req executor.Request) (workload, error) {
	ref, configs := req.Function, e.current().configs
	if !ref.HasReleases() {
		return workload{}, errors.New("the step names no image")
	}
	if pin := req.Pin; pin != nil {
		ref.Tag, ref.Digest = function.Tag(pin.Version), cmp.Or(pin.Digests[executor.ImageDigest], ref.Digest)
	}
	var reasons []string
	for _, repository := range e.repositories(req, configs) {
		digest := ref.Digest
		if o, ok := configs.Pod(function.Reference{ID: ref.ID, Repository: repository}); ok && ref.Tag == "" {
			digest = cmp.Or(digest, o.Spec.PodExecutor.Digest)
		}
		w, err := e.images.find(ctx, repository, ref.Tag, digest)
		if err != nil {
			reasons = append(reasons, err.Error())
			continue
		}
		w.Protocol, w.Memory, w.MilliCPU = req.Protocol, req.Limits.Memory, req.Limits.MilliCPU
		if o, ok := configs.Pod(w.reference()); ok && o.Spec.Protocol != "" {
			w.Protocol = o.Protocol()
		}
		return w, nil
	}
	return workload{}, errors.New(strings.Join(slices.Compact(reasons), "; "))
}

func (e *Executor) repositories(req executor.Request, configs *functionconfig.Snapshot) []string {
	ref := req.Function
	if !ref.IsID() {
		return []string{ref.Repository}
	}
	if configured := configs.Repositories(ref.ID); len(configured) > 0 {
		return configured
	}
	if req.Protocol == function.ProtocolComposition {
		return []string{function.CompositionCatalog + "/" + ref.ID}
	}
	return []string{strings.TrimSuffix(e.DefaultPrefix, "/") + "/" + ref.ID}
}

// Check says why an object's podExecutor cannot work here, or is nil.
func (e *Executor) Check(o functionconfig.Object) error {
	if o.Spec.PodExecutor == nil {
		return nil
	}
	if _, err := parseOverrides(o.Spec.PodExecutor.TemplateOverrides); err != nil {
		return err
	}
	repositories := e.current().configs.RepositoriesOf(o)
	if !slices.ContainsFunc(repositories, e.images.allows) {
		return fmt.Errorf("spec.podExecutor: %w", notAllowed(repositories[0]))
	}
	return nil
}

func (e *Executor) current() inputs {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.inputs
}

func (e *Executor) update(change func(*inputs)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change(&e.inputs)
	e.refresh()
	select {
	case e.changed <- struct{}{}:
	default:
	}
}
