package cnb

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/fnpipe/fnpipe/build"
	"github.com/fnpipe/fnpipe/internal/delivery/builder/builderimage"
	"github.com/fnpipe/fnpipe/internal/image/registry"
	"github.com/fnpipe/fnpipe/internal/image/tartree"
)

func (p *Plan) runImage(ctx context.Context, client *registry.Client) (v1.Image, error) {
	repository, _, _ := strings.Cut(p.Base, "@")
	image, _, err := builderimage.Get(ctx, client, repository+"@"+p.BaseDigest, p.Platform)
	return image, err
}

// writeRunImage pins the run image, and writes it without its layers, which the lifecycle does not read.
func (p *Plan) writeRunImage(ctx context.Context, w *tartree.Writer, client *registry.Client) error {
	ref, err := name.ParseReference(p.Base)
	if err != nil {
		return err
	}
	if p.BaseDigest, err = client.Digest(ctx, p.Base); err != nil {
		return err
	}
	run, err := p.runImage(ctx, client)
	if err != nil {
		return err
	}
	manifest, manifestErr := run.RawManifest()
	config, configErr := run.RawConfigFile()
	configName, nameErr := run.ConfigName()
	descriptor, err := partial.Descriptor(run)
	if err := cmp.Or(manifestErr, configErr, nameErr, err); err != nil {
		return err
	}
	index, err := json.Marshal(v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex, Manifests: []v1.Descriptor{*descriptor}})
	dir := layoutPath(ref)
	w.Text(dir+"/oci-layout", `{"imageLayoutVersion":"1.0.0"}`)
	w.Text(dir+"/index.json", string(index))
	w.Text(dir+"/"+blobPath(descriptor.Digest), string(manifest))
	w.Text(dir+"/"+blobPath(configName), string(config))
	return err
}

func blobPath(digest v1.Hash) string { return path.Join("blobs", digest.Algorithm, digest.Hex) }

// Result returns the image in a copy of [OutputDir]. The run image's layers come from its registry.
func (p *Plan) Result(ctx context.Context, client *registry.Client, dir string) (v1.Image, error) {
	run, err := p.runImage(ctx, client)
	if err != nil {
		return nil, fmt.Errorf("cannot get the run image %s: %w", p.Base, err)
	}
	r := &result{dir: dir, run: run}
	if err := r.load(); err != nil {
		return nil, fmt.Errorf("cannot read the lifecycle's image: %w", err)
	}
	image, err := partial.CompressedToImage(r)
	if err != nil {
		return nil, err
	}
	return mutate.Annotations(image, map[string]string{build.BaseNameAnnotation: p.Base, build.BaseDigestAnnotation: p.BaseDigest}).(v1.Image), nil
}

// result is a layout that lacks its run image's layers.
type result struct {
	dir                    string
	run                    v1.Image
	mediaType              types.MediaType
	manifest               *v1.Manifest
	rawManifest, rawConfig []byte
}

func (r *result) load() error {
	text, err := r.read("index.json")
	if err != nil {
		return err
	}
	index, err := v1.ParseIndexManifest(bytes.NewReader(text))
	if err != nil || len(index.Manifests) != 1 {
		return cmp.Or(err, errors.New("its index does not list one image"))
	}
	r.mediaType = index.Manifests[0].MediaType
	if r.rawManifest, err = r.read(blobPath(index.Manifests[0].Digest)); err != nil {
		return err
	}
	if r.manifest, err = v1.ParseManifest(bytes.NewReader(r.rawManifest)); err != nil {
		return err
	}
	r.rawConfig, err = r.read(blobPath(r.manifest.Config.Digest))
	return err
}

// read follows no link out of the layout, which buildpacks could write to.
func (r *result) read(name string) ([]byte, error) {
	file, err := os.OpenInRoot(r.dir, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

func (r *result) MediaType() (types.MediaType, error) { return r.mediaType, nil }
func (r *result) RawManifest() ([]byte, error)        { return r.rawManifest, nil }
func (r *result) RawConfigFile() ([]byte, error)      { return r.rawConfig, nil }

func (r *result) LayerByDigest(digest v1.Hash) (partial.CompressedLayer, error) {
	if _, err := partial.BlobDescriptor(r.run, digest); err == nil {
		return r.run.LayerByDigest(digest)
	}
	for _, descriptor := range append([]v1.Descriptor{r.manifest.Config}, r.manifest.Layers...) {
		if descriptor.Digest == digest {
			return blob{r.dir, descriptor}, nil
		}
	}
	return nil, fmt.Errorf("the image has no layer %s", digest)
}

type blob struct {
	dir        string
	descriptor v1.Descriptor
}

func (b blob) Digest() (v1.Hash, error)            { return b.descriptor.Digest, nil }
func (b blob) Size() (int64, error)                { return b.descriptor.Size, nil }
func (b blob) MediaType() (types.MediaType, error) { return b.descriptor.MediaType, nil }

func (b blob) Compressed() (io.ReadCloser, error) {
	return os.OpenInRoot(b.dir, blobPath(b.descriptor.Digest))
}
