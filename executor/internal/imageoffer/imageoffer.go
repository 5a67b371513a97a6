// Package imageoffer decides which release of a function an executor of images
// can offer, and fetches it if it is chosen.
package imageoffer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/image/imagecache"
	"github.com/fnpipe/fnpipe/internal/image/registry"
	"github.com/fnpipe/fnpipe/progress"
)

// Image is one release of a function.
type Image struct {
	Repository string
	// Tag is what the store knows it by, and is empty if it is wanted by digest alone.
	Tag string
	// Version is an exact version where one is known, and otherwise a tag.
	Version string
	// Digest is empty until the store or a registry has told it.
	Digest string
	// KnownAs has the digests that the store has for it, where it cannot tell which is the index's.
	KnownAs []string
	// ID is the store's own name for the image, and is empty unless the store holds it.
	ID string
}

// String names the image as a user would.
func (i Image) String() string {
	if i.Tag == "" {
		return i.Repository + "@" + i.Digest
	}
	return i.Repository + ":" + cmp.Or(i.Version, i.Tag)
}

// Store is where an executor keeps images.
type Store interface {
	// Find fills in the ID, and what else it knows, if it holds the image: by its
	// digest if it has one, and otherwise by its tag.
	Find(ctx context.Context, image Image) (Image, error)
	// Tags lists those that it holds of a repository.
	Tags(ctx context.Context, repository string) ([]string, error)
	// Pull stores an image whose manifest has been found at source, and returns its ID.
	Pull(ctx context.Context, image Image, source name.Reference, manifest *remote.Descriptor) (id string, err error)
}

// Finder joins an executor's store to the registries. It is safe for concurrent use.
type Finder struct {
	oci.Images
	// Cache is the sandbox's store, and remembers verified signatures for any executor.
	Cache imagecache.Cache
	Store Store

	fetched memo
}

// NewFinder fills in the defaults, and leaves the caller to set Store.
func NewFinder(images oci.Images) *Finder {
	if images.Registry == nil {
		images.Registry = &registry.Client{}
	}
	images.Progress = progress.OrSilent(images.Progress)
	return &Finder{Images: images, Cache: imagecache.Cache{Dir: cmp.Or(images.CacheDir, imagecache.DefaultDir()), MaxSize: images.MaxSize}}
}

// ErrNoImage is the answer to a step that names a program or an address.
var ErrNoImage = executor.Unconcerned("the step names no image")

// NamesImage reports whether a request could be for an image. It costs nothing,
// so an executor asks it before any probe.
func NamesImage(req executor.Request) bool {
	return req.Function.HasReleases()
}

// Best returns the release to offer, or says why there is none. One is enough,
// since the planner never prefers an older release from the same executor.
func (f *Finder) Best(ctx context.Context, req executor.Request) (Image, error) {
	repositories := f.repositories(req)
	var reasons []string
	for _, repository := range repositories {
		s := search{Finder: f, req: req, repository: repository, confirm: len(repositories) > 1}
		s.confirm = s.confirm || req.Exact && s.digest() == ""
		image, err := s.run(ctx)
		if err == nil {
			return image, nil
		}
		reasons = append(reasons, err.Error())
	}
	return Image{}, errors.New(strings.Join(slices.Compact(reasons), "; "))
}

func (f *Finder) repositories(req executor.Request) []string {
	id := strings.ToLower(req.Function.ID)
	if !req.Function.IsID() {
		return []string{req.Function.Repository}
	}
	if configured := f.Configs.Repositories(req.Function.ID); len(configured) > 0 {
		return configured
	}
	if req.Protocol == function.ProtocolKRM {
		return []string{strings.TrimSuffix(cmp.Or(f.Prefix, function.KRMCatalog), "/") + "/" + id}
	}
	// Crossplane names a Function object after the whole path of its package.
	id = strings.TrimPrefix(strings.TrimPrefix(id, "crossplane-contrib-"), "function-")
	return []string{function.CompositionCatalog + "/function-" + id}
}

// Offer returns the part of an image's offer that does not depend on the executor.
func (f *Finder) Offer(image Image) executor.Offer {
	offer := executor.Offer{Origin: image.String(), NeedsNetwork: !f.ready(image), SetsEnv: true, Contained: true}
	offer.Version, offer.Deterministic = image.Version, isDeterministic(image.Repository)
	if image.Tag != "" && image.Tag != image.Version {
		offer.Aliases = []string{image.Tag}
	}
	if image.Digest != "" {
		offer.Digests = map[string]string{executor.ImageDigest: image.Digest}
	}
	return offer
}

func pullError(image Image, err error) error {
	return fmt.Errorf("cannot pull %s: %w", image, err)
}
