package builtin

import (
	definition "github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/autoready"
	"github.com/fnpipe/fnpipe/internal/builtin/environmentconfigs"
	"github.com/fnpipe/fnpipe/internal/builtin/extraresources"
	"github.com/fnpipe/fnpipe/internal/builtin/gotemplating"
	"github.com/fnpipe/fnpipe/internal/builtin/patchandtransform"
)

var compositionFunctions = []definition.Definition{
	autoready.Definition,
	environmentconfigs.Definition,
	extraresources.Definition,
	gotemplating.Definition,
	patchandtransform.Definition,
}
