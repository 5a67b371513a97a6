package imageoffer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/image/registry"
)

// maxProbes is how many of the newest versions are compared with a floating tag.
const maxProbes = 3

// search looks for one request's release in one repository.
type search struct {
	*Finder
	req        executor.Request
	repository string
	// confirm is set if only the registry's own word on an image will do.
	confirm bool
}

func (s search) digest() string {
	if s.req.Pin != nil {
		return cmp.Or(s.req.Pin.Digests[executor.ImageDigest], s.req.Function.Digest)
	}
	return s.req.Function.Digest
}

func (s search) online() bool { return s.req.Network && s.PullPolicy != oci.PullNever }

func (s search) run(ctx context.Context) (Image, error) {
	tag, pin := s.req.Function.Tag, s.req.Pin
	if pin != nil {
		tag = function.Tag(pin.Version)
	}
	switch {
	case s.digest() != "":
		return s.single(ctx, Image{Repository: s.repository, Version: string(tag), Digest: s.digest()})
	case pin != nil && len(pin.Digests) > 0:
		return Image{}, errors.New("the lock pins a program, not an image")
	case tag.IsLiteral() || tag.Version() != nil:
		return s.single(ctx, s.tagged(string(tag)))
	default:
		return s.newest(ctx, tag)
	}
}

func (s search) tagged(tag string) Image {
	return Image{Repository: s.repository, Tag: tag, Version: tag}
}

// held asks the store, unless what it has of a tag may not be relied on.
func (s search) held(ctx context.Context, image Image) (Image, error) {
	if s.distrustsTags() && image.Digest == "" {
		return image, nil
	}
	return s.Store.Find(ctx, image)
}

func (s search) distrustsTags() bool {
	return s.PullPolicy == oci.PullAlways || s.req.Exact && s.PullPolicy != oci.PullNever
}

// single finds the one image that a digest or a plain tag names.
func (s search) single(ctx context.Context, wanted Image) (Image, error) {
	image, err := s.held(ctx, wanted)
	switch {
	case err != nil:
	case image.ID != "":
	case s.PullPolicy == oci.PullNever || s.confirm && !s.req.Network:
		err = s.absent(image.String())
	case s.confirm:
		image, err = s.resolve(ctx, image)
	}
	return image, err
}

// newest finds the best of what a floating version, a constraint or an empty tag admits.
func (s search) newest(ctx context.Context, tag function.Tag) (Image, error) {
	floating := tag != "" && !tag.IsConstraint()
	if floating {
		if image, err := s.held(ctx, s.tagged(string(tag))); err != nil || image.ID != "" {
			return image, err
		}
	}
	tags, err := s.tags(ctx, floating)
	if floating && s.online() && (errors.Is(err, errUnlisted) || slices.Contains(tags, string(tag))) {
		return s.single(ctx, s.tagged(string(tag))) // the publisher's own word on what it means
	}
	if err != nil {
		return Image{}, err
	}
	admitted := registry.NewestFirst(tags, tag)
	if len(admitted) == 0 && tag == "" && slices.Contains(tags, "latest") {
		admitted = []string{"latest"}
	}
	switch {
	case len(admitted) > 0:
		image, err := s.single(ctx, s.tagged(admitted[0]))
		if floating && s.online() {
			image.Tag, image.ID = string(tag), "" // so that the store knows it by that name next time
		}
		return image, err
	case s.online():
		return Image{}, fmt.Errorf("none of the %d tags of %s matches %q", len(tags), s.repository, tag)
	default:
		return Image{}, s.absent(s.repository + ":" + string(cmp.Or(tag, "*")))
	}
}

// errUnlisted marks a registry that answers, but does not list tags.
var errUnlisted = errors.New("cannot list the tags")

// tags returns the registry's if it may be asked, and otherwise the store's.
func (s search) tags(ctx context.Context, floating bool) ([]string, error) {
	if s.online() {
		tags, err := s.Registry.Tags(ctx, s.repository)
		if errors.Is(err, registry.ErrUnreachable) {
			return nil, fmt.Errorf("cannot pull %s:%s: %w", s.repository, cmp.Or(s.req.Function.Tag, "*"), err)
		} else if err != nil {
			return nil, fmt.Errorf("%w of %s: %w", errUnlisted, s.repository, err)
		}
		return tags, nil
	}
	// What a floating tag means is the registry's to say, if it may be asked at all.
	if s.distrustsTags() || floating && s.PullPolicy != oci.PullNever {
		return nil, nil
	}
	return s.Store.Tags(ctx, s.repository)
}

// resolve asks the registry for an image's digest and, for a lock, its exact version.
func (s search) resolve(ctx context.Context, image Image) (Image, error) {
	digest, err := s.Registry.Digest(ctx, remoteName(image))
	if err != nil {
		return image, pullError(image, err)
	}
	image.Digest = digest
	if tag := function.Tag(image.Tag); s.req.Exact && tag != "" && tag.Version() == nil {
		image.Version = cmp.Or(s.versionBehind(ctx, tag, digest), image.Version)
	}
	return image, nil
}

func (s search) versionBehind(ctx context.Context, tag function.Tag, digest string) string {
	if tag.IsLiteral() {
		tag = ""
	}
	tags, _ := s.Registry.Tags(ctx, s.repository) // without them, the digest alone pins it
	versions := registry.NewestFirst(tags, tag)
	for _, version := range versions[:min(len(versions), maxProbes)] {
		if found, _ := s.Registry.Digest(ctx, s.repository+":"+version); found == digest {
			return version
		}
	}
	return ""
}

func (s search) absent(image string) error {
	if s.PullPolicy == oci.PullNever {
		return fmt.Errorf(`%s has not been pulled, and --offline or --image-pull-policy Never forbids that; run "fnpipe install" first`, image)
	}
	return fmt.Errorf("only its registry can say what %s is", image)
}
