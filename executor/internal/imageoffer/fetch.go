package imageoffer

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"runtime"
	"slices"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/function"
)

// Fetch sees to it that the store holds an image, signed if it must be. Every
// step that names one tag gets the same image, however the tag moves meanwhile.
func (f *Finder) Fetch(ctx context.Context, image Image) (Image, error) {
	return f.fetched.do(image.String(), func() (Image, error) {
		if f.ready(image) {
			return image, nil
		}
		if f.PullPolicy == oci.PullNever {
			return image, fmt.Errorf("%s must be signed, and checking that needs its registry, which --offline or --image-pull-policy Never forbids", image)
		}
		if image.ID != "" && image.Tag != "" {
			image.Digest = "" // an engine may know only a platform's digest, and it is the index that is signed
		}
		return f.pull(ctx, image)
	})
}

func (f *Finder) pull(ctx context.Context, image Image) (Image, error) {
	platform := remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH})
	manifest, source, err := f.Registry.Get(ctx, remoteName(image), platform)
	if err != nil {
		return image, pullError(image, cmp.Or(context.Cause(ctx), err))
	}
	image.Digest, image.KnownAs = manifest.Digest.String(), nil
	if err := f.verify(ctx, image); err != nil {
		return image, err
	}
	if image.ID, err = f.Store.Pull(ctx, image, source, manifest); err != nil {
		return image, pullError(image, cmp.Or(context.Cause(ctx), err))
	}
	return image, nil
}

func remoteName(image Image) string {
	if image.Digest != "" {
		return image.Repository + "@" + image.Digest
	}
	return image.String()
}

// ready reports whether an image can run without the network.
func (f *Finder) ready(image Image) bool {
	claim := f.signatureClaim(image)
	return image.ID != "" && (claim == "" || f.remembers(image, claim))
}

func (f *Finder) remembers(image Image, claim string) bool {
	verified := func(digest string) bool { return digest != "" && f.Cache.Remembers(digest, claim) }
	return f.Cache.Dir != "" && f.PullPolicy != oci.PullAlways && (verified(image.Digest) || slices.ContainsFunc(image.KnownAs, verified))
}

// signatureClaim spells out what must be verified of an image, or is "".
func (f *Finder) signatureClaim(image Image) string {
	if f.Signatures == nil {
		return ""
	}
	if signers := f.Signatures.Signers(image.Repository); signers != "" {
		return fmt.Sprintf("%s:%s is signed by %s", image.Repository, image.Version, signers)
	}
	return ""
}

func (f *Finder) verify(ctx context.Context, image Image) error {
	claim := f.signatureClaim(image)
	if claim == "" || f.remembers(image, claim) {
		return nil
	}
	ref := function.Reference{ID: path.Base(image.Repository), Repository: image.Repository, Tag: function.Tag(image.Version), Digest: image.Digest}
	err := f.Signatures.Verify(ctx, ref)
	if err == nil && f.Cache.Dir != "" {
		_ = f.Cache.Remember(image.Digest, claim) // or else it is verified again next time
	}
	return err
}

// memo does each fetch once, unless it fails.
type memo struct{ entries sync.Map }

type memoEntry struct {
	sync.Mutex
	image Image
}

func (m *memo) do(key string, fetch func() (Image, error)) (Image, error) {
	value, _ := m.entries.LoadOrStore(key, &memoEntry{})
	entry := value.(*memoEntry)
	entry.Lock()
	defer entry.Unlock()
	if entry.image.ID != "" {
		return entry.image, nil
	}
	image, err := fetch()
	if err == nil {
		entry.image = image
	}
	return image, err
}
