package install

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/image/registry"
	"github.com/fnpipe/fnpipe/internal/image/trust"
	"github.com/fnpipe/fnpipe/internal/run/library"
)

const (
	titleLabel   = "org.opencontainers.image.title"
	versionLabel = "org.opencontainers.image.version"
	// maxTagsCompared bounds the search for the version behind a tag such as "latest".
	maxTagsCompared = 20
)

// imageSource is the entrypoint of an OCI image.
type imageSource struct {
	ref function.Reference
}

func (s *imageSource) id() string { return s.ref.ID }

func (*imageSource) digestKey() string { return executor.ImageDigest }

func (s *imageSource) resolve(ctx context.Context, j *job) error {
	if s.ref.Digest != "" {
		if j.wanted() != "" && j.wanted() != s.ref.Digest {
			return fmt.Errorf("%s cannot also have the digest %s", s.ref, j.wanted())
		}
		j.Digests = map[string]string{executor.ImageDigest: s.ref.Digest}
	}
	tag := string(s.ref.Tag)
	if s.ref.Tag.Version() != nil && !function.Tag(j.Version).Admits(tag) {
		return fmt.Errorf("%s:%s cannot be installed as %s", s.ref.Repository, tag, j.Version)
	}
	if s.ref.Tag.Version() == nil && j.Version == "" {
		if j.Offline {
			return fmt.Errorf("cannot look up %s: %w", s.ref, errOffline)
		}
		version, err := s.exactTag(ctx, j)
		if err != nil {
			return fmt.Errorf("%s: %w", s.ref, err)
		}
		if version != "" && s.ref.Tag.IsLiteral() {
			j.record.Tags = []string{tag}
		}
		tag = cmp.Or(version, tag)
	}
	// A digest that has no tag at all is named by its first digits.
	j.record.Version = cmp.Or(j.Version, tag, fmt.Sprintf("%.19s", strings.Replace(j.wanted(), ":", "-", 1)))
	s.ref.Tag = function.Tag(tag)
	if tag == "" {
		j.record.Source = library.ImageScheme + s.ref.Repository + "@" + j.wanted()
	} else {
		j.record.Source = library.ImageScheme + s.ref.Repository + ":" + tag
	}
	return nil
}

// exactTag returns the version that the reference stands for, or "" if no tag tells.
func (s *imageSource) exactTag(ctx context.Context, j *job) (version string, err error) {
	tags, listErr := j.Registry.Tags(ctx, s.ref.Repository)
	if s.ref.Tag.IsConstraint() {
		if version = newest(s.ref.Tag, tags); version == "" {
			return "", cmp.Or(listErr, fmt.Errorf("none of its %d tags matches", len(tags)))
		}
		return version, nil
	}
	digest := j.wanted()
	if digest == "" {
		if digest, err = j.Registry.Digest(ctx, s.ref.String()); err != nil {
			return "", err
		}
	}
	j.record.Digests[executor.ImageDigest] = digest
	tags = slices.DeleteFunc(tags, func(tag string) bool {
		return function.Tag(tag).Version() == nil || !s.ref.Tag.IsLiteral() && !s.ref.Tag.Admits(tag)
	})
	slices.SortFunc(tags, func(a, b string) int { return library.CompareVersions(b, a) })
	for _, tag := range tags[:min(len(tags), maxTagsCompared)] {
		if other, err := j.Registry.Digest(ctx, s.ref.Repository+":"+tag); err == nil && other == digest {
			return tag, nil
		}
	}
	return "", nil
}

func (s *imageSource) fetch(ctx context.Context, j *job) (string, error) {
	if j.Offline {
		return "", fmt.Errorf("cannot pull %s: %w", s.ref, errOffline)
	}
	ref := s.ref
	ref.Digest = cmp.Or(j.wanted(), j.record.Digests[executor.ImageDigest])
	found, _, err := j.Registry.Get(ctx, ref.String(), remote.WithPlatform(v1.Platform{OS: runtime.GOOS, Architecture: runtime.GOARCH}))
	if err != nil {
		return "", fmt.Errorf("%s: %w", ref, err)
	}
	if err := j.checkDigest(ref.String(), found.Digest.String()); err != nil {
		return "", err
	}
	image, config, err := forThisMachine(found)
	if err != nil {
		return "", fmt.Errorf("%s: %w", ref, err)
	}
	ref.Tag, ref.Digest = function.Tag(j.record.Version), found.Digest.String()
	if err := j.vouch(ref.Repository, func() (string, error) { return imageSigner(ctx, j, ref, config.Labels) }); err != nil {
		return "", err
	}
	// The release will serve steps that name the image, and must not be a way around their policy.
	if j.record.Verification == v1alpha1.VerifiedByDigest && j.Trust.Covers(ref.Repository) && !j.SkipVerify {
		if _, err := j.Trust.VerifyImage(ctx, j.Registry, ref); err != nil {
			return "", err
		}
	}
	program, err := j.entrypoint(image, config)
	if err != nil {
		return "", fmt.Errorf("cannot take a program out of %s: %w", s.ref, err)
	}
	return program, nil
}

func forThisMachine(found *remote.Descriptor) (v1.Image, v1.Config, error) {
	image, file, err := registry.ImageOf(found)
	if err != nil {
		return nil, v1.Config{}, err
	}
	if platform := file.OS + "/" + file.Architecture; platform != library.Platform && platform != "/" {
		return nil, v1.Config{}, fmt.Errorf("it is built for %s, and this machine is %s", platform, library.Platform)
	}
	return image, file.Config, nil
}

// imageSigner demands that what was signed says which function and release the image is. A
// signature names only a digest, and stays valid if it is copied to another repository or tag.
func imageSigner(ctx context.Context, j *job, ref function.Reference, labels map[string]string) (string, error) {
	proof, err := j.Trust.VerifyImage(ctx, j.Registry, ref)
	if err != nil {
		return "", err
	}
	id := cmp.Or(proof.Annotations[trust.FunctionAnnotation], labels[titleLabel])
	version := cmp.Or(proof.Annotations[trust.VersionAnnotation], labels[versionLabel])
	switch {
	case id == "" || version == "" && ref.Tag.Version() != nil: // a tag such as "latest" claims no release
		return "", fmt.Errorf("%s is signed, but not as any function and release: sign it with \"-a %s=%s -a %s=%s\"",
			ref.Repository, trust.FunctionAnnotation, ref.ID, trust.VersionAnnotation, ref.Tag)
	case id != ref.ID || version != "" && !ref.Tag.Admits(version):
		return "", fmt.Errorf("%s:%s is signed as %s %s", ref.Repository, ref.Tag, id, version)
	default:
		return proof.Signer, nil
	}
}
