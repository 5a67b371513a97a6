package compose

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/plan"
)

// maxSteps is Crossplane's limit.
const maxSteps = 99

// FunctionResolver returns the Function that a functionRef names. If that has no
// package, program or address, its name is taken as a function ID.
type FunctionResolver func(name string) (crossplane.Function, error)

// Steps checks a Composition and returns its steps for the planner. With a nil
// resolver, every functionRef is a function ID.
func Steps(composition *crossplane.Composition, resolve FunctionResolver) ([]plan.Step, error) {
	if err := checkMode(composition.Spec); err != nil {
		return nil, fmt.Errorf("the Composition %q %w", composition.Metadata.Name, err)
	}
	var errs []error
	steps := make([]plan.Step, len(composition.Spec.Pipeline))
	for i, spec := range composition.Spec.Pipeline {
		err := checkStep(spec)
		if err == nil {
			steps[i], err = planStep(spec, resolve)
		}
		if err != nil {
			errs = append(errs, stepError(spec, err))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return steps, nil
}

func stepError(spec crossplane.PipelineStep, err error) error {
	return &StepError{Position: spec.Position, Step: spec.Step, Function: cmp.Or(spec.FunctionRef.Name, "no function"), Err: err}
}

func checkMode(spec crossplane.CompositionSpec) error {
	switch {
	case spec.Mode == "Resources", spec.Mode == "" && len(spec.Pipeline) == 0 && len(spec.Resources) > 0:
		return errors.New(`uses the Resources mode, which Crossplane v2 removed; convert it with "crossplane beta convert ` +
			`pipeline-composition" of the v1.20 CLI, or move spec.resources into the input of a function-patch-and-transform step`)
	case spec.Mode != "" && spec.Mode != "Pipeline":
		return fmt.Errorf("has the mode %q; the only one is Pipeline", spec.Mode)
	case len(spec.Pipeline) == 0 || len(spec.Pipeline) > maxSteps:
		return fmt.Errorf("has %d steps in spec.pipeline; it needs 1 to %d", len(spec.Pipeline), maxSteps)
	}
	return nil
}

func checkStep(spec crossplane.PipelineStep) error {
	switch {
	case spec.Step == "":
		return errors.New(`it needs a name in the field "step"`)
	case spec.FunctionRef.Name == "":
		return errors.New("it needs a functionRef.name")
	}
	for _, c := range spec.Credentials {
		if c.Source != "None" && (c.Source != "Secret" || c.SecretRef == nil) {
			return fmt.Errorf("the credentials %q need source: Secret and a secretRef, or source: None", c.Name)
		}
	}
	for _, r := range spec.Requirements.RequiredResources {
		if r.RequirementName == "" || r.APIVersion == "" || r.Kind == "" {
			return errors.New("each of requiredResources needs a requirementName, an apiVersion and a kind")
		}
	}
	for _, r := range spec.Requirements.RequiredSchemas {
		if r.RequirementName == "" || r.APIVersion == "" || r.Kind == "" {
			return errors.New("each of requiredSchemas needs a requirementName, an apiVersion and a kind")
		}
	}
	return nil
}

func planStep(spec crossplane.PipelineStep, resolve FunctionResolver) (step plan.Step, err error) {
	fn := crossplane.Function{Metadata: crossplane.Metadata{Name: spec.FunctionRef.Name}}
	if resolve != nil {
		if fn, err = resolve(spec.FunctionRef.Name); err != nil {
			return step, err
		}
	}
	annotations := fn.Metadata.Annotations
	step.Name, step.Position = spec.Step, spec.Position
	step.Protocol = cmp.Or(function.Protocol(strings.ToLower(annotations[crossplane.ProtocolAnnotation])), function.ProtocolComposition)
	if step.Protocol != function.ProtocolComposition && step.Protocol != function.ProtocolKRM {
		return step, fmt.Errorf("%s must be krm or composition, not %q", crossplane.ProtocolAnnotation, step.Protocol)
	}
	if step.Function, err = referenceTo(fn, step.Protocol); err != nil {
		return step, err
	}
	if step.Env = annotations[crossplane.EnvAnnotation]; step.Env != "" {
		// A bare name would let a manifest read the user's own variables.
		for variable := range strings.SplitSeq(step.Env, ",") {
			if strings.Index(variable, "=") < 1 {
				return step, fmt.Errorf("%s must be a list of NAME=VALUE between commas", crossplane.EnvAnnotation)
			}
		}
	}
	step.Limits, err = function.ParseLimits(
		cmp.Or(spec.Resources.Memory, annotations[crossplane.MemoryAnnotation]),
		cmp.Or(spec.Resources.CPU, annotations[crossplane.CPUAnnotation]),
		cmp.Or(spec.Timeout, annotations[crossplane.TimeoutAnnotation]))
	if err != nil {
		return step, err
	}
	step.Prefer, err = plan.ParsePreference(cmp.Or(spec.Prefer, annotations[crossplane.PreferAnnotation]))
	return step, err
}

func referenceTo(fn crossplane.Function, protocol function.Protocol) (function.Reference, error) {
	name, annotations := fn.Metadata.Name, fn.Metadata.Annotations
	image := cmp.Or(annotations[crossplane.ImageAnnotation], fn.Spec.Package)
	switch runtime := annotations[crossplane.RuntimeAnnotation]; {
	case runtime == crossplane.RuntimeDevelopment:
		return function.Reference{ID: name, Address: cmp.Or(annotations[crossplane.TargetAnnotation], crossplane.DefaultTarget)}, nil
	case runtime != "" && runtime != crossplane.RuntimeDocker:
		return function.Reference{}, fmt.Errorf("%s must be Docker or Development, not %q", crossplane.RuntimeAnnotation, runtime)
	case annotations[crossplane.ExecAnnotation] != "":
		return function.Reference{ID: name, Exec: annotations[crossplane.ExecAnnotation]}, nil
	case fn.Spec.Folder != "" && annotations[crossplane.ImageAnnotation] == "":
		return function.Reference{ID: cmp.Or(fn.Spec.Package, name), Tag: function.Tag(fn.Spec.Version), Folder: fn.Spec.Folder}, nil
	case image == "":
		return function.ByID(name, "")
	case protocol == function.ProtocolKRM:
		return function.ByImage(image, "", function.KRMCatalog)
	case image == fn.Spec.Package:
		return function.ByImage(withRegistry(image), fn.Spec.Version, "")
	default:
		return function.ByImage(withRegistry(image), "", "")
	}
}

func withRegistry(image string) string {
	if host, _, ok := strings.Cut(image, "/"); ok && (host == "localhost" || strings.ContainsAny(host, ".:")) {
		return image
	}
	return crossplane.DefaultRegistry + "/" + image
}
