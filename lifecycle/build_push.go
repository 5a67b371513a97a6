package lifecycle

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/fnpipe/fnpipe/internal/imagestore"
	"github.com/fnpipe/fnpipe/internal/registry"
	"github.com/fnpipe/fnpipe/internal/trust"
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
		repository := j.name.Context()
		signature, digest, err := trust.Sign(j.options.Signer, stored.Artifact)
		if err != nil {
			return fmt.Errorf("cannot sign it: %w", err)
		}
		if err := pusher.Push(ctx, repository.Digest(stored.Digest.String()), stored.Artifact); err != nil {
			return err
		}
		if err := pusher.Push(ctx, repository.Digest(digest.String()), signature); err != nil {
			return err
		}
	}
	return pusher.Push(ctx, j.name, stored.Artifact)
}
