package builtin

import (
	definition "github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/applyreplacements"
	"github.com/fnpipe/fnpipe/internal/builtin/applysetters"
	"github.com/fnpipe/fnpipe/internal/builtin/ensurenamesubstring"
	"github.com/fnpipe/fnpipe/internal/builtin/searchreplace"
	"github.com/fnpipe/fnpipe/internal/builtin/setannotations"
	"github.com/fnpipe/fnpipe/internal/builtin/setimage"
	"github.com/fnpipe/fnpipe/internal/builtin/setlabels"
	"github.com/fnpipe/fnpipe/internal/builtin/setnamespace"
	"github.com/fnpipe/fnpipe/internal/builtin/starlark"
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
