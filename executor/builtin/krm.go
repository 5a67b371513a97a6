package builtin

import (
	definition "github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/applyreplacements"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/applysetters"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/ensurenamesubstring"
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
	ensurenamesubstring.Definition,
	searchreplace.Definition,
	setannotations.Definition,
	setimage.Definition,
	setlabels.Definition,
	setnamespace.Definition,
	starlark.Definition,
}
