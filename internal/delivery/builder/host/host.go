// Package host builds images with the language's own tools on this machine, and no
// container engine. The same source and tools give the same digest.
package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/build"
	"github.com/fnpipe/fnpipe/internal/authoring/toolchain"
	"github.com/fnpipe/fnpipe/internal/image/layer"
)

// Builder is the host builder. Its zero value is ready for use.
type Builder struct{}

// Name returns "host".
func (Builder) Name() string { return "host" }

// Version names the release of the language's tools.
func (Builder) Version(ctx context.Context, req build.Request) (string, error) {
	tools, err := toolchain.For(req.Project.Runtime)
	if err != nil {
		return "", err
	}
	return tools.Version(ctx, sourceOf(req))
}

// Build takes one platform at a time, since a compiler uses every core by itself.
func (Builder) Build(ctx context.Context, req build.Request) ([]v1.Image, error) {
	tools, err := toolchain.For(req.Project.Runtime)
	if err != nil {
		return nil, err
	}
	if req.Refresh {
		if err := toolchain.Forget(sourceOf(req)); err != nil {
			return nil, err
		}
	}
	images := make([]v1.Image, len(req.Platforms))
	for i, platform := range req.Platforms {
		program, err := tools.Assemble(ctx, sourceOf(req), platform)
		if err != nil {
			return nil, err
		}
		if images[i], err = imageOf(ctx, req, program, platform); err != nil {
			return nil, err
		}
	}
	return images, nil
}

// sourceOf leaves out func.yaml, or what a deployment writes there would change the digest.
func sourceOf(req build.Request) toolchain.Source {
	files := slices.DeleteFunc(slices.Clone(req.Files), func(name string) bool { return name == funcyaml.FileName })
	return toolchain.Source{Dir: req.Project.Dir, File: &req.Project.File, Files: files, Env: req.Env, Refresh: req.Refresh, Offline: req.Offline, Log: req.Log}
}

func imageOf(ctx context.Context, req build.Request, program *toolchain.Program, platform v1.Platform) (v1.Image, error) {
	d, err := start(ctx, req, cmp.Or(req.Project.Build.BaseImage, program.Base), platform)
	if err != nil {
		return nil, err
	}
	for _, part := range []struct {
		purpose string
		trees   []toolchain.Tree
	}{{"dependencies", program.Dependencies}, {"function", program.Code}} {
		content := layer.Content{}
		for _, tree := range part.trees {
			if err := content.AddTree(tree.From, tree.To); err != nil {
				return nil, fmt.Errorf("the image's %s: %w", part.purpose, err)
			}
		}
		content.MakeExecutable(program.Entrypoint[0])
		if err := d.add(ctx, part.purpose, content); err != nil {
			return nil, err
		}
	}
	d.configure(program)
	return d.image()
}
