package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/fnpipe/fnpipe/executor/internal/imageoffer"
	"github.com/fnpipe/fnpipe/internal/image/imagecache"
	"github.com/fnpipe/fnpipe/internal/image/registry"
	"github.com/fnpipe/fnpipe/progress"
)

// store is the image cache as an [imageoffer.Store]. An image's ID is its digest.
type store struct {
	cache    imagecache.Cache
	progress progress.Reporter
}

func (s store) Find(_ context.Context, image imageoffer.Image) (imageoffer.Image, error) {
	if image.Digest == "" {
		if known, ok := s.cache.Lookup(image.Repository, image.Tag); ok {
			image.ID, image.Digest, image.Version = known.Digest, known.Digest, cmp.Or(known.Version, image.Version)
		}
	} else if s.cache.Has(image.Digest) {
		image.ID = image.Digest
	}
	return image, nil
}

func (s store) Tags(_ context.Context, repository string) (tags []string, _ error) {
	for _, known := range s.cache.Names(repository) {
		tags = append(tags, known.Tag)
	}
	return tags, nil
}

func (s store) Pull(ctx context.Context, image imageoffer.Image, source name.Reference, manifest *remote.Descriptor) (string, error) {
	if !s.cache.Has(image.Digest) {
		content, _, err := registry.ImageOf(manifest)
		if err == nil {
			defer s.progress.Idle()
			err = s.cache.Add(ctx, image.Digest, content, s.follow(image.String()))
		}
		if err != nil {
			return "", registry.Explain(source.Context().RegistryStr(), err)
		}
	}
	return image.Digest, s.cache.Record(imagecache.Name{Repository: image.Repository, Tag: image.Tag, Version: image.Version, Digest: image.Digest})
}

// follow gives a pull one line, and then counts its bytes.
func (s store) follow(image string) func(done, total int64) {
	var announce sync.Once
	return func(done, total int64) {
		announce.Do(func() { s.progress.Printf("pulling %s (%s)", image, progress.Size(total)) })
		if done < total {
			s.progress.Transfer(image, done, total)
		} else {
			s.progress.Busy("unpacking " + image)
		}
	}
}

// withEngineHint is for the user who has just built the image with docker.
func withEngineHint(err error) error {
	if errors.Is(err, registry.ErrNotFound) || errors.Is(err, registry.ErrDenied) {
		return fmt.Errorf("%w\n  if the image is only in a container engine, use --executor container", err)
	}
	return err
}
