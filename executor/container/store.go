package container

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/fnpipe/fnpipe/executor/internal/imageoffer"
	"github.com/fnpipe/fnpipe/internal/image/registry"
	"github.com/fnpipe/fnpipe/internal/run/engine"
	"github.com/fnpipe/fnpipe/progress"
)

// store is an engine's images as an [imageoffer.Store].
type store struct {
	engine   *driver
	registry *registry.Client
	progress progress.Reporter
}

func (s store) Find(ctx context.Context, image imageoffer.Image) (imageoffer.Image, error) {
	names := []string{image.Repository + ":" + image.Tag}
	if image.Digest != "" {
		// The engine knows a digest under the repository that it came from.
		sources, err := s.registry.Sources(image.Repository + "@" + image.Digest)
		if err != nil {
			return image, err
		}
		names = nil
		for _, source := range sources {
			names = append(names, source.String())
		}
	}
	for _, name := range names {
		config, err := s.engine.inspect(ctx, name)
		if errors.Is(err, engine.ErrNoSuchImage) {
			continue
		}
		for _, pinned := range config.RepoDigests {
			if _, digest, _ := strings.Cut(pinned, "@"); !slices.Contains(image.KnownAs, digest) {
				image.KnownAs = append(image.KnownAs, digest)
			}
		}
		image.ID = config.ID
		if image.Digest == "" && len(image.KnownAs) == 1 {
			image.Digest = image.KnownAs[0]
		}
		return image, err
	}
	return image, nil
}

func (s store) Tags(ctx context.Context, repository string) ([]string, error) {
	output, err := s.engine.Ask(ctx, "images", "--format", "{{.Repository}}:{{.Tag}}", repository)
	var tags []string
	for image := range strings.FieldsSeq(string(output)) {
		if tag, ok := strings.CutPrefix(image, repository+":"); ok {
			tags = append(tags, tag)
		}
	}
	return tags, err
}

// Pull has the engine pull the very digest that was found and verified, and then names it.
func (s store) Pull(ctx context.Context, image imageoffer.Image, source name.Reference, _ *remote.Descriptor) (string, error) {
	pinned := source.Context().Digest(image.Digest).String()
	config, err := s.engine.inspect(ctx, pinned)
	if errors.Is(err, engine.ErrNoSuchImage) {
		s.progress.Printf("pulling %s", image)
		s.progress.Busy("pulling " + image.String())
		defer s.progress.Idle()
		if err = s.engine.Pull(ctx, s.registry, source.Context().RegistryStr(), pinned); err == nil {
			config, err = s.engine.inspect(ctx, pinned)
		}
	}
	if err == nil && image.Tag != "" {
		_, err = s.engine.Ask(ctx, "tag", config.ID, image.Repository+":"+image.Tag)
	}
	return config.ID, err
}
