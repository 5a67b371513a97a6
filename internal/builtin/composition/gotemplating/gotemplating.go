// Package gotemplating stands in for function-go-templating, which composes
// resources from a Go template.
package gotemplating

import (
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
)

// Definition describes the builtin.
var Definition = builtin.Definition{
	ID: "function-go-templating",
	Releases: []builtin.Release{
		"v0.4.1", "v0.5.0", "v0.6.0", "v0.7.0", "v0.8.0", "v0.9.0", "v0.9.1", "v0.9.2", "v0.10.0", "v0.10.1",
		"v0.11.0", "v0.11.1", "v0.11.2", "v0.11.3", "v0.11.4", "v0.11.5", "v0.11.6", "v0.11.7", "v0.11.8", "v0.11.9",
		"v0.12.0", "v0.12.1", "v0.12.2", "v0.13.0", "v0.13.1", "v0.13.2", "v0.13.3",
	},
	Interprets: true,
	Composition: func(release builtin.Release) function.Composition {
		schema := xfn.Schema{Release: release, Strict: release.AtLeast("v0.5.0")}
		return xfn.New(schema, traitsOf(release).compile)
	},
}

// traits lists how the releases differ, apart from the input fields and the
// template functions that they know.
type traits struct {
	release builtin.Release

	// checksAnnotations refuses a document whose annotations are not all strings.
	checksAnnotations bool
	// What a template can see of the request.
	seesExtraResources, seesCredentials, seesRequiredResources bool
	// The meta kinds besides CompositeConnectionDetails.
	hasExtraResources, hasContext, hasClaimConditions bool
	// composesOwnKind lets a named document of the composite's kind be a resource.
	composesOwnKind bool
	// dottedNames lets getComposedResource find a name with a dot in it.
	dottedNames bool
	// conditionHasGeneration gives getResourceCondition's result its sixth field.
	conditionHasGeneration bool
	// bareConditions lets getResourceCondition take a resource without its wrapper.
	bareConditions       bool
	hasEnvironmentSource bool
	// readiesComposite reads the ready annotation on the composite too, and leaves
	// out a status that nothing sets.
	readiesComposite bool
	// yamlAfterJSON rereads output that opens with a brace as YAML, if it is not JSON.
	yamlAfterJSON bool
	// hasTTL reads the composite's ttl annotation.
	hasTTL           bool
	reservesUpToDate bool
}

var (
	namespacedLabels = xfn.Change{What: "keeps the namespace of a requirement with matchLabels", Without: "v0.12.2", With: "v0.13.3"}
	unknownReadiness = xfn.Change{What: "takes Unknown in the ready annotation", Without: "v0.12.2", With: "v0.13.3"}
)

func traitsOf(r builtin.Release) *traits {
	return &traits{
		release:                r,
		checksAnnotations:      r.AtLeast("v0.5.0"),
		seesExtraResources:     r.AtLeast("v0.5.0"),
		hasExtraResources:      r.AtLeast("v0.6.0"),
		hasContext:             r.AtLeast("v0.7.0"),
		composesOwnKind:        r.AtLeast("v0.8.0"),
		seesCredentials:        r.AtLeast("v0.9.0"),
		hasClaimConditions:     r.AtLeast("v0.9.0"),
		dottedNames:            r.AtLeast("v0.9.0"),
		conditionHasGeneration: r.AtLeast("v0.9.0"),
		bareConditions:         r.AtLeast("v0.11.0"),
		hasEnvironmentSource:   r.AtLeast("v0.11.0"),
		seesRequiredResources:  r.AtLeast("v0.12.0"),
		readiesComposite:       r.AtLeast("v0.12.0"),
		yamlAfterJSON:          r.AtLeast("v0.12.0"),
		hasTTL:                 r.AtLeast("v0.12.2"),
		reservesUpToDate:       r.AtLeast("v0.12.2"),
	}
}
