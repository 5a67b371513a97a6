// Package kcl stands in for function-kcl, which composes resources with a KCL program.
package kcl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
	"github.com/fnpipe/fnpipe/internal/builtin/kclprogram"
)

// Definition describes the builtin.
var Definition = define(builtin.Host{})

func define(host builtin.Host) builtin.Definition {
	return builtin.Definition{
		ID: "function-kcl",
		Releases: []builtin.Release{
			"v0.10.4", "v0.10.6", "v0.10.7", "v0.10.8", "v0.10.9", "v0.10.10",
			"v0.11.0", "v0.11.1", "v0.11.2", "v0.11.3", "v0.11.4", "v0.11.5", "v0.11.6", "v0.12.0", "v0.12.1", "v0.12.2",
		},
		IgnoresTag: true,
		Worker:     &builtin.Worker{Missing: kclprogram.Missing, With: define, Fetch: kclprogram.Fetch},
		Composition: func(release builtin.Release) function.Composition {
			t := traitsOf(release)
			return xfn.New(xfn.Schema{Release: release, Strict: true}, func(in *input) (xfn.Program, error) { return t.compile(in, host) })
		},
	}
}

// traits lists how the releases differ.
type traits struct {
	release builtin.Release

	// growsLists lets a patch add to a list that is there.
	growsLists bool
	// hasConditions knows the meta kinds Conditions, Events and Context.
	hasConditions bool
	// refusesDuplicates fails if two items have one name.
	refusesDuplicates bool
	// takesNullAnnotations reads a null annotation as an empty string.
	takesNullAnnotations bool
	// readiesEveryTarget reads the ready annotation under the targets besides Default.
	readiesEveryTarget                    bool
	hasRegistryCredentials, hasNamespaces bool
	// hasColonTags reads oci://REPOSITORY:TAG.
	hasColonTags         bool
	skipsNullItems       bool
	hasRequiredResources bool
	// runsInlineDirectly takes a shorter way for an inline source, on which some things are lost.
	runsInlineDirectly bool
}

func traitsOf(r builtin.Release) *traits {
	return &traits{
		release:                r,
		growsLists:             r.AtLeast("v0.10.9"),
		hasConditions:          r.AtLeast("v0.11.1"),
		refusesDuplicates:      r.AtLeast("v0.11.3"),
		takesNullAnnotations:   r.AtLeast("v0.11.5"),
		readiesEveryTarget:     r.AtLeast("v0.11.6"),
		hasRegistryCredentials: r.AtLeast("v0.11.6"),
		hasNamespaces:          r.AtLeast("v0.11.6"),
		hasColonTags:           r.AtLeast("v0.12.0"),
		skipsNullItems:         r.AtLeast("v0.12.1"),
		hasRequiredResources:   r.AtLeast("v0.12.2"),
		runsInlineDirectly:     r.AtLeast("v0.12.2"),
	}
}

// The targets, which say what the program's items are.
const (
	targetDefault        = "Default"
	targetResources      = "Resources"
	targetPatchDesired   = "PatchDesired"
	targetPatchResources = "PatchResources"
	targetXR             = "XR"
)

type input struct {
	xfn.Header
	Spec struct {
		kclprogram.Spec
		Params    *structpb.Struct `json:"params"`
		Target    string           `json:"target"`
		Resources []struct {
			Name string           `json:"name"`
			Base *structpb.Struct `json:"base"`
		} `json:"resources"`
	} `json:"spec"`
}

// step is a compiled input.
type step struct {
	*traits
	*input
	program *kclprogram.Program
	// isDirect is set if this input takes the release's shorter way.
	isDirect bool
	warnings []string
}

func (t *traits) compile(in *input, host builtin.Host) (xfn.Program, error) {
	spec := &in.Spec
	s := &step{traits: t, input: in, isDirect: t.runsInlineDirectly && kclprogram.IsInline(spec.Source) && !spec.Config.Vendor}
	spec.Target = cmp.Or(spec.Target, targetDefault)
	if !slices.Contains([]string{targetDefault, targetResources, targetPatchDesired, targetPatchResources, targetXR}, spec.Target) {
		s.warnings = append(s.warnings, fmt.Sprintf("there is no target %q, so it is taken as Default", spec.Target))
		spec.Target = targetDefault
	}
	if spec.Target == targetPatchResources {
		if len(spec.Resources) == 0 {
			return nil, errors.New("the target PatchResources needs spec.resources")
		}
		for i, r := range spec.Resources {
			if r.Name == "" || r.Base == nil {
				return nil, fmt.Errorf("spec.resources[%d] needs a name and a base", i)
			}
		}
	}
	if kclprogram.HasColonTag(spec.Source) && !t.hasColonTags {
		return nil, fmt.Errorf("release %s takes a source's tag only as oci://REPOSITORY?tag=TAG", t.release)
	}
	if s.isDirect && len(spec.Config.Arguments) > 0 {
		s.warnings = append(s.warnings, fmt.Sprintf("release %s ignores config.arguments for an inline source; use params", t.release))
		spec.Config.Arguments = nil
	}
	s.program = kclprogram.New(spec.Spec, host)
	return s.run, nil
}

func (s *step) run(ctx context.Context, call *xfn.Call) error {
	for _, warning := range s.warnings {
		call.Warnf("%s", warning)
	}
	params, credentials := s.params(call), s.credentials(call)
	if credentials.Password != "" {
		call.Secrets().Add(credentials.Password)
	}
	output, err := s.program.Run(ctx, kclprogram.Input{
		Credentials: credentials, Params: params, Items: []any{},
		ResourceList: func() any { return resourceList(call.Request.GetInput(), s.Spec.Target, params) },
	})
	if output.Log != "" {
		function.Log(ctx, call.Secrets().Text(output.Log))
	}
	if err != nil {
		return err
	}
	items, err := s.itemsOf(call, output)
	if err != nil {
		return err
	}
	return s.respond(call, items)
}

// credentials lays those of the step, named kcl-registry, over the input's own.
func (s *step) credentials(call *xfn.Call) kclprogram.Credentials {
	credentials := s.Spec.Credentials
	given, found := call.Request.GetCredentials()["kcl-registry"]
	data := given.GetCredentialData().GetData()
	switch _, hasPassword := data["password"]; {
	case !found:
	case !s.hasRegistryCredentials:
		call.Warnf("the credentials kcl-registry are ignored before release v0.11.6")
	case !hasPassword:
		call.Warnf("the credentials kcl-registry are ignored, because they have no password")
	default:
		for key, field := range map[string]*string{"password": &credentials.Password, "username": &credentials.Username, "url": &credentials.URL} {
			if value, found := data[key]; found {
				*field = string(value)
			}
		}
	}
	return credentials
}
