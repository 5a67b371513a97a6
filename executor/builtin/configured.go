package builtin

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/functionconfig"
	definition "github.com/fnpipe/fnpipe/internal/builtin"
)

// configuredOffers returns what goExecutors ask for, and an error if one names no builtin.
func (e *Executor) configuredOffers(req request) (offers []executor.Offer, err error) {
	for _, o := range e.Configs.Match(req.Function) {
		if o.Spec.GoExecutor == nil {
			continue
		}
		d, unusable := definitionFor(o)
		if unusable = cmp.Or(unusable, req.missing(d)); unusable != nil {
			err = unusable
			continue
		}
		for _, offer := range standIns(d, o, req) {
			offer.Origin = fmt.Sprintf("built in, by %s", o)
			offers = append(offers, offer)
		}
	}
	return offers, err
}

// For returns the builtin that an object's goExecutor, which must be set, names.
func For(o functionconfig.Object) (Function, error) {
	d, err := definitionFor(o)
	return describe(d), err
}

func definitionFor(o functionconfig.Object) (definition.Definition, error) {
	id := o.Spec.GoExecutor.ID
	for _, name := range []string{cmp.Or(id, o.ID()), cmp.Or(id, o.Name)} {
		if d, ok := find(function.Reference{ID: name}); ok {
			return d, nil
		}
	}
	return definition.Definition{}, fmt.Errorf("%s names the builtin %s, which does not exist", o, cmp.Or(id, o.ID()))
}

// standIns offers the listed tags, and the builtin's own releases within the listed
// ranges. An image of another name has versions of its own, so any of them will do.
func standIns(d definition.Definition, o functionconfig.Object, req request) (offers []executor.Offer) {
	tags, wanted, sameName := functionconfig.Tags(o.Spec.GoExecutor.Tags), req.Function.Tag, d.ID == o.ID()
	if sameName {
		d = withinReach(d, req.Request)
	}
	var candidates []string
	for _, release := range d.Releases {
		candidates = append(candidates, string(release))
	}
	if !sameName || wanted.IsLiteral() {
		candidates = append(candidates, string(wanted))
	}
	for _, version := range tags.Releases(candidates...) {
		if function.Tag(version).Version() != nil && outOfReach(req.Request, definition.Release(version)) {
			continue
		}
		behaviour := d.Releases[len(d.Releases)-1]
		if sameName {
			behaviour = nearest(d.Releases, function.Tag(version))
		}
		offer := offerOf(d, behaviour, req)
		offer.Version = version
		offers = append(offers, offer)
	}
	return offers
}

// nearest returns the newest release that a tag admits, or else that precedes it.
func nearest(releases []definition.Release, tag function.Tag) definition.Release {
	for _, release := range slices.Backward(releases) {
		if tag.Admits(string(release)) || tag.Version() != nil && definition.Release(tag).AtLeast(release) {
			return release
		}
	}
	if tag.Version() != nil {
		return releases[0]
	}
	return releases[len(releases)-1]
}

// merge keeps one offer for each version, with the aliases of both.
func merge(first, second []executor.Offer) []executor.Offer {
	for _, offer := range second {
		if i := slices.IndexFunc(first, func(o executor.Offer) bool { return o.Version == offer.Version }); i >= 0 {
			first[i].Aliases = offer.Aliases
		} else {
			first = append(first, offer)
		}
	}
	return first
}
