package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
	"github.com/fnpipe/fnpipe/internal/xr/xdiff"
)

type diffInput struct {
	Paths        []string          `json:"paths" jsonschema:"files or folders of XRs, claims, Compositions, XRDs and Functions"`
	Base         string            `json:"base,omitempty" jsonschema:"a git revision to compare with, in place of the cluster"`
	Namespace    string            `json:"namespace,omitempty" jsonschema:"look for XRs only here, and put here those that name none"`
	Settle       bool              `json:"settle,omitempty" jsonschema:"repeat passes, with resources becoming ready, until nothing changes"`
	Mocks        []string          `json:"mocks,omitempty" jsonschema:"with settle or base: files of kind Mocks"`
	CRDs         []string          `json:"crds,omitempty" jsonschema:"files or folders of CRDs, to check against where there is no dry run"`
	Project      string            `json:"project,omitempty" jsonschema:"a crossplane-project.yaml or upbound.yaml; the default is that of the server's folder, or around the first path"`
	TemplateDirs map[string]string `json:"templateDirs,omitempty" jsonschema:"for go-templating's source FileSystem: the folder here for each dirPath"`
	planChoices
}

func diffChange(ctx context.Context, c *call, in diffInput) (*xdiff.Plan, error) {
	if len(in.Paths) == 0 {
		return nil, errors.New("paths cannot be empty")
	}
	request := xdiff.Request{
		Base: in.Base, Confined: true, Cluster: kube.Options(c.Place.Cluster), Namespace: in.Namespace, Settle: in.Settle,
		OnlyReads: !c.granted.allows(runsAnywhere), Timeout: time.Minute, MaxMessageSize: xfnrpc.DefaultMaxMessage,
	}
	for i, path := range in.Paths {
		given := composeInput{Composition: path, Project: cmp.Or(request.Project, in.Project)}
		if i == 0 {
			given.Mocks, given.CRDs, given.TemplateDirs = in.Mocks, in.CRDs, in.TemplateDirs
		}
		sources, err := c.composeSources(given)
		if err != nil {
			return nil, err
		}
		if request.Paths = append(request.Paths, sources.Compositions); i == 0 {
			request.Project, request.Mocks, request.CRDs, request.TemplateDirs = sources.Project, sources.Mocks, sources.CRDs, sources.TemplateDirs
		}
	}
	p, err := frontend.Diff(ctx, c.log, request, c.planners(in.planChoices))
	if err != nil {
		return nil, err
	} else if err = p.Err(); err != nil {
		// Failures go first, so that they are not what is cut.
		slices.SortStableFunc(p.Subjects, func(a, b xdiff.Subject) int { return min(len(b.Errors), 1) - min(len(a.Errors), 1) })
		err = fmt.Errorf("%w: %s", err, p.Subjects[0].Errors[0])
	}
	return p, err
}
