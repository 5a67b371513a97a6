// Package imagestore keeps a project's latest build in an OCI image layout.
//
// Blobs are renamed into place, and then index.json, which also holds all of the
// state. A build that is killed at any moment so leaves the previous one whole.
package imagestore

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/fnpipe/fnpipe/internal/base/filelock"
	"github.com/fnpipe/fnpipe/internal/base/filetx"
)

const (
	// A layout of another version is treated as empty, since a build can be made again.
	version           = "1"
	versionAnnotation = "dev.fnpipe.build.version"
	inputsAnnotation  = "dev.fnpipe.build.inputs"
	nameAnnotation    = "org.opencontainers.image.ref.name"
)

// Artifact is a [v1.Image] or a [v1.ImageIndex].
type Artifact interface {
	partial.Describable
	partial.WithRawManifest
}

// Build is what a store holds.
type Build struct {
	Name string
	// Inputs is the digest of what it was made from.
	Inputs   string
	Digest   v1.Hash
	Artifact Artifact
	// Images has one for each platform.
	Images []v1.Image
}

// Store is a layout that no other process is using.
type Store struct {
	dir  string
	held io.Closer
}

// Open waits until the layout is free, and calls waiting once if it is not.
func Open(ctx context.Context, dir string, waiting func()) (*Store, error) {
	if err := os.MkdirAll(filepath.Join(dir, "blobs", "sha256"), 0o777); err != nil {
		return nil, err
	}
	held, err := filelock.Wait(ctx, filepath.Join(dir, "lock"), filelock.Create, filelock.Exclusive, waiting)
	if err != nil {
		return nil, err
	}
	return &Store{dir, held}, nil
}

// Close frees the layout, and removes what [Store.WorkDir] made.
func (s *Store) Close() {
	_ = os.RemoveAll(s.workDir()) // the next build tries again
	_ = s.held.Close()
}

func (s *Store) workDir() string { return filepath.Join(s.dir, "work") }

// WorkDir returns an empty folder that lasts until [Store.Close].
func (s *Store) WorkDir() (string, error) {
	_ = os.RemoveAll(s.workDir()) // what a container left there as root must not stop every later build
	if err := os.MkdirAll(s.workDir(), 0o777); err != nil {
		return "", err
	}
	return os.MkdirTemp(s.workDir(), "")
}

// Load returns the latest build, or an error if there is none that is whole.
func (s *Store) Load() (*Build, error) {
	root, err := layout.Path(s.dir).ImageIndex()
	if err != nil {
		return nil, err
	}
	list, err := root.IndexManifest()
	if err != nil {
		return nil, err
	}
	if list.Annotations[versionAnnotation] != version || len(list.Manifests) != 1 {
		return nil, errors.New("the layout is not of this release of fnpipe")
	}
	top := list.Manifests[0]
	b := &Build{Name: top.Annotations[nameAnnotation], Inputs: list.Annotations[inputsAnnotation], Digest: top.Digest}
	if top.MediaType.IsIndex() {
		b.Artifact, err = root.ImageIndex(top.Digest)
	} else {
		b.Artifact, err = root.Image(top.Digest)
	}
	if err != nil {
		return nil, err
	}
	if b.Images, err = imagesOf(b.Artifact); err != nil {
		return nil, err
	}
	blobs, err := blobsOf(b.Artifact)
	if err != nil {
		return nil, err
	}
	if blobs[len(blobs)-1].Digest != top.Digest {
		return nil, errors.New("the layout's manifest is damaged")
	}
	for _, blob := range blobs {
		if !s.has(blob) {
			return nil, fmt.Errorf("the layout lacks %s", blob.Digest)
		}
	}
	return b, nil
}

// Save makes an artifact the latest build, and removes the blobs that it does not use.
func (s *Store) Save(ctx context.Context, name, inputs string, artifact Artifact) (*Build, error) {
	blobs, err := blobsOf(artifact)
	if err != nil {
		return nil, err
	}
	used := map[string]bool{}
	for _, blob := range blobs {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		used[blob.Digest.Hex] = true
		if !s.has(blob) {
			if err := s.write(blob); err != nil {
				return nil, fmt.Errorf("cannot store %s: %w", blob.Digest, err)
			}
		}
	}
	top := blobs[len(blobs)-1]
	index, err := json.MarshalIndent(v1.IndexManifest{
		SchemaVersion: 2,
		MediaType:     types.OCIImageIndex,
		Manifests:     []v1.Descriptor{{MediaType: top.MediaType, Size: top.Size, Digest: top.Digest, Annotations: map[string]string{nameAnnotation: name}}},
		Annotations:   map[string]string{versionAnnotation: version, inputsAnnotation: inputs},
	}, "", "  ")
	if err != nil {
		return nil, err
	}
	if err := filetx.WriteFile(filepath.Join(s.dir, "oci-layout"), []byte(`{"imageLayoutVersion": "1.0.0"}`)); err != nil {
		return nil, err
	}
	if err := filetx.WriteFile(filepath.Join(s.dir, "index.json"), index); err != nil {
		return nil, err
	}
	s.prune(used)
	return s.Load()
}

// prune leaves to the next build whatever it cannot remove.
func (s *Store) prune(used map[string]bool) {
	dir := filepath.Join(s.dir, "blobs", "sha256")
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !used[entry.Name()] {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

func (s *Store) path(b blob) string { return filepath.Join(s.dir, "blobs", "sha256", b.Digest.Hex) }

// has trusts a layer's size, since reading a base image would take longer than an unchanged build may.
func (s *Store) has(b blob) bool {
	if b.text != nil {
		text, err := os.ReadFile(s.path(b))
		digest, _, _ := v1.SHA256(bytes.NewReader(text))
		return err == nil && digest == b.Digest
	}
	info, err := os.Stat(s.path(b))
	return err == nil && info.Size() == b.Size
}

func (s *Store) write(b blob) error {
	source, err := b.open()
	if err != nil {
		return err
	}
	defer source.Close()
	file, err := os.Create(s.path(b) + ".part")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	digest, _, err := v1.SHA256(io.TeeReader(source, file))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if digest != b.Digest {
		return fmt.Errorf("its content has the digest %s", digest)
	}
	return os.Rename(file.Name(), s.path(b))
}
