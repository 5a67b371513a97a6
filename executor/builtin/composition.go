package builtin

import (
	definition "github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/autoready"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/environmentconfigs"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/extraresources"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/gotemplating"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/kcl"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/patchandtransform"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/sequencer"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/statustransformer"
)

// upboundCatalog has Upbound's own builds of the same releases.
const upboundCatalog = "xpkg.upbound.io/upbound"

var compositionFunctions = []definition.Definition{
	autoready.Definition,
	environmentconfigs.Definition,
	extraresources.Definition,
	gotemplating.Definition,
	kcl.Definition,
	patchandtransform.Definition,
	sequencer.Definition,
	statustransformer.Definition,
}
