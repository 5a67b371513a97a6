// Package extraresources stands in for function-extra-resources, which fetches
// resources and leaves them in the pipeline's context.
package extraresources

import (
	"context"
	"fmt"
	"slices"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/selection"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
	"github.com/fnpipe/fnpipe/internal/object"
)

// Definition describes the builtin.
var Definition = builtin.Definition{
	ID:         "function-extra-resources",
	IgnoresTag: true,
	Releases:   []builtin.Release{"v0.0.1", "v0.0.2", "v0.0.3", "v0.1.0", "v0.2.0", "v0.3.0", "v0.4.1"},
	Composition: func(release builtin.Release) function.Composition {
		return xfn.New(xfn.Schema{Release: release, Strict: true}, func(in *input) (xfn.Program, error) {
			return compile(in, release)
		})
	},
}

type input struct {
	xfn.Header
	Spec struct {
		ExtraResources []source `json:"extraResources"`
		Policy         struct {
			Resolution string `json:"resolution"`
		} `json:"policy"`
		Context struct {
			Key *string `json:"key"`
		} `json:"context" since:"v0.3.0"`
	} `json:"spec"`
}

type source struct {
	Into       string               `json:"into"`
	APIVersion string               `json:"apiVersion"`
	Kind       string               `json:"kind"`
	Namespace  *string              `json:"namespace" since:"v0.2.0"`
	Type       string               `json:"type"`
	Ref        *selection.Reference `json:"ref"`
	Selector   *selection.Selector  `json:"selector"`
}

type program struct {
	queries    []*selection.Query
	protocol   selection.Protocol
	contextKey string
	optional   bool
	// appends makes each source add to its list rather than set it, so that one
	// with no match leaves no list at all.
	appends bool
	// filters drops the answers from other namespaces, which Crossplane v1 gives too.
	filters bool
}

func compile(in *input, release builtin.Release) (xfn.Program, error) {
	p := &program{
		protocol:   selection.Protocol(release == "v0.3.0"),
		contextKey: xfn.ExtraResourcesKey,
		optional:   in.Spec.Policy.Resolution == "Optional",
		filters:    release.AtLeast("v0.4.1"),
		appends:    !release.AtLeast("v0.3.0"),
	}
	if key := in.Spec.Context.Key; key != nil {
		p.contextKey = *key
	}
	for i, s := range in.Spec.ExtraResources {
		q := &selection.Query{Key: s.Into, APIVersion: s.APIVersion, Kind: s.Kind, Namespace: s.Namespace}
		if err := q.Choose(s.Type, s.Ref, s.Selector); err != nil {
			return nil, fmt.Errorf("spec.extraResources[%d].%w", i, err)
		}
		p.queries = append(p.queries, q)
	}
	return p.run, nil
}

func (p *program) run(_ context.Context, call *xfn.Call) error {
	answers, err := p.protocol.Ask(call, p.queries)
	if err != nil || len(answers) == 0 {
		return err
	}
	lists := make(map[string]*structpb.Value, len(p.queries))
	for _, q := range p.queries {
		answer, ok := answers[q.Key]
		if !ok {
			return fmt.Errorf("%s: nothing was asked for; it needs the type Reference, or Selector with at least one label that has a value", q.Key)
		}
		if p.filters && q.Namespace != nil {
			answer = &fnv1.Resources{Items: slices.DeleteFunc(slices.Clone(answer.GetItems()), func(r *fnv1.Resource) bool {
				return object.Identify(r.GetResource()).Namespace != *q.Namespace
			})}
		}
		picked, err := q.Pick(answer, p.optional)
		if err != nil {
			return fmt.Errorf("%s: %w", q.Key, err)
		}
		if len(picked) == 0 && (p.appends || q.Reference != nil) {
			continue
		}
		var items []*structpb.Value
		if p.appends {
			items = lists[q.Key].GetListValue().GetValues()
		}
		for _, resource := range picked {
			items = append(items, structpb.NewStructValue(resource))
		}
		lists[q.Key] = structpb.NewListValue(&structpb.ListValue{Values: items})
	}
	call.SetContext(p.contextKey, &structpb.Struct{Fields: lists})
	return nil
}
