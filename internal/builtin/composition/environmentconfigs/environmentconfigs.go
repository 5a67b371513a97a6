// Package environmentconfigs stands in for function-environment-configs, which
// merges EnvironmentConfigs into the pipeline's environment.
package environmentconfigs

import (
	"fmt"
	"slices"
	"strconv"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/selection"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
	"github.com/fnpipe/fnpipe/internal/object/fieldpath"
)

// Definition describes the builtin.
var Definition = builtin.Definition{
	ID:         "function-environment-configs",
	IgnoresTag: true,
	Releases: []builtin.Release{
		"v0.0.3", "v0.0.4", "v0.0.5", "v0.0.6", "v0.0.7", "v0.1.0", "v0.2.0", "v0.3.0",
		"v0.4.0", "v0.5.0", "v0.6.0", "v0.7.0", "v0.7.1", "v0.7.2", "v0.8.0", "v0.9.0", "v0.9.1", "v0.9.2", "v0.9.3",
	},
	Composition: func(release builtin.Release) function.Composition {
		schema := xfn.Schema{Release: release, Strict: release.AtLeast("v0.0.5")}
		return xfn.New(schema, func(in *input) (xfn.Program, error) { return compile(in, release) })
	},
}

var (
	inputTTL          = xfn.Change{What: "takes a ttl", Without: "v0.7.1", With: "v0.9.3"}
	environmentLabels = xfn.Change{What: "takes a label from the environment", Without: "v0.7.1", With: "v0.9.3"}
)

type input struct {
	xfn.Header
	TTL  string `json:"ttl" since:"v0.7.2"`
	Spec struct {
		DefaultData        *structpb.Struct `json:"defaultData"`
		EnvironmentConfigs []sourceInput    `json:"environmentConfigs"`
		Policy             struct {
			Resolution string `json:"resolution"`
			Resolve    string `json:"resolve" until:"v0.0.6"`
		} `json:"policy"`
	} `json:"spec"`
}

type sourceInput struct {
	Type     string               `json:"type"`
	Ref      *selection.Reference `json:"ref"`
	Selector *struct {
		selection.Selector
		Mode string `json:"mode"`
	} `json:"selector"`
	ToFieldPath string `json:"toFieldPath" since:"v0.7.0"`
}

func compile(in *input, release builtin.Release) (xfn.Program, error) {
	p := &program{
		protocol:     selection.Protocol(release.AtLeast("v0.7.0")),
		defaults:     in.Spec.DefaultData,
		optional:     in.Spec.Policy.Resolution == "Optional",
		skipsUnasked: release.AtLeast("v0.5.0"),
		ttl:          in.TTL,
		idle:         in.Spec.EnvironmentConfigs == nil,
	}
	if _, err := inputTTL.In(release); err != nil && in.TTL != "" {
		return nil, err
	}
	readsEnvironment, unknown := environmentLabels.In(release)
	apiVersion := "apiextensions.crossplane.io/v1alpha1"
	if release.AtLeast("v0.3.0") {
		apiVersion = "apiextensions.crossplane.io/v1beta1"
	}
	for i, config := range in.Spec.EnvironmentConfigs {
		s := source{
			Query: &selection.Query{Key: "environment-config-" + strconv.Itoa(i), APIVersion: apiVersion, Kind: "EnvironmentConfig", ReadsEnvironment: readsEnvironment},
			to:    fieldpath.Parse(config.ToFieldPath),
		}
		var selector *selection.Selector
		if config.Selector != nil {
			selector, s.mode = &config.Selector.Selector, config.Selector.Mode
			if config.Type == "Selector" && slices.ContainsFunc(selector.MatchLabels, selection.Label.FromEnvironment) {
				if unknown != nil {
					return nil, unknown
				}
				p.asksAgain = readsEnvironment
			}
		}
		if err := s.Choose(config.Type, config.Ref, selector); err != nil {
			return nil, fmt.Errorf("spec.environmentConfigs[%d].%w", i, err)
		}
		p.sources, p.queries = append(p.sources, s), append(p.queries, s.Query)
	}
	return p.run, nil
}
