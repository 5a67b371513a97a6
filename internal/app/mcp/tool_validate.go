package mcp

import (
	"context"
	"errors"
	"fmt"

	"github.com/fnpipe/fnpipe/internal/app/findings"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/internal/schema"
)

type validateInput struct {
	Paths                []string `json:"paths,omitempty" jsonschema:"files, or folders to take at any depth; the default is the server's folder"`
	CRDs                 []string `json:"crds,omitempty" jsonschema:"files or folders of CRDs and XRDs, beside those among the paths"`
	CRDsFromCluster      bool     `json:"crdsFromCluster,omitempty" jsonschema:"read the CRDs of the other kinds from the cluster"`
	IgnoreMissingSchemas bool     `json:"ignoreMissingSchemas,omitempty" jsonschema:"let a kind that has no schema pass"`
	SkipKinds            []string `json:"skipKinds,omitempty" jsonschema:"kinds to pass over, such as Widget or example.org/v1/Widget"`
}

type validateOutput struct {
	Checked  int                `json:"checked" jsonschema:"how many resources had a schema"`
	Findings []findings.Finding `json:"findings"`
}

func validateResources(ctx context.Context, c *call, in validateInput) (*validateOutput, error) {
	given := frontend.Validation{
		FromCluster: in.CRDsFromCluster, Cluster: kube.Options(c.Place.Cluster),
		Leniency: schema.Leniency{MissingSchemas: in.IgnoreMissingSchemas, SkipKinds: in.SkipKinds},
	}
	inputs := inputFiles{call: c}
	for _, path := range in.CRDs {
		given.CRDs = append(given.CRDs, inputs.check(path, true, schema.Extensions))
	}
	if inputs.err != nil {
		return nil, inputs.err
	}
	if len(in.Paths) == 0 {
		in.Paths = []string{"."}
	}
	paths := make([]string, len(in.Paths))
	for i, path := range in.Paths {
		var err error
		if paths[i], err = c.folder.path(path); err != nil {
			return nil, err
		}
	}
	validator, err := frontend.NewValidator(ctx, given, paths)
	if err != nil {
		return nil, err
	}
	out := &validateOutput{Findings: []findings.Finding{}}
	var failures []error
	for _, path := range paths {
		result, err := validator.Path(ctx, frontend.Notes{Console: c.log}, path)
		out.Checked, out.Findings = out.Checked+result.Checked, append(out.Findings, result.Findings...)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", path, err))
		}
	}
	return out, errors.Join(failures...)
}
