package mcp

import (
	"context"
	"errors"

	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/render"
)

// subjectInput names a package, or Compositions.
type subjectInput struct {
	Package     string `json:"package,omitempty" jsonschema:"the folder of a kpt package; the default is the server's"`
	Composition string `json:"composition,omitempty" jsonschema:"a file or folder of Compositions, in place of a package"`
	Functions   string `json:"functions,omitempty" jsonschema:"a file or folder of the Compositions' Functions; without it they are the project's, and outside a project each functionRef is an ID"`
	Project     string `json:"project,omitempty" jsonschema:"a crossplane-project.yaml or upbound.yaml; the default is that of the server's folder, or around the composition"`
}

func (c *call) subject(ctx context.Context, in subjectInput) (s frontend.Subject, err error) {
	switch {
	case in.Composition == "" && in.Functions == "" && in.Project == "":
		_, s, err = c.loadPackage(ctx, in.Package)
		return s, err
	case in.Composition == "" || in.Package != "":
		return s, errors.New("give either a package, or a composition and perhaps its functions or project")
	}
	sources, err := c.composeSources(composeInput{Composition: in.Composition, Functions: in.Functions, Project: in.Project})
	if err != nil {
		return s, err
	}
	return frontend.CompositionSubject(sources)
}

// loadPackage checks only the folder, since nothing outside that is read for a package.
func (c *call) loadPackage(ctx context.Context, given string) (*render.Package, frontend.Subject, error) {
	dir, err := c.folder.path(given)
	if err != nil {
		return nil, frontend.Subject{}, err
	}
	pkg, s, err := c.Planning.LoadPackage(ctx, c.log, dir)
	if err == nil {
		c.secrets.learnResources(pkg.Tree.Resources)
	}
	return pkg, s, err
}

type planInput struct {
	subjectInput
	planChoices
	Explain bool `json:"explain,omitempty" jsonschema:"list every candidate, and why it lost"`
}

type planOutput struct {
	Steps []frontend.PlannedStep `json:"steps"`
}

func planSteps(ctx context.Context, c *call, in planInput) (*planOutput, error) {
	s, err := c.subject(ctx, in.subjectInput)
	if err != nil {
		return nil, err
	}
	planner, err := c.planner(in.planChoices, s)
	if err != nil {
		return nil, err
	}
	defer planner.Close()
	planner.Thorough = in.Explain
	c.log.Busy("planning")
	choices, err := planner.Plan(ctx, s.Steps)
	return &planOutput{frontend.PlannedSteps(choices, in.Explain)}, err
}
