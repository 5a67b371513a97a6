package builtin

import (
	"slices"

	"github.com/fnpipe/fnpipe/executor"
	definition "github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/applyreplacements"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/applysetters"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/ensurenamesubstring"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/kclrun"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/removelocalconfig"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/searchreplace"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/setannotations"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/setimage"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/setlabels"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/setnamespace"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/starlark"
)

var krmFunctions = []definition.Definition{
	applyreplacements.Definition,
	applysetters.Definition,
	applysetters.CreateDefinition,
	applysetters.ListDefinition,
	ensurenamesubstring.Definition,
	kclrun.Definition,
	removelocalconfig.Definition,
	searchreplace.Definition,
	setannotations.Definition,
	setimage.Definition,
	setlabels.Definition,
	setnamespace.Definition,
	starlark.Definition,
}

// oldRegistry got no release after June 2025, when the catalog moved.
const oldRegistry = "gcr.io/kpt-fn"

var lastInOldRegistry = map[string]definition.Release{
	"apply-replacements":    "v0.1.1",
	"apply-setters":         "v0.2.0",
	"ensure-name-substring": "v0.2.0",
	"search-replace":        "v0.2.0",
	"set-annotations":       "v0.1.4",
	"set-image":             "v0.1.1",
	"set-labels":            "v0.2.0",
	"set-namespace":         "v0.4.1",
	"starlark":              "v0.5.0",
}

// outOfReach reports whether a step's tag cannot mean a release, because it floats
// in a registry that never had it. A version that the step or its lock names is in reach.
func outOfReach(req executor.Request, release definition.Release) bool {
	ref := req.Function
	last, known := lastInOldRegistry[ref.ID]
	return known && ref.Prefix() == oldRegistry && ref.Tag.Version() == nil &&
		!last.AtLeast(release) && (req.Pin == nil || req.Pin.Version != string(release))
}

func withinReach(d definition.Definition, req executor.Request) definition.Definition {
	d.Releases = slices.DeleteFunc(slices.Clone(d.Releases), func(release definition.Release) bool { return outOfReach(req, release) })
	return d
}
