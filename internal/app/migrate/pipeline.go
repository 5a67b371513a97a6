package migrate

import (
	"strings"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// The label of a collection's members, theirs and ours.
const (
	providerMembership = providerGroup + "/owned-by-collection"
	ownMembership      = crossplane.OwnGroup + "/owned-by-collection"
)

// pipeline converts what steps say of provider-kubernetes's kinds: the bases that
// they compose, and the selectors by which they require them.
func (c *converter) pipeline(steps *yamltree.Node) {
	steps.Walk(func(_ []yamltree.PathStep, n *yamltree.Node) bool {
		switch text := n.Text(); {
		case isProviderKind(n) && n.Get("spec") != nil:
			// An Object's own manifest is not ours to convert: it may be for another cluster.
			c.convert(n)
			return false
		case isProviderKind(n):
			retarget(n)
		case n.Kind() == yamltree.Mapping:
			n.RenameKey(providerMembership, ownMembership)
		case text == providerMembership:
			n.SetText(ownMembership)
		case strings.Contains(text, providerGroup+"/") || strings.Contains(text, namespacedProviderGroup+"/"):
			// Only the apiVersion could be changed safely, and with no providerConfigRef
			// an Object of ours would act on this cluster, not on the default one.
			c.notef(n, "this text still names provider-kubernetes's kinds; see \"Migrating\" in docs/controller.md")
		}
		return true
	})
}
