package imagestore

import (
	"bytes"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
)

// blob is a manifest or configuration, which has text, or else a layer of an image.
type blob struct {
	v1.Descriptor
	text  []byte
	image v1.Image
}

func (b blob) open() (io.ReadCloser, error) {
	if b.text != nil {
		return io.NopCloser(bytes.NewReader(b.text)), nil
	}
	layer, err := b.image.LayerByDigest(b.Digest)
	if err != nil {
		return nil, err
	}
	return layer.Compressed()
}

// blobsOf lists all that an artifact is made of, with its own manifest last.
func blobsOf(artifact Artifact) (blobs []blob, err error) {
	if image, ok := artifact.(v1.Image); ok {
		blobs, err = partsOfImage(image)
	} else {
		blobs, err = partsOfIndex(artifact)
	}
	if err != nil {
		return nil, err
	}
	self, err := partial.Descriptor(artifact)
	if err != nil {
		return nil, err
	}
	text, err := artifact.RawManifest()
	return append(blobs, blob{Descriptor: *self, text: text}), err
}

func partsOfImage(image v1.Image) (blobs []blob, err error) {
	manifest, err := image.Manifest()
	if err != nil {
		return nil, err
	}
	for _, layer := range manifest.Layers {
		blobs = append(blobs, blob{Descriptor: layer, image: image})
	}
	config, err := image.RawConfigFile()
	return append(blobs, blob{Descriptor: manifest.Config, text: config}), err
}

func partsOfIndex(index Artifact) (blobs []blob, err error) {
	images, err := imagesOf(index)
	if err != nil {
		return nil, err
	}
	for _, image := range images {
		parts, err := blobsOf(image)
		if err != nil {
			return nil, err
		}
		blobs = append(blobs, parts...)
	}
	return blobs, nil
}

func imagesOf(artifact Artifact) (images []v1.Image, err error) {
	index, ok := artifact.(v1.ImageIndex)
	if !ok {
		return []v1.Image{artifact.(v1.Image)}, nil
	}
	list, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	for _, entry := range list.Manifests {
		image, err := index.Image(entry.Digest)
		if err != nil {
			return nil, err
		}
		images = append(images, image)
	}
	return images, nil
}
