package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
	"github.com/fnpipe/fnpipe/internal/schema"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
)

type composeInput struct {
	XR           string            `json:"xr" jsonschema:"a file or folder of composite resources or claims"`
	Composition  string            `json:"composition" jsonschema:"a file or folder of Compositions"`
	Functions    string            `json:"functions,omitempty" jsonschema:"a file or folder of Functions; without it they are the project's, and outside a project each functionRef is an ID"`
	Project      string            `json:"project,omitempty" jsonschema:"a crossplane-project.yaml or upbound.yaml; the default is that of the server's folder, or around the composition"`
	TemplateDirs map[string]string `json:"templateDirs,omitempty" jsonschema:"for go-templating's source FileSystem: the folder here for each dirPath"`
	XRDs         []string          `json:"xrds,omitempty" jsonschema:"files or folders of XRDs, to default and validate each XR by"`
	Observed     []string          `json:"observed,omitempty" jsonschema:"files or folders of the composed resources that exist"`
	Required     []string          `json:"required,omitempty" jsonschema:"files or folders of resources that functions may require"`
	Schemas      string            `json:"schemas,omitempty" jsonschema:"a folder of OpenAPI v3 documents that functions may require"`
	Credentials  []string          `json:"credentials,omitempty" jsonschema:"files or folders of the Secrets of the steps' credentials"`
	Context      map[string]any    `json:"context,omitempty" jsonschema:"the pipeline's first context"`

	IncludeResults          bool `json:"includeResults,omitempty" jsonschema:"add the functions' results, as documents of kind Result"`
	IncludeFullXR           bool `json:"includeFullXR,omitempty" jsonschema:"add the XR's own spec and metadata"`
	IncludeContext          bool `json:"includeContext,omitempty" jsonschema:"add the last step's context"`
	IncludeConnectionSecret bool `json:"includeConnectionSecret,omitempty" jsonschema:"add the XR's connection Secret, with its values redacted"`
	Diff                    bool `json:"diff,omitempty" jsonschema:"return only how the desired resources differ from the observed ones"`

	CRDs          []string `json:"crds,omitempty" jsonschema:"files or folders of CRDs, to check composed resources against"`
	Providers     []string `json:"providers,omitempty" jsonschema:"images of providers to take CRDs from, or YAML files such as crossplane.yaml that name some"`
	Validate      string   `json:"validate,omitempty" jsonschema:"what comes of something that a cluster would refuse: strict (the default) fails, warn warns, and ignore does not look"`
	FailOnDelete  bool     `json:"failOnDelete,omitempty" jsonschema:"fail if a resource would be deleted or orphaned, or if that cannot be told"`
	FailOnWarning bool     `json:"failOnWarning,omitempty" jsonschema:"fail if there is any warning"`
	Settle        bool     `json:"settle,omitempty" jsonschema:"repeat passes, with resources becoming ready, until nothing changes, and return the end state"`
	Mocks         []string `json:"mocks,omitempty" jsonschema:"with settle: files of kind Mocks, which set the status, delay or failure of chosen resources"`
	Graph         bool     `json:"graph,omitempty" jsonschema:"with settle: also draw the passes in Mermaid"`
	planChoices
}

type composeOutput struct {
	Composites []composedXR `json:"composites"`
	Unchecked  []string     `json:"unchecked,omitempty" jsonschema:"the kinds that have no schema"`
	Graph      string       `json:"graph,omitempty"`
}

type composedXR struct {
	Name     string   `json:"name"`
	Position string   `json:"position"`
	Output   string   `json:"output" jsonschema:"the XR and its composed resources in YAML, or their diff"`
	Warnings []string `json:"warnings,omitempty"`
	Passes   []string `json:"passes,omitempty" jsonschema:"what each pass created, changed and deleted"`
	Refusals []string `json:"refusals,omitempty" jsonschema:"what a cluster would refuse"`
	Deleted  []string `json:"deleted,omitempty" jsonschema:"the observed resources that would be deleted"`
	Orphaned []string `json:"orphaned,omitempty" jsonschema:"the observed resources that would be left running, untracked"`
	Held     []string `json:"held,omitempty" jsonschema:"the observed resources whose deletion would wait for approval"`
	Error    string   `json:"error,omitempty"`
}

