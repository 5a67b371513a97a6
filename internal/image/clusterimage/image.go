// Package clusterimage makes images of static Go programs, with no container engine.
package clusterimage

import (
	"bytes"
	"context"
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
	layer, err := layerOf(program)
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err = mutate.ConfigFile(base, &v1.ConfigFile{
		OS: platform.OS, Architecture: platform.Architecture, Variant: platform.Variant,
		RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: []string{"/" + filepath.Base(program)}, Cmd: args, User: "65532:65532"},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

func layerOf(program string) (v1.Layer, error) {
	var archive bytes.Buffer
	w := tartree.NewWriter(&archive)
	w.File(filepath.Base(program), program, 0o755)
	if err := w.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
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
