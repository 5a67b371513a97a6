package environmentconfigs

import (
	"context"
	"fmt"
	"slices"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/builtin/composition/selection"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/fieldpath"
)

type program struct {
	sources  []source
	queries  []*selection.Query
	protocol selection.Protocol
	defaults *structpb.Struct
	optional bool
	// skipsUnasked passes over a selector whose labels were all optional and missing.
	skipsUnasked bool
	// idle is an input with no list of sources, not even an empty one.
	idle bool
	// asksAgain is set if a label may depend on the environment that this step makes.
	asksAgain bool
	ttl       string
}

type source struct {
	*selection.Query
	mode string
	to   fieldpath.Path
}

// group is the data of the EnvironmentConfigs that have one toFieldPath.
type group struct {
	to     string
	layers []*structpb.Struct
}

func (p *program) run(_ context.Context, call *xfn.Call) error {
	call.TryTTL(p.ttl)
	var answers map[string]*fnv1.Resources
	if !p.idle {
		var err error
		if answers, err = p.protocol.Ask(call, p.queries); err != nil {
			return err
		}
	}
	if len(answers) == 0 {
		if len(p.defaults.GetFields()) > 0 && proto.Size(call.Response.GetRequirements()) == 0 {
			call.Warnf("defaultData is not applied, because the step asks for no EnvironmentConfig")
		}
		return nil
	}
	groups, err := p.collect(answers)
	if err != nil {
		return err
	}
	data := merge(groups)
	if len(groups) > 1 {
		if slices.Reverse(groups); !proto.Equal(data, merge(groups)) {
			call.Warnf("EnvironmentConfigs with different toFieldPath values set the same field; in a cluster, which one wins changes from run to run")
		}
	}
	incoming := object.Field(call.Request.GetContext(), xfn.EnvironmentKey).GetStructValue()
	call.SetContext(xfn.EnvironmentKey, xfn.TypedEnvironment(object.Merge(p.defaults, object.Merge(incoming, data))))
	if p.asksAgain {
		_, err = p.protocol.Ask(call, p.queries)
	}
	return err
}

func (p *program) collect(answers map[string]*fnv1.Resources) ([]group, error) {
	var groups []group
	for i, s := range p.sources {
		answer, asked := answers[s.Key]
		if !asked && !p.skipsUnasked {
			return nil, fmt.Errorf("spec.environmentConfigs[%d] selects nothing, which needs release v0.5.0 or later", i)
		}
		if !asked || (s.Reference == nil && s.Selector == nil) {
			continue
		}
		layers, err := s.layers(answer, p.optional)
		if err != nil {
			return nil, fmt.Errorf("spec.environmentConfigs[%d]: %w", i, err)
		}
		at := slices.IndexFunc(groups, func(g group) bool { return g.to == s.to.String() })
		if at < 0 {
			at, groups = len(groups), append(groups, group{to: s.to.String()})
		}
		groups[at].layers = append(groups[at].layers, layers...)
	}
	return groups, nil
}

func (s source) layers(answer *fnv1.Resources, optional bool) ([]*structpb.Struct, error) {
	configs, err := s.pick(answer, optional)
	if err != nil {
		return nil, err
	}
	layers := make([]*structpb.Struct, len(configs))
	for i, config := range configs {
		if layers[i], err = s.place(object.Field(config, "data")); err != nil {
			return nil, fmt.Errorf("EnvironmentConfig %q: %w", object.Text(config, "metadata", "name"), err)
		}
	}
	return layers, nil
}

func (s source) pick(answer *fnv1.Resources, optional bool) ([]*structpb.Struct, error) {
	switch items := answer.GetItems(); {
	case s.Selector == nil || s.mode == "Multiple":
		return s.Pick(answer, optional)
	case s.mode != "Single" && s.mode != "":
		return nil, fmt.Errorf("selector.mode must be Single or Multiple, not %q", s.mode)
	case len(items) != 1:
		return nil, fmt.Errorf("the selector matches %d of %s %s, but the mode Single needs exactly one", len(items), s.APIVersion, s.Kind)
	default:
		return []*structpb.Struct{items[0].GetResource()}, nil
	}
}

// place puts a config's data where it belongs in the environment.
func (s source) place(data *structpb.Value) (*structpb.Struct, error) {
	if s.to.String() != "" {
		if data == nil {
			data = structpb.NewNullValue()
		}
		return s.to.Set(nil, data)
	}
	if data == nil {
		return nil, fmt.Errorf("data %w", fieldpath.ErrNotFound)
	}
	var layer *structpb.Struct
	_, err := xfn.Schema{}.Decode("data", data, &layer)
	return layer, err
}

func merge(groups []group) *structpb.Struct {
	var merged *structpb.Struct
	for _, g := range groups {
		for _, layer := range g.layers {
			merged = object.Merge(merged, layer)
		}
	}
	return object.OrEmpty(merged)
}
