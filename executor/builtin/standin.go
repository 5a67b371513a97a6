package builtin

import (
	"fmt"
	"slices"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
	definition "github.com/fnpipe/fnpipe/internal/builtin"
)

// standIn returns the nearest release of the builtin with a function's name, if
// none of the offers is what the step names.
func standIn(offers []executor.Offer, req request) (executor.Offer, bool) {
	ref, tag := req.Function, req.Function.Tag
	if req.Pin != nil {
		tag = function.Tag(req.Pin.Version)
	}
	d, found := find(function.Reference{ID: ref.ID})
	if !found || req.missing(d) != nil || ref.Digest == "" && slices.ContainsFunc(offers, func(o executor.Offer) bool {
		return tag.Admits(o.Version) || slices.Contains(o.Aliases, string(tag))
	}) {
		return executor.Offer{}, false
	}
	d = withinReach(d, req.Request)
	offer := offerOf(d, nearest(d.Releases, tag), req)
	switch {
	case len(offers) == 0:
		offer.StandIn = "no builtin is known to match the images under " + ref.Prefix()
	case ref.Digest != "":
		offer.StandIn = "only the image itself can serve a digest"
	default:
		offer.StandIn = fmt.Sprintf("no match for tag %q (%s)", tag, span(d.Releases))
	}
	return offer, true
}

func span(releases []definition.Release) string {
	if len(releases) == 1 {
		return "the builtin has " + string(releases[0])
	}
	return fmt.Sprintf("the builtin has %d releases, %s to %s", len(releases), releases[0], releases[len(releases)-1])
}
