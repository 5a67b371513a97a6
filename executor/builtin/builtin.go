// Package builtin is the executor of the functions that are compiled in.
package builtin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/functionconfig"
	definition "github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/genpkgcontext"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/kclrun"
	"github.com/fnpipe/fnpipe/internal/image/module"
	"github.com/fnpipe/fnpipe/internal/run/capacity"
)

// Executor runs builtins in this process, and KCL in its workers. Its zero value is ready for use.
type Executor struct {
	// Configs lets builtins serve further images and tags, by their goExecutor. It may be nil.
	Configs *functionconfig.Snapshot
	// Modules gets the KCL sources and dependencies that are not at hand. If it is nil, a step can name none.
	Modules module.Store
	// Isolate runs templates and Starlark in workers too, as a server must, where the
	// system can limit a worker's memory. The program's main must call [Init].
	Isolate bool
	// Validator serves kubeconform and kubeval, and is For of the package validator. If it is nil, they are not built in.
	Validator func(id string) function.KRM
}

// request is a step's, with what the executor adds.
type request struct {
	executor.Request
	modules   module.Store
	isolate   bool
	validator func(id string) function.KRM
}

// Function describes a builtin.
type Function struct {
	ID       string
	Protocol function.Protocol
	// Releases are the versions that it stands in for, oldest first.
	Releases []string
	// Prefixes, unless it is empty, has the places of an image that is in no catalog.
	Prefixes []string
}

func definitions() []definition.Definition {
	return slices.Concat(krmFunctions, validatingFunctions, []definition.Definition{genpkgcontext.Definition}, compositionFunctions)
}

// Functions lists the builtins.
func Functions() (functions []Function) {
	for _, d := range definitions() {
		functions = append(functions, describe(d))
	}
	return functions
}

func describe(d definition.Definition) Function {
	f := Function{ID: d.ID, Protocol: protocolOf(d), Prefixes: d.Prefixes}
	for _, release := range d.Releases {
		f.Releases = append(f.Releases, string(release))
	}
	return f
}

func protocolOf(d definition.Definition) function.Protocol {
	if d.Composition == nil {
		return function.ProtocolKRM
	}
	return function.ProtocolComposition
}

// Name returns "builtin".
func (*Executor) Name() string { return "builtin" }

// Folders returns none: it is an [executor.Local] that writes nothing but what Modules does.
func (*Executor) Folders() []string { return nil }

// Offers offers each release that the builtin for a function is known to match.
func (e *Executor) Offers(_ context.Context, asked executor.Request) ([]executor.Offer, error) {
	req := request{asked, e.Modules, e.Isolate, e.Validator}
	ref := req.Function
	if ref.IsScript() {
		return folderOffers(req)
	} else if !ref.HasReleases() {
		return nil, executor.Unconcerned("the step names a program of its own")
	}
	configured, configErr := e.configuredOffers(req)
	offers, err := catalogOffers(req)
	if len(configured) > 0 {
		offers, err = merge(configured, offers), nil
	}
	if nearest, needed := standIn(offers, req); needed && configErr == nil {
		return []executor.Offer{nearest}, nil
	}
	if err != nil {
		return nil, cmp.Or(configErr, err)
	}
	return offers, nil
}

// folderOffers offers the builtin that runs a project's templates or KCL.
func folderOffers(req request) ([]executor.Offer, error) {
	ref := req.Function
	req.Function = function.Reference{ID: ref.ID, Tag: ref.Tag}
	offers, err := catalogOffers(req)
	offers = slices.DeleteFunc(offers, func(o executor.Offer) bool { return o.Version != string(ref.Tag) })
	for i := range offers {
		offers[i].Origin = ref.Folder
	}
	return offers, err
}

func catalogOffers(req request) ([]executor.Offer, error) {
	ref := req.Function
	if ref.IsID() && ref.ID == "kcl" && req.Protocol == function.ProtocolKRM {
		ref.ID = kclrun.Definition.ID
	}
	d, ok := find(ref)
	switch {
	case !ok:
		return nil, executor.Unconcerned("there is no builtin " + ref.ID)
	case !ref.IsID() && !slices.Contains(prefixesOf(d), ref.Prefix()):
		return nil, fmt.Errorf("it stands in for %s only under %s", d.ID, strings.Join(prefixesOf(d), " and "))
	}
	if err := req.missing(d); err != nil {
		return nil, err
	}
	return offersOf(withinReach(d, req.Request), req), nil
}

// find also knows an ID by the name that Crossplane gives its Function object.
func find(ref function.Reference) (definition.Definition, bool) {
	for _, d := range definitions() {
		if d.ID == ref.ID || ref.IsID() && d.Composition != nil && (d.ID == "function-"+ref.ID || "crossplane-contrib-"+d.ID == ref.ID) {
			return d, true
		}
	}
	return definition.Definition{}, false
}

func prefixesOf(d definition.Definition) []string {
	if d.ID == genpkgcontext.Definition.ID {
		return []string{"builtins"}
	} else if len(d.Prefixes) > 0 {
		return d.Prefixes
	}
	if d.Composition != nil {
		return append(function.CatalogPrefixes(function.ProtocolComposition), upboundCatalog)
	}
	return function.CatalogPrefixes(function.ProtocolKRM)
}

func offersOf(d definition.Definition, req request) []executor.Offer {
	offers := make([]executor.Offer, len(d.Releases))
	for i, release := range d.Releases {
		offers[i] = offerOf(d, release, req)
	}
	offers[len(offers)-1].Aliases = []string{"latest", "unstable"}
	return offers
}

func offerOf(d definition.Definition, release definition.Release, req request) executor.Offer {
	offer := executor.Offer{
		Release:    executor.Release{Version: string(release)},
		Origin:     "built in",
		Capacity:   capacity.For(req.Limits),
		Contained:  true,
		IgnoresTag: d.IgnoresTag,
	}
	if d.Validates {
		d = req.withValidator(d)
	}
	if d.Worker != nil {
		d = req.withWorker(d, &offer)
	} else if d.Interprets {
		d = req.isolated(d, &offer)
	}
	if d.KRM != nil {
		offer.KRM = func(context.Context) (function.KRM, error) { return d.KRM(release), nil }
	} else {
		offer.Composition = func(context.Context) (function.Composition, error) { return d.Composition(release), nil }
	}
	return offer
}
