package modulecache

import (
	"archive/tar"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"github.com/fnpipe/fnpipe/internal/image/module"
)

// unpackPackage keeps only the manifests of a Crossplane package, and not a provider's program.
func unpackPackage(image v1.Image, tree string) error {
	archive, err := baseLayer(image)
	if err != nil {
		return err
	}
	defer archive.Close()
	limited := &io.LimitedReader{R: archive, N: maxSize}
	found, err := copyManifests(tar.NewReader(limited), filepath.Join(tree, module.PackageFile))
	if err == nil {
		_, err = io.Copy(io.Discard, limited) // the digest is checked at the end
	}
	switch {
	case limited.N == 0:
		return errTooLarge
	case err == nil && !found:
		return errors.New("it is no Crossplane package, since it has no " + module.PackageFile)
	}
	return err
}

// baseLayer opens the layer that is marked as having the manifests or, as Crossplane does without one, the whole image.
func baseLayer(image v1.Image) (io.ReadCloser, error) {
	manifest, err := image.Manifest()
	if err != nil {
		return nil, err
	}
	for _, described := range manifest.Layers {
		if described.Annotations["io.crossplane.xpkg"] == "base" {
			layer, err := image.LayerByDigest(described.Digest)
			if err != nil {
				return nil, err
			}
			return layer.Uncompressed()
		}
	}
	return mutate.Extract(image), nil
}

func copyManifests(archive *tar.Reader, to string) (found bool, _ error) {
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		if header.Typeflag == tar.TypeReg && path.Clean("/"+header.Name) == "/"+module.PackageFile {
			file, err := os.Create(to)
			if err != nil {
				return false, err
			}
			_, err = io.Copy(file, archive)
			return true, errors.Join(err, file.Close())
		}
	}
}
