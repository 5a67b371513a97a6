package render

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Step is a step of a pipeline, checked and ready to be planned.
type Step struct {
	plan.Step
	Spec kpt.Step
	// Package is the folder of the package whose pipeline it is in.
	Package   string
	Validator bool
	// Config is the functionConfig as it was read, or nil.
	Config *resource.Resource

	when *condition
	// script is the text of the .star file that the config names, if it names one.
	script string
}

// NewStep checks a step. imagePrefix is for an image whose name has no "/". The
// path of a folder starts from the current one. The caller sets Config if the step
// has a configPath or a configRef.
func NewStep(spec kpt.Step, imagePrefix string) (step Step, err error) {
	step = Step{Step: plan.Step{Name: spec.Name, Protocol: function.ProtocolKRM}, Spec: spec, Package: "."}
	if step.Function, err = referenceOf(spec, imagePrefix); err != nil {
		return step, err
	}
	if step.Limits, err = function.ParseLimits(spec.Resources.Memory, spec.Resources.CPU, spec.Timeout); err != nil {
		return step, err
	}
	if step.Prefer, err = plan.ParsePreference(spec.Prefer); err != nil {
		return step, err
	}
	if step.when, err = compileCondition(spec.When); err != nil {
		return step, fmt.Errorf("when: %w", err)
	}
	if spec.ConfigRef != nil && (len(spec.ConfigMap) > 0 || spec.ConfigPath != "") {
		return step, errors.New("a step with a configRef may have no configMap or configPath")
	}
	if len(spec.ConfigMap) > 0 {
		if spec.ConfigPath != "" {
			return step, errors.New("a step may have configMap or configPath, not both")
		}
		step.Config = InlineConfig("ConfigMap", spec.ConfigMap)
	}
	return step, nil
}

// listKey names the list of the pipeline that the step is in.
func (s Step) listKey() string {
	if s.Validator {
		return "validators"
	}
	return "mutators"
}

func referenceOf(spec kpt.Step, imagePrefix string) (function.Reference, error) {
	given := slices.DeleteFunc([]string{spec.Function, spec.Image, spec.Exec}, func(s string) bool { return s == "" })
	switch {
	case len(given) != 1:
		return function.Reference{}, errors.New("a step needs exactly one of function, image and exec")
	case function.IsFolderPath(spec.Function) && spec.Tag != "":
		return function.Reference{}, errors.New("a folder has no releases, so its step may have no tag")
	case function.IsFolderPath(spec.Function):
		return function.ByFolder(".", spec.Function), nil
	case spec.Function != "":
		return function.ByID(spec.Function, spec.Tag)
	case spec.Image != "":
		return function.ByImage(spec.Image, spec.Tag, imagePrefix)
	default:
		return function.Reference{Exec: spec.Exec}, nil
	}
}

// InlineConfig returns the functionConfig for values that are given in a step or on a command line.
func InlineConfig(kind string, values map[string]string) *resource.Resource {
	root, metadata, data := yamltree.Map(), yamltree.Map(), yamltree.Map()
	metadata.SetString("name", "function-input")
	for _, key := range slices.Sorted(maps.Keys(values)) {
		data.Add(key, yamltree.String(values[key]))
	}
	root.SetString("apiVersion", "v1")
	root.SetString("kind", kind)
	root.Add("metadata", metadata)
	root.Add("data", data)
	return resource.New(root)
}
