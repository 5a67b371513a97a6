// Package clusterimage makes images of Go programs, with no container engine.
package clusterimage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/fnpipe/fnpipe/internal/image/registry"
	"github.com/fnpipe/fnpipe/internal/image/tartree"
)

// Build compiles a main package into dir, and returns the program's path.
func Build(ctx context.Context, dir, pkg string, platform v1.Platform, flags ...string) (string, error) {
	program := filepath.Join(dir, platform.OS+"-"+platform.Architecture, path.Base(pkg))
	cmd := exec.CommandContext(ctx, "go", append(append([]string{"build", "-ldflags=-s -w", "-o", program}, flags...), pkg)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+platform.OS, "GOARCH="+platform.Architecture)
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("cannot build %s for %s: %w\n%s", pkg, platform, err, output)
	}
	return program, nil
}

// New returns an image that holds only a program, at "/" and its own name. That is
// its entrypoint, and args are its command. The same program gives the same digest.
func New(program string, platform v1.Platform, args ...string) (v1.Image, error) {
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	return onBase(base, platform, args, program)
}

// WithKCL builds the image of fnpipe or fnpipe-cluster. That has fnpipe-kcl beside it, for which the base must have the GNU C library.
func WithKCL(ctx context.Context, dir, main string, base v1.Image, platform v1.Platform, flags ...string) (v1.Image, error) {
	var programs []string
	for _, command := range []string{main, "fnpipe-kcl"} {
		program, err := Build(ctx, dir, "github.com/fnpipe/fnpipe/cmd/"+command, platform, flags...)
		if err != nil {
			return nil, err
		}
		programs = append(programs, program)
	}
	return onBase(base, platform, nil, programs...)
}

// onBase adds a layer for each program, and makes the first the entrypoint.
func onBase(image v1.Image, platform v1.Platform, args []string, programs ...string) (v1.Image, error) {
	config, configErr := image.ConfigFile()
	manifestType, err := image.MediaType()
	if err := errors.Join(configErr, err); err != nil {
		return nil, err
	}
	layerType := types.OCILayer
	if manifestType == types.DockerManifestSchema2 {
		layerType = types.DockerLayer
	}
	config = config.DeepCopy()
	config.OS, config.Architecture, config.Variant = platform.OS, platform.Architecture, platform.Variant
	config.Config = v1.Config{Entrypoint: []string{"/" + filepath.Base(programs[0])}, Cmd: args, User: "65532:65532", Env: config.Config.Env}
	if image, err = mutate.ConfigFile(image, config); err != nil {
		return nil, err
	}
	layers := make([]v1.Layer, len(programs))
	for i, program := range programs {
		if layers[i], err = layerOf(program, layerType); err != nil {
			return nil, err
		}
	}
	return mutate.AppendLayers(image, layers...)
}

func layerOf(program string, mediaType types.MediaType) (v1.Layer, error) {
	var archive bytes.Buffer
	w := tartree.NewWriter(&archive)
	w.File(filepath.Base(program), program, 0o755)
	if err := w.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(mediaType), tarball.WithCompressedCaching)
}

// Push publishes the images of one or more platforms under one name, and returns that name with its digest.
func Push(ctx context.Context, client *registry.Client, name string, images ...v1.Image) (string, error) {
	ref, err := client.Reference(name)
	if err != nil {
		return "", err
	}
	index := mutate.IndexMediaType(empty.Index, types.OCIImageIndex)
	for _, image := range images {
		config, err := image.ConfigFile()
		if err != nil {
			return "", err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: config.Platform()}})
	}
	if err := remote.WriteIndex(ref, index, client.Options(ctx)...); err != nil {
		return "", fmt.Errorf("cannot push %s: %w", name, registry.Explain(ref.Context().RegistryStr(), err))
	}
	digest, err := index.Digest()
	return name + "@" + digest.String(), err
}
