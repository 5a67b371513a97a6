package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/render"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// evalInput has no command to run, which only the user may name.
type evalInput struct {
	Package   string            `json:"package,omitempty" jsonschema:"a folder of resources, which needs no Kptfile; the default is the server's"`
	Function  string            `json:"function,omitempty" jsonschema:"the function's ID[@CONSTRAINT], or its project's folder as ./DIR if the server has --allow-exec"`
	Image     string            `json:"image,omitempty" jsonschema:"the function's image, in place of an ID"`
	ConfigMap map[string]string `json:"configMap,omitempty" jsonschema:"the data of a ConfigMap that is the function's config"`
	Config    string            `json:"config,omitempty" jsonschema:"the function's whole config in YAML, in place of configMap"`
	Selectors []kpt.Selector    `json:"selectors,omitempty" jsonschema:"give the function only the resources that match one of these"`
	Exclude   []kpt.Selector    `json:"exclude,omitempty" jsonschema:"and none that matches one of these"`
	DryRun    bool              `json:"dryRun,omitempty" jsonschema:"write nothing, even if the server allows it"`
	DiffOf    string            `json:"diffOf,omitempty" jsonschema:"return the diff only of the files whose names in the package start with this"`
	planChoices
}

func (c *call) evalStep(in evalInput) (step render.Step, err error) {
	spec := kpt.Step{Image: in.Image, ConfigMap: in.ConfigMap, Selectors: in.Selectors, Exclude: in.Exclude}
	if spec.Function = in.Function; !function.IsFolderPath(in.Function) {
		spec.Function, spec.Tag, _ = strings.Cut(in.Function, "@")
	}
	switch {
	case (in.Function == "") == (in.Image == ""):
		return step, errors.New("give either a function or an image")
	case in.Config != "" && len(in.ConfigMap) > 0:
		return step, errors.New("give config or configMap, not both")
	}
	if step, err = render.NewStep(spec, c.Planning.Prefix()); err != nil {
		return step, err
	}
	step.Config = render.InlineConfig("ConfigMap", in.ConfigMap)
	if in.Config != "" {
		root, err := yamltree.ParseValue(in.Config)
		if err != nil {
			return step, fmt.Errorf("config: %w", err)
		} else if root.Kind() != yamltree.Mapping {
			return step, errors.New("config: want one resource")
		}
		step.Config = resource.New(root)
	}
	return step, nil
}

func evalFunction(ctx context.Context, c *call, in evalInput) (*renderOutput, error) {
	dir, err := c.folder.path(in.Package)
	if err != nil {
		return nil, err
	}
	step, err := c.evalStep(in)
	if err != nil {
		return nil, err
	}
	writing := c.granted.allows(writesFiles) && !in.DryRun
	if writing {
		release, err := frontend.Claim(ctx, c.log, dir)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	tree, err := resource.ReadTree(ctx, dir)
	if err != nil {
		return nil, err
	}
	c.secrets.learnResources(tree.Resources)
	notes := frontend.Notes{Console: c.log}
	notes.Tree(tree)
	out := &renderOutput{Changes: []changedFile{}, Steps: []renderedStep{}}
	s, err := frontend.TreeSubject(tree, []plan.Step{step.Step})
	if err != nil {
		return out, err
	}
	resources, report, err := frontend.Eval(ctx, notes, c.planners(in.planChoices), s, step, tree.Resources, func(choices []plan.Choice) render.Observer {
		c.secrets.learnFromSteps(choices)
		return stepRecorder{c, out}
	})
	if err := cmp.Or(err, report.Failure()); err != nil {
		return out, err
	}
	changes, err := tree.Changes(resources)
	if err != nil {
		return out, err
	}
	return out, deliver(ctx, out, tree, changes, in.DiffOf, writing)
}
