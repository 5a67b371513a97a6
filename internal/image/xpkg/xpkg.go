// Package xpkg makes a composition function's image a Crossplane package.
package xpkg

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/fnpipe/fnpipe/internal/image/layer"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

const (
	metaFile = "package/crossplane.yaml"
	// Crossplane reads package.yaml from the one layer that has this annotation.
	annotation, baseLayer = "io.crossplane.xpkg", "base"
)

// Stream returns package.yaml for the project in dir, of which files are the paths that count: its
// own metadata, or else the least that will do, and then the CRDs in its package folder.
func Stream(dir string, files []string, name string) (string, error) {
	documents := []string{fmt.Sprintf("apiVersion: meta.pkg.crossplane.io/v1\nkind: Function\nmetadata:\n  name: %q\n", name)}
	var budget yamltree.Budget
	for _, file := range files {
		if !strings.HasPrefix(file, "package/") || !slices.Contains([]string{".yaml", ".yml"}, path.Ext(file)) {
			continue
		}
		text, err := resource.ReadText(filepath.Join(dir, file))
		if err != nil {
			return "", err
		}
		checked, err := check(&budget, file, text)
		if err != nil {
			return "", resource.AtFile(file, err)
		}
		if file == metaFile {
			documents[0] = checked[0]
		} else {
			documents = append(documents, checked...)
		}
	}
	return strings.Join(documents, "---\n"), nil
}

// Add gives each image a layer that holds the stream. That layer is a file in dir.
func Add(ctx context.Context, images []v1.Image, stream, dir string, created time.Time) error {
	content := layer.Content{}
	content.AddText("/package.yaml", stream)
	added, err := content.Write(ctx, dir, created)
	if err != nil {
		return err
	}
	for i, image := range images {
		if images[i], err = add(image, added, created); err != nil {
			return err
		}
	}
	return nil
}

func add(image v1.Image, added v1.Layer, created time.Time) (v1.Image, error) {
	addendum := mutate.Addendum{
		Layer:       added,
		Annotations: map[string]string{annotation: baseLayer},
		History:     v1.History{Created: v1.Time{Time: created}, CreatedBy: "fnpipe: package.yaml"},
	}
	kind, err := image.MediaType()
	if kind == types.DockerManifestSchema2 {
		addendum.MediaType = types.DockerLayer
	}
	if err != nil {
		return nil, err
	}
	return mutate.Append(image, addendum)
}
