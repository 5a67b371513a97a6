package compose

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
)

// maxCalls is how often Crossplane calls a step whose requirements keep changing.
const maxCalls = 6

var capabilities = []fnv1.Capability{
	fnv1.Capability_CAPABILITY_CAPABILITIES,
	fnv1.Capability_CAPABILITY_REQUIRED_RESOURCES,
	fnv1.Capability_CAPABILITY_CREDENTIALS,
	fnv1.Capability_CAPABILITY_CONDITIONS,
	fnv1.Capability_CAPABILITY_REQUIRED_SCHEMAS,
}

// answers is what was found for a step's requirements.
type answers struct {
	resources, extra map[string]*fnv1.Resources
	schemas          map[string]*fnv1.Schema
}

// settle calls a step until it has what it requires.
func (r *run) settle(ctx context.Context, s *step, credentials map[string]*fnv1.Credentials) (*fnv1.RunFunctionResponse, error) {
	declared, err := r.answer(ctx, s.declared, answers{})
	if err != nil {
		return nil, err
	}
	var (
		sent, fnContext = declared, r.outcome.Context
		meta            *fnv1.RequestMeta
		previous        *fnv1.Requirements
	)
	for call := range maxCalls {
		req := &fnv1.RunFunctionRequest{
			Observed: r.observed, Desired: r.desired, Input: s.input, Context: fnContext, Credentials: credentials,
			RequiredResources: sent.resources, ExtraResources: sent.extra, RequiredSchemas: sent.schemas,
		}
		if meta == nil {
			meta = &fnv1.RequestMeta{Tag: s.tag(req), Capabilities: capabilities}
		}
		req.Meta = meta
		rsp, err := r.call(ctx, s, call+1, req)
		if err != nil || slices.ContainsFunc(rsp.GetResults(), isFatal) || proto.Equal(rsp.GetRequirements(), previous) {
			return rsp, err
		}
		found, err := r.answer(ctx, rsp.GetRequirements(), declared)
		if err != nil || call == 0 && found.equal(sent) {
			return rsp, err
		}
		sent, previous, fnContext = found, rsp.GetRequirements(), rsp.GetContext()
	}
	return nil, fmt.Errorf("its requirements still changed after %d calls; a function must ask for the same things once it has them", maxCalls)
}

func isFatal(result *fnv1.Result) bool { return result.GetSeverity() == fnv1.Severity_SEVERITY_FATAL }

// tag identifies a request that has no meta yet.
func (s *step) tag(req *fnv1.RunFunctionRequest) string {
	if !s.seesTag {
		return ""
	}
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(req)
	if err != nil {
		return "" // Sending the request will report the fault.
	}
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:])
}

func (a answers) equal(b answers) bool {
	same := func(x, y *fnv1.Resources) bool {
		return slices.EqualFunc(x.GetItems(), y.GetItems(), func(x, y *fnv1.Resource) bool { return object.Equal(x.GetResource(), y.GetResource()) }) && (x == nil) == (y == nil)
	}
	return maps.EqualFunc(a.resources, b.resources, same) && maps.EqualFunc(a.extra, b.extra, same) &&
		maps.EqualFunc(a.schemas, b.schemas, func(x, y *fnv1.Schema) bool { return proto.Equal(x, y) })
}

// answer returns base with what the requirements select.
func (r *run) answer(ctx context.Context, wanted *fnv1.Requirements, base answers) (found answers, err error) {
	if found.resources, err = findEach(ctx, wanted.GetResources(), base.resources, r.findResources); err != nil {
		return found, err
	}
	//nolint:staticcheck // Older functions still ask by this field.
	if found.extra, err = findEach(ctx, wanted.GetExtraResources(), nil, r.findResources); err != nil {
		return found, err
	}
	found.schemas, err = findEach(ctx, wanted.GetSchemas(), base.schemas, r.findSchema)
	return found, err
}

func findEach[S, A any](ctx context.Context, selectors map[string]S, base map[string]A, find func(context.Context, S) (A, error)) (map[string]A, error) {
	if len(selectors) == 0 {
		return base, nil
	}
	found := make(map[string]A, len(base)+len(selectors))
	maps.Copy(found, base)
	for _, name := range slices.Sorted(maps.Keys(selectors)) {
		answer, err := find(ctx, selectors[name])
		if err != nil {
			return nil, fmt.Errorf("cannot fetch the requirement %q: %w", name, err)
		}
		found[name] = answer
	}
	return found, nil
}

func (r *run) findResources(ctx context.Context, selector *fnv1.ResourceSelector) (*fnv1.Resources, error) {
	selector, err := r.confine(selector)
	if err != nil {
		return nil, err
	}
	if r.Resources == nil {
		return &fnv1.Resources{}, nil
	}
	objects, err := r.Resources.FindResources(ctx, selector)
	if err != nil {
		return nil, err
	}
	items := make([]*fnv1.Resource, len(objects))
	for i, o := range objects {
		items[i] = &fnv1.Resource{Resource: o}
	}
	slices.SortFunc(items, func(a, b *fnv1.Resource) int { return cmp.Compare(sortKey(a.GetResource()), sortKey(b.GetResource())) })
	return &fnv1.Resources{Items: items}, nil
}

func sortKey(o *structpb.Struct) string {
	id := object.Identify(o)
	return id.Namespace + "/" + id.Name
}

func (r *run) findSchema(ctx context.Context, selector *fnv1.SchemaSelector) (*fnv1.Schema, error) {
	if r.Schemas == nil {
		return &fnv1.Schema{}, nil
	}
	schema, err := r.Schemas.FindSchema(ctx, selector)
	return &fnv1.Schema{OpenapiV3: schema}, err
}

// declaredRequirements spells a step's own requirements as a function would.
func declaredRequirements(spec crossplane.Requirements) *fnv1.Requirements {
	declared := &fnv1.Requirements{Resources: map[string]*fnv1.ResourceSelector{}, Schemas: map[string]*fnv1.SchemaSelector{}}
	for _, r := range spec.RequiredResources {
		selector := &fnv1.ResourceSelector{ApiVersion: r.APIVersion, Kind: r.Kind}
		if r.Namespace != "" {
			selector.Namespace = &r.Namespace
		}
		if r.Name != "" {
			selector.Match = &fnv1.ResourceSelector_MatchName{MatchName: r.Name}
		} else if r.MatchLabels != nil {
			selector.Match = &fnv1.ResourceSelector_MatchLabels{MatchLabels: &fnv1.MatchLabels{Labels: r.MatchLabels}}
		}
		declared.Resources[r.RequirementName] = selector
	}
	for _, s := range spec.RequiredSchemas {
		declared.Schemas[s.RequirementName] = &fnv1.SchemaSelector{ApiVersion: s.APIVersion, Kind: s.Kind}
	}
	return declared
}
