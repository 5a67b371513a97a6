package builtin

import (
	"errors"

	"github.com/fnpipe/fnpipe/function"
	definition "github.com/fnpipe/fnpipe/internal/builtin"
)

// validatingFunctions are served by the executor's Validator.
var validatingFunctions = []definition.Definition{
	{ID: "kubeconform", Releases: []definition.Release{"v0.1.0", "v0.1.1", "v0.1.2", "v0.1.3"}, Validates: true},
	{ID: "kubeval", Releases: []definition.Release{"v0.1.0", "v0.1.1", "v0.1.2", "v0.2.0", "v0.2.1", "v0.3.0"}, Validates: true},
}

// missing says why a builtin cannot run in this program or on this machine, or returns nil.
func (r request) missing(d definition.Definition) error {
	switch {
	case d.Validates && r.validator == nil:
		return errors.New("this program has no validator of resources")
	case d.Worker != nil:
		return d.Worker.Missing()
	}
	return nil
}

func (r request) withValidator(d definition.Definition) definition.Definition {
	d.KRM = func(definition.Release) function.KRM { return r.validator(d.ID) }
	return d
}
