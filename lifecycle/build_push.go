package lifecycle

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/match"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/image/imagestore"
	"github.com/fnpipe/fnpipe/internal/image/registry"
	"github.com/fnpipe/fnpipe/internal/image/trust"
)

// push returns REPOSITORY@DIGEST. It sends only what the registry lacks.
func (j *buildJob) push(ctx context.Context, stored *imagestore.Build) (string, error) {
	j.logf("pushing %s", j.name)
	if err := j.upload(ctx, stored); ctx.Err() != nil {
		return "", context.Cause(ctx)
	} else if err != nil {
		return "", fmt.Errorf("cannot push %s: %w", j.name, registry.Explain(j.name.Context().RegistryStr(), err))
	}
	return strings.TrimSuffix(j.name.String(), ":"+j.name.Identifier()) + "@" + stored.Digest.String(), nil
}

// upload moves the tag last, so that it never names an image whose signature is yet to come.
func (j *buildJob) upload(ctx context.Context, stored *imagestore.Build) error {
	pusher, err := remote.NewPusher(j.request.Registry.Options(ctx)...)
	if err != nil {
		return err
	}
	if j.options.Signer != nil {
		subject := j.name.Context().Digest(stored.Digest.String())
		if err := pusher.Push(ctx, subject, stored.Artifact); err != nil {
			return err
		}
		if err := j.sign(ctx, pusher, subject, stored); err != nil {
			return err
		}
	}
	return pusher.Push(ctx, j.name, stored.Artifact)
}

func (j *buildJob) sign(ctx context.Context, pusher *remote.Pusher, subject name.Digest, stored *imagestore.Build) error {
	signedAs, err := function.ByImage(j.name.Name(), "", "")
	if err != nil {
		return err
	}
	signature, digest, err := trust.Sign(j.options.Signer, stored.Artifact, signedAs)
	if err != nil {
		return fmt.Errorf("cannot sign it: %w", err)
	}
	target := subject.Context().Digest(digest.String())
	if err := pusher.Push(ctx, target, signature); err != nil {
		return err
	}
	// Push skips a manifest that is there, though a push that broke off may have left it unlisted.
	referrers, err := remote.Referrers(subject, j.request.Registry.Options(ctx)...)
	if err != nil {
		return err
	}
	if listed, err := partial.FindManifests(referrers, match.Digests(digest)); err != nil || len(listed) > 0 {
		return err
	}
	return pusher.Put(ctx, target, signature)
}
