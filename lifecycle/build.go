package lifecycle

import (
	"context"
	"crypto"
	"fmt"
	"io"
	"path/filepath"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/build"
	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/internal/image/imagestore"
	"github.com/fnpipe/fnpipe/internal/image/xpkg"
	"github.com/fnpipe/fnpipe/project"
)

// BuildOptions change how a project is built. Their zero value builds as func.yaml says.
// The first group replaces func.yaml's fields, and is saved there after a build that succeeds.
type BuildOptions struct {
	// Builder is the name of one of [Builders].
	Builder string
	// Image is the image's whole name.
	Image string
	// Registry is the prefix of the image's name, if neither Image nor func.yaml gives the whole.
	Registry string
	// RegistryInsecure says whether the image's registry may be reached without TLS.
	RegistryInsecure *bool
	// BaseImage is for the host builder, and BuilderImage for the others.
	BaseImage, BuilderImage string

	// CustomBuilder, if it is set, is used in place of any that is named.
	CustomBuilder build.Builder
	// Platforms defaults to Linux on this machine's architecture.
	Platforms []v1.Platform
	// Created is the time that the image bears. The default is the start of 1970.
	Created time.Time
	// Force builds even if nothing has changed, with the newest dependencies that the manifests allow.
	Force bool
	// Reuse takes the previous build, whatever has changed, and fails if there is none.
	Reuse bool
	// Offline forbids pushing, pulling and fetching dependencies.
	Offline bool
	// Push sends the image to its registry.
	Push bool
	// Signer, if it is set, signs the image that is pushed.
	Signer crypto.Signer
	// Access holds certificates, mirrors and credentials. The default is Docker's.
	Access *oci.Registry
	// Log takes progress and the tools' output, and may be nil.
	Log io.Writer
}

// Built is a project's image. Its content can be read until the project is next built.
type Built struct {
	// Name has a tag and no digest.
	Name string
	// Digest is that of Index or, if there is none, of the only image.
	Digest v1.Hash
	// Images has one for each platform, in their order.
	Images []v1.Image
	// Index is nil if there is only one platform.
	Index v1.ImageIndex
	// Layout is the folder of the OCI image layout that holds it.
	Layout string
	// Pushed is REPOSITORY@DIGEST, or empty if it was not pushed.
	Pushed string
	// Skipped says that the previous build was still current.
	Skipped bool
}

// Build makes a project's image, unless the previous build was made from the same
// content, and keeps it under .func. Builds of one project take turns.
func Build(ctx context.Context, p *project.Project, options BuildOptions) (*Built, error) {
	j, err := newBuildJob(p, options)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(p.Dir, ".func", "image")
	store, err := imagestore.Open(ctx, dir, func() { j.logf("waiting for another build of %s", p.Name) })
	if err != nil {
		return nil, err
	}
	defer store.Close()
	stored, skipped, err := j.buildOrReuse(ctx, store)
	if err != nil {
		return nil, err
	}
	built := &Built{Name: j.name.String(), Digest: stored.Digest, Images: stored.Images, Layout: dir, Skipped: skipped}
	built.Index, _ = stored.Artifact.(v1.ImageIndex)
	if options.Push {
		if built.Pushed, err = j.push(ctx, stored); err != nil {
			return nil, err
		}
	}
	p.File = j.request.Project.File
	if err := p.Save(); err != nil {
		return nil, err
	}
	return built, nil
}

func (j *buildJob) buildOrReuse(ctx context.Context, store *imagestore.Store) (stored *imagestore.Build, skipped bool, err error) {
	if j.options.Reuse {
		if stored, err = store.Load(); err != nil {
			return nil, false, fmt.Errorf("%s has no earlier build to use: %w", j.request.Project.Name, err)
		}
		return stored, true, nil
	}
	if j.request.Files, err = buildFiles(ctx, j.request.Project, j.request.Log); err != nil {
		return nil, false, err
	}
	content, err := contentDigest(j.request.Project.Dir, j.request.Files)
	if err != nil {
		return nil, false, err
	}
	inputs, err := j.inputs(ctx, content)
	if err != nil {
		return nil, false, err
	}
	name := j.name.String()
	if last, err := store.Load(); err == nil && !j.options.Force && inputs != "" && last.Inputs == inputs && j.basesAreCurrent(ctx, last.Images) {
		if last.Name != name {
			last, err = store.Save(ctx, name, inputs, last.Artifact)
		}
		return last, true, err
	}
	if j.request.WorkDir, err = store.WorkDir(); err != nil {
		return nil, false, err
	}
	artifact, err := j.build(ctx)
	if ctx.Err() != nil {
		return nil, false, context.Cause(ctx)
	} else if err != nil {
		return nil, false, err
	}
	if after, _ := contentDigest(j.request.Project.Dir, j.request.Files); after != content {
		inputs = "" // a file was edited meanwhile, and nobody knows which text the builder read
	}
	stored, err = store.Save(ctx, name, inputs, artifact)
	return stored, false, err
}

func (j *buildJob) build(ctx context.Context) (_ imagestore.Artifact, err error) {
	req, stream := j.request, ""
	if req.Project.Kind() == funcyaml.Composition {
		if stream, err = xpkg.Stream(req.Project.Dir, req.Files, req.Project.Name); err != nil {
			return nil, err
		}
	}
	j.logf("building %s with the %s builder", j.name, j.builder.Name())
	images, err := j.builder.Build(ctx, req)
	if err != nil {
		return nil, err
	}
	if len(images) != len(req.Platforms) {
		return nil, fmt.Errorf("the %s builder made %d images for %d platforms", j.builder.Name(), len(images), len(req.Platforms))
	}
	if stream != "" {
		if err := xpkg.Add(ctx, images, stream, req.WorkDir, req.Created); err != nil {
			return nil, err
		}
	}
	if len(images) == 1 {
		return images[0], nil
	}
	index := v1.ImageIndex(empty.Index)
	for i, image := range images {
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &req.Platforms[i]}})
	}
	return index, nil
}