func composeResources(ctx context.Context, c *call, in composeInput) (out *composeOutput, err error) {
	in.XR = cmp.Or(in.XR, ".")
	sources, err := c.composeSources(in)
	if err != nil {
		return nil, err
	}
	options := xrender.Options{
		Results: in.IncludeResults, FullXR: in.IncludeFullXR, Context: in.IncludeContext, ConnectionSecret: in.IncludeConnectionSecret,
		Settle: in.Settle, ProbeDeletions: in.FailOnDelete,
		Diff: in.Diff, Mask: c.secrets.mask, Timeout: time.Minute, MaxMessageSize: xfnrpc.DefaultMaxMessage,
	}
	if options.Validation, err = xrender.ParseValidation(in.Validate); err != nil {
		return nil, fmt.Errorf("validate: %w", err)
	} else if in.FailOnDelete && len(in.Observed) == 0 && !in.Settle {
		return nil, errors.New("failOnDelete needs to know what exists; give observed, or settle")
	} else if !in.Settle && (len(in.Mocks) > 0 || in.Graph) {
		return nil, errors.New("mocks and graph need settle")
	}
	var failures []error
	var tally xrender.Tally
	var graph xrender.Graph
	err = frontend.Compose(ctx, c.log, sources, options, c.planners(in.planChoices), func(report xrender.Report) error {
		out = cmp.Or(out, &composeOutput{})
		composed := composedXR{
			Name: report.Name, Position: report.Position, Output: string(report.Output), Warnings: report.Warnings,
			Deleted: report.Deleted, Orphaned: report.Orphaned, Held: report.Held,
		}
		tally.Add(report)
		graph.Add(report)
		composed.Passes = xrender.Story(report.Passes)
		failure := report.Err
		for _, refusal := range report.Refusals {
			composed.Refusals = append(composed.Refusals, refusal.String())
		}
		if failure != nil {
			composed.Error = failure.Error()
		} else if len(composed.Refusals) > 0 {
			failure = errors.New("a cluster would refuse this: " + composed.Refusals[0])
		}
		if failure != nil {
			failures = append(failures, failure)
			// Failures go first, so that they are not what is cut.
			out.Composites = slices.Insert(out.Composites, len(failures)-1, composed)
		} else {
			out.Composites = append(out.Composites, composed)
		}
		c.log.Busy(fmt.Sprintf("composed %d of %d", report.Number, report.Total))
		return nil
	})
	if err == nil && len(failures) > 0 {
		err = fmt.Errorf("%d of %d XRs failed, the first because: %w", len(failures), len(out.Composites), failures[0])
	} else if err == nil {
		err = errors.Join(tally.Problems(xrender.Gates{FailOnDelete: in.FailOnDelete, FailOnWarning: in.FailOnWarning})...)
	}
	if out != nil {
		out.Unchecked = tally.Unchecked()
	}
	if out != nil && in.Graph {
		out.Graph = graph.String()
	}
	return out, err
}

// composeSources checks every path, the lock's included.
func (c *call) composeSources(in composeInput) (xrender.Sources, error) {
	inputs := inputFiles{call: c}
	sources := xrender.Sources{
		Compositions: inputs.one(in.Composition, true), Functions: inputs.optional(in.Functions, manifest.Extensions...),
		Composites: inputs.optional(in.XR, manifest.Extensions...), Definitions: inputs.each(in.XRDs, true), Schemas: inputs.optional(in.Schemas, ".json"),
		Observed: inputs.each(in.Observed, false), Required: inputs.each(in.Required, false), Credentials: inputs.each(in.Credentials, false),
		Mocks: inputs.each(in.Mocks, false),
	}
	for _, provider := range in.Providers {
		if xrender.NamesFile(provider) {
			provider = inputs.one(provider, false)
		}
		sources.Providers = append(sources.Providers, provider)
	}
	for _, path := range in.CRDs {
		sources.CRDs = append(sources.CRDs, inputs.check(path, true, schema.Extensions))
	}
	if in.Project == "" && in.Functions == "" {
		in.Project = frontend.FindProject(sources.Compositions)
	}
	if sources.Project = inputs.optional(in.Project, manifest.Extensions...); inputs.err != nil {
		return sources, inputs.err
	}
	for inImage, given := range in.TemplateDirs {
		dir, err := c.folder.path(given)
		if err != nil {
			return sources, err
		} else if strings.Contains(inImage, "=") {
			return sources, fmt.Errorf(`templateDirs cannot hold %q: a path has no "="`, inImage)
		}
		sources.TemplateDirs = append(sources.TemplateDirs, inImage+"="+dir)
	}
	for key, value := range in.Context {
		text, err := json.Marshal(value)
		if err != nil || strings.Contains(key, "=") {
			return sources, fmt.Errorf(`the context cannot hold %q: a key has no "="`, key)
		}
		sources.ContextValues = append(sources.ContextValues, key+"="+string(text))
	}
	_, err := c.folder.path(filepath.Join(paths.Folder(sources.Compositions), v1alpha1.LockFileName))
	if err == nil && sources.Project != "" {
		_, err = c.folder.path(filepath.Join(filepath.Dir(sources.Project), v1alpha1.LockFileName))
	}
	return sources, err
}

// inputFiles checks each file that compose will read for a path, and learns its Secrets.
// It keeps the first error.
type inputFiles struct {
	*call
	err error
}

func (f *inputFiles) one(given string, recursive bool) string {
	return f.check(given, recursive, manifest.Extensions)
}

func (f *inputFiles) each(given []string, recursive bool) (paths []string) {
	for _, path := range given {
		paths = append(paths, f.one(path, recursive))
	}
	return paths
}

func (f *inputFiles) optional(given string, extensions ...string) string {
	if given == "" {
		return ""
	}
	return f.check(given, true, extensions)
}

func (f *inputFiles) check(given string, recursive bool, extensions []string) (path string) {
	var files []string
	if f.err == nil {
		path, f.err = f.folder.path(given)
	}
	if f.err == nil {
		files, f.err = manifest.Files(path, recursive, extensions...)
	}
	for _, file := range files {
		if _, f.err = f.folder.path(file); f.err != nil {
			break
		}
		f.secrets.learnFile(file)
	}
	return path
}
