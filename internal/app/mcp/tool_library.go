package mcp

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/app/install"
	"github.com/fnpipe/fnpipe/internal/base/paths"
)

type functionsInput struct {
	IDs []string `json:"ids,omitempty" jsonschema:"list only the functions with these IDs"`
}

type functionsOutput struct {
	Functions []frontend.ListedFunction `json:"functions"`
}

func listFunctions(_ context.Context, c *call, in functionsInput) (*functionsOutput, error) {
	listed, err := c.Planning.Functions(c.log, in.IDs)
	if err != nil {
		return nil, err
	}
	return &functionsOutput{listed}, nil
}

// installInput has no way to skip verification, which is the user's to decide.
type installInput struct {
	Source   string `json:"source,omitempty" jsonschema:"ID[@VERSION] of the catalog, a Go module's PATH[@VERSION], or a folder that starts with ./; without it, what the package or composition needs is fetched"`
	Prebuilt bool   `json:"prebuilt,omitempty" jsonschema:"the source is a release's URL or an image, which needs a digest or a trusted signature"`
	Name     string `json:"name,omitempty" jsonschema:"install it under this ID"`
	Version  string `json:"version,omitempty" jsonschema:"the version of a folder, or of a prebuilt that does not say"`
	Digest   string `json:"digest,omitempty" jsonschema:"the digest that the download, image or module must have"`
	Protocol string `json:"protocol,omitempty" jsonschema:"krm or composition; the default is told from the program"`
	Force    bool   `json:"force,omitempty" jsonschema:"fetch it even if it is installed, and replace that"`
	subjectInput
}

type installOutput struct {
	Installed *frontend.ListedFunction `json:"installed,omitempty"`
	Ready     int                      `json:"ready" jsonschema:"how many functions can now run offline"`
}

func installFunction(ctx context.Context, c *call, in installInput) (*installOutput, error) {
	how := frontend.Installation{Name: in.Name, Version: in.Version, Digest: in.Digest, Protocol: in.Protocol, Prebuilt: in.Prebuilt, Force: in.Force}
	switch {
	case in.Source == "" && how != (frontend.Installation{Force: in.Force}):
		return nil, errors.New("prebuilt, name, version, digest and protocol need a source")
	case in.Source != "" && in.subjectInput != (subjectInput{}):
		return nil, errors.New("give a source, or else a package or a composition")
	}
	installer, err := c.Planning.Installer(c.log, how)
	if err != nil {
		return nil, err
	}
	if in.Source == "" {
		return c.provide(ctx, installer, in.subjectInput)
	}
	if install.IsFolder(in.Source) {
		if in.Source, err = c.sourceFolder(in.Source); err != nil {
			return nil, err
		}
	}
	req, err := how.Request(in.Source, c.Planning.Prefix())
	if err != nil {
		return nil, err
	}
	installed, err := frontend.Install(ctx, c.log, installer, req)
	if err != nil {
		return nil, err
	}
	return &installOutput{Installed: &installed, Ready: 1}, nil
}

func (c *call) provide(ctx context.Context, installer *install.Installer, in subjectInput) (*installOutput, error) {
	s, err := c.subject(ctx, in)
	if err != nil {
		return nil, err
	}
	batch := c.Planning.NewBatch(c.log)
	defer batch.Close()
	count, err := batch.Provide(ctx, c.log, installer, s)
	if err != nil {
		return nil, err
	}
	return &installOutput{Ready: count}, nil
}

// sourceFolder checks all that is built with a folder: its project, or else its whole Go module.
func (c *call) sourceFolder(given string) (string, error) {
	dir, err := c.folder.path(given)
	if err != nil {
		return "", err
	}
	if dir = filepath.Join(string(c.folder), dir); install.IsProject(dir) {
		_, err := c.openSource(dir)
		return dir, err
	}
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	module := paths.Nearest(resolved, "go.mod")
	if !paths.Contains(string(c.folder), module) {
		return "", fmt.Errorf("%s is in no function's project or Go module within %s, the folder that the server was started in", given, c.folder)
	}
	_, err = c.folder.tree(module)
	return dir, err
}
