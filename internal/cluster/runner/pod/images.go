package pod

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"golang.org/x/sync/singleflight"
	"k8s.io/utils/lru"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/image/registry"
)

const (
	maxKnownImages = 4096
	lookupPatience = time.Minute
)

// images learns from registries what a tag stands for, and how that image starts.
type images struct {
	registry *registry.Client
	allowed  []string
	ttl      time.Duration

	known   *lru.Cache // of knownImage
	lookups singleflight.Group
}

type knownImage struct {
	workload
	at time.Time
}

func newImages(client *registry.Client, allowed []string, ttl time.Duration) *images {
	return &images{registry: client, allowed: allowed, ttl: ttl, known: lru.New(maxKnownImages)}
}

// allows compares whole elements of the name that a node would pull.
func (m *images) allows(repository string) bool {
	parsed, err := name.NewRepository(repository)
	if err != nil {
		return false
	}
	return slices.ContainsFunc(m.allowed, func(prefix string) bool {
		within := strings.TrimSuffix(prefix, "/") + "/"
		if strings.HasPrefix(within, "docker.io/") {
			within = "index." + within
		}
		return prefix == "*" || strings.HasPrefix(parsed.Name()+"/", within)
	})
}

// Permits says why a repository may not be used, or returns nil.
func (e *Executor) Permits(repository string) error {
	if !e.images.allows(repository) {
		return notAllowed(repository)
	}
	return nil
}

func notAllowed(repository string) error {
	return fmt.Errorf("%s is not under any --allow-registry of the runner", repository)
}

// find returns the image with a digest or, if that is empty, the best that a tag admits.
func (m *images) find(ctx context.Context, repository string, tag function.Tag, digest string) (workload, error) {
	if !m.allows(repository) {
		return workload{}, notAllowed(repository)
	}
	key := repository + ":" + string(tag) + "@" + digest
	value, _ := m.known.Get(key)
	known, isKnown := value.(knownImage)
	if isKnown && (digest != "" || time.Since(known.at) < m.ttl) {
		return known.workload, nil
	}
	select {
	case <-ctx.Done():
		return workload{}, context.Cause(ctx)
	case result := <-m.lookups.DoChan(key, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookupPatience)
		defer cancel()
		w, err := m.lookUp(ctx, repository, tag, digest)
		if isKnown && errors.Is(err, registry.ErrUnreachable) {
			w, err = known.workload, nil // an outage need not stop the pods that are running
		}
		if err == nil {
			m.known.Add(key, knownImage{w, time.Now()})
			m.known.Add(repository+":"+w.Version+"@"+w.Digest, knownImage{workload: w})
		}
		return w, err
	}):
		return result.Val.(workload), result.Err
	}
}

// lookUp takes a floating tag such as v0.4 as the publisher's own if there is one, and otherwise as a range.
func (m *images) lookUp(ctx context.Context, repository string, tag function.Tag, digest string) (workload, error) {
	if digest != "" || tag != "" && !tag.IsConstraint() {
		w, err := m.describe(ctx, workload{Repository: repository, Version: string(tag), Digest: digest})
		if !errors.Is(err, registry.ErrNotFound) || digest != "" || tag.IsLiteral() || tag.Version() != nil {
			return w, err
		}
	}
	tags, err := m.registry.Tags(ctx, repository)
	if err != nil {
		return workload{}, fmt.Errorf("cannot list the tags of %s: %w", repository, err)
	}
	admitted := registry.NewestFirst(tags, tag)
	if tag == "" && slices.Contains(tags, "latest") {
		admitted = append(admitted, "latest")
	}
	if len(admitted) == 0 {
		return workload{}, fmt.Errorf("none of the %d tags of %s matches %q", len(tags), repository, tag)
	}
	return m.describe(ctx, workload{Repository: repository, Version: admitted[0]})
}

// describe fills in the digest and the command.
func (m *images) describe(ctx context.Context, w workload) (workload, error) {
	image := w.reference().String()
	manifest, _, err := m.registry.Get(ctx, image, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH}))
	if err != nil {
		return w, fmt.Errorf("cannot pull %s: %w", image, err)
	}
	_, config, err := registry.ImageOf(manifest)
	if err != nil {
		return w, fmt.Errorf("cannot read %s: %w", image, err)
	}
	w.Digest, w.Command = manifest.Digest.String(), slices.Concat(config.Config.Entrypoint, config.Config.Cmd)
	if len(w.Command) == 0 {
		return w, fmt.Errorf("%s has neither an entrypoint nor a command", image)
	}
	return w, nil
}
