// Package removelocalconfig is the catalog's remove-local-config-resources function.
package removelocalconfig

import (
	"context"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/english"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/resource"
)

// Definition describes the builtin.
var Definition = builtin.Definition{
	ID:       "remove-local-config-resources",
	Releases: []builtin.Release{"v0.1.0"},
	KRM:      func(builtin.Release) function.KRM { return krm.Builtin(process) },
}

func process(_ context.Context, step *krm.Step) error {
	before := len(step.Items)
	// Other functions take any value but "false" for local config. What is in doubt is not deleted.
	step.Items = slices.DeleteFunc(slices.Clone(step.Items), func(r *resource.Resource) bool {
		return strings.EqualFold(r.Annotation("config.kubernetes.io/local-config"), "true")
	})
	step.Reportf(kpt.SeverityInfo, nil, "removed %s", english.Count(before-len(step.Items), "resource"))
	return nil
}
