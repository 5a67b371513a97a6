// Package validator is the builtin for kubeconform and kubeval steps, to be set as the Validator of a builtin.Executor.
//
// It stands apart because it uses the API server's own validation, which links client-go and cobra.
package validator

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/english"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/schema"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
)

// For returns the function that stands in for "kubeconform" or "kubeval".
func For(id string) function.KRM {
	return krm.Builtin(func(ctx context.Context, step *krm.Step) error { return process(ctx, step, id == "kubeconform") })
}

func process(ctx context.Context, step *krm.Step, isKubeconform bool) error {
	c, err := readConfig(step.Config)
	if err != nil {
		return krm.ConfigError(step.Config, err)
	}
	verdict, err := new(schema.Store).With(step.Items).CheckResources(ctx, step.Items, c.Leniency)
	if err != nil {
		return err
	}
	for _, f := range verdict.Findings {
		report(step, f)
	}
	kinds := krm.Some(verdict.Kinds, 10)
	switch {
	case verdict.Invalid > 0:
		if slices.ContainsFunc(verdict.Findings, isBeyondSchemas) {
			step.Depart("applied the API server's rules and the package's CRDs", nil, nil)
		}
		return fmt.Errorf("a cluster would refuse %s", english.Count(verdict.Invalid, "resource"))
	case verdict.Unchecked == 0:
	case c.hasMoreLocations:
		return krm.Refusal(locations, fmt.Errorf("%s is not read, and may have the schema of %s; %s", additionalKey, kinds, useImage))
	case !c.MissingSchemas:
		err := fmt.Errorf(`there is no schema for %s; add its CRD to the package, or set skip_kinds or ignore_missing_schemas: "true"`, kinds)
		if isKubeconform { // whose image loses this error
			return krm.Refusal("a kind with no schema", err)
		}
		return err
	default:
		step.Reportf(kpt.SeverityInfo, nil, "not checked, for want of a schema: %s", kinds)
	}
	step.Reportf(kpt.SeverityInfo, nil, "checked %s", english.Count(verdict.Checked, "resource"))
	return nil
}

func report(step *krm.Step, f schema.Finding) {
	severity := kpt.SeverityError
	if f.Warning {
		severity = kpt.SeverityWarning
	}
	if f.File != "" {
		f.Message = fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Message)
	}
	step.Reportf(severity, f.Resource, "%s", f.Message)
	if f.Field != "" {
		step.Results[len(step.Results)-1].Field = &kpt.Field{Path: f.Field}
	}
}

// isBeyondSchemas reports a fault that the image, which has only the fields and types of Kubernetes' own kinds, may not find.
func isBeyondSchemas(f schema.Finding) bool {
	t := krm.TypeOf(f.Resource)
	isOfShape := f.Message == "unknown field" || strings.Contains(f.Message, ", not a")
	return !f.Warning && !f.NoSchema && (!isOfShape || scope.Of(t.Group, t.Kind) == scope.Unknown)
}
