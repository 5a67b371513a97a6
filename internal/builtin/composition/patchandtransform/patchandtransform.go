// Package patchandtransform stands in for function-patch-and-transform, which
// composes resources from bases and patches.
package patchandtransform

import (
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
)

// Definition describes the builtin.
var Definition = builtin.Definition{
	ID:         "function-patch-and-transform",
	IgnoresTag: true,
	Releases: []builtin.Release{
		"v0.1.4", "v0.2.0", "v0.2.1", "v0.3.0", "v0.4.0", "v0.5.0", "v0.6.0", "v0.7.0",
		"v0.8.0", "v0.8.1", "v0.8.2", "v0.9.0", "v0.9.1", "v0.9.2", "v0.9.3",
		"v0.10.0", "v0.10.1", "v0.10.2", "v0.10.3", "v0.10.4", "v0.10.5", "v0.10.6", "v0.10.7", "v0.10.8",
		"v0.11.0", "v0.11.1", "v0.11.2", "v0.11.3",
	},
	Composition: func(release builtin.Release) function.Composition {
		schema := xfn.Schema{Release: release, Strict: release.AtLeast("v0.4.0")}
		return xfn.New(schema, traitsOf(release).compile)
	},
}

// traits lists how the releases differ, apart from the input fields that they know.
type traits struct {
	release builtin.Release

	// hasEnvironment is false in the release from before pipelines had a context.
	hasEnvironment bool
	// mathNeedsType ends Multiply as the default.
	mathNeedsType bool
	// inOrder applies patches as they are listed, and makes a failed one fatal.
	// Otherwise they run grouped by direction, and a failure is a warning.
	inOrder bool
	// keepsBaseName leaves a base's name and namespace in place.
	keepsBaseName bool
	// nullIsMissing takes a path through a null as not found, not as an error.
	nullIsMissing bool
	// optionalEnvironmentPatches lets a top-level patch miss its source.
	optionalEnvironmentPatches bool
	// checksPolicies refuses an unknown policy.
	checksPolicies bool
	// forceMerge brings the four MergeObjects policies, merging at a wildcard,
	// and comparing a source's whole numbers as integers.
	forceMerge bool
	// typedEnvironment gives the environment a kind, lets top-level patches use
	// the Environment types again, and lets an input go without resources.
	typedEnvironment bool
	joinAndReplace   bool
	// mergesCombined applies a combine patch's toFieldPath policy.
	mergesCombined bool
	// skipMakesUnready marks the composite unready while a resource is held back.
	skipMakesUnready bool
	// composesSecret writes a v2 composite's connection details to a Secret.
	composesSecret bool
}

var inputTTL = xfn.Change{What: "takes a ttl", Without: "v0.10.8", With: "v0.11.3"}

func traitsOf(r builtin.Release) *traits {
	return &traits{
		release:                    r,
		hasEnvironment:             r.AtLeast("v0.2.0"),
		mathNeedsType:              r.AtLeast("v0.2.0"),
		inOrder:                    r.AtLeast("v0.3.0"),
		keepsBaseName:              r.AtLeast("v0.4.0"),
		nullIsMissing:              r.AtLeast("v0.4.0"),
		optionalEnvironmentPatches: r != "v0.3.0",
		checksPolicies:             r.AtLeast("v0.4.0"),
		forceMerge:                 r.AtLeast("v0.5.0"),
		typedEnvironment:           r.AtLeast("v0.6.0"),
		joinAndReplace:             r.AtLeast("v0.7.0"),
		mergesCombined:             r.AtLeast("v0.8.0"),
		skipMakesUnready:           r.AtLeast("v0.8.0"),
		composesSecret:             r.AtLeast("v0.10.0"),
	}
}
