package builtin

import (
	definition "github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/applysetters"
	"github.com/fnpipe/fnpipe/internal/builtin/setannotations"
	"github.com/fnpipe/fnpipe/internal/builtin/setlabels"
	"github.com/fnpipe/fnpipe/internal/builtin/setnamespace"
	"github.com/fnpipe/fnpipe/internal/builtin/starlark"
)

var krmFunctions = []definition.Definition{
	applysetters.Definition,
	setannotations.Definition,
	setlabels.Definition,
	setnamespace.Definition,
	starlark.Definition,
}
