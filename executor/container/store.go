package container

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/internal/imageoffer"
	"github.com/fnpipe/fnpipe/internal/registry"
)

// store is an engine's images as an [imageoffer.Store].
type store struct {
	engine   *engine
	registry *registry.Client
	progress oci.Progress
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
		if errors.Is(err, errNoSuchImage) {
			continue
		}
		for _, pinned := range config.RepoDigests {
			if _, digest, _ := strings.Cut(pinned, "@"); !slices.Contains(image.KnownAs, digest) {
				image.KnownAs = append(image.KnownAs, digest)
			}
		}
		if image.ID = config.ID; image.Digest == "" && len(image.KnownAs) == 1 {
			image.Digest = image.KnownAs[0]
		}
		return image, err
	}
	return image, nil
}

func (s store) Tags(ctx context.Context, repository string) ([]string, error) {
	output, err := s.engine.ask(ctx, "images", "--format", "{{.Repository}}:{{.Tag}}", repository)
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
	if errors.Is(err, errNoSuchImage) {
		s.progress.Pulling(image.String(), 0, 0)
		if err = s.download(ctx, source.Context().RegistryStr(), pinned); err == nil {
			config, err = s.engine.inspect(ctx, pinned)
		}
	}
	if err == nil && image.Tag != "" {
		_, err = s.engine.ask(ctx, "tag", config.ID, image.Repository+":"+image.Tag)
	}
	return config.ID, err
}

// download passes on the settings that an engine takes as flags. Docker takes them from its daemon.
func (s store) download(ctx context.Context, host, image string) error {
	args := []string{"pull", "--quiet"}
	switch plain := s.registry.AllowsPlainHTTP(host); {
	case s.engine.name == podman && plain:
		args = append(args, "--tls-verify=false")
	case s.engine.name == nerdctl && plain:
		args = append(args, "--insecure-registry")
	case s.engine.name == podman && len(s.registry.CAFiles) > 0:
		dir, err := os.MkdirTemp("", "fnpipe-certs")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		for i, file := range s.registry.CAFiles {
			text, err := os.ReadFile(file)
			if err := errors.Join(err, os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".crt")), text, 0o600)); err != nil {
				return err
			}
		}
		args = append(args, "--cert-dir="+dir)
	}
	_, err := s.engine.do(ctx, append(args, image)...)
	return err
}
