package frontend

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/functionconfig"
	"github.com/fnpipe/fnpipe/internal/image/registry"
	"github.com/fnpipe/fnpipe/internal/image/trust"
)

// imageSettings returns what the sandbox and container executors share.
func (o *Options) imageSettings(out Console, configs *functionconfig.Snapshot) (images oci.Images, access oci.Access, err error) {
	images = oci.Images{Configs: configs, Prefix: o.Prefix(), Progress: out}
	if images.PullPolicy, err = oci.ParsePullPolicy(cmp.Or(o.PullPolicy, string(oci.PullIfNotPresent))); err != nil {
		return images, access, fmt.Errorf("--image-pull-policy %w", err)
	}
	if o.Offline {
		images.PullPolicy = oci.PullNever
	}
	size, err := function.ParseLimits(o.MaxImageSize, "", "")
	if images.MaxSize = size.Memory; err != nil {
		return images, access, fmt.Errorf("--max-image-size %q is not a size, such as 500Mi or 16Gi", o.MaxImageSize)
	}
	if images.Registry, err = o.Registry.Client(); err != nil {
		return images, access, err
	}
	policy, err := o.trustPolicy()
	if err != nil {
		return images, access, err
	}
	if policy != nil {
		images.Signatures = imageSignatures{policy, images.Registry, sync.OnceValue(policy.Fingerprint)}
	}
	access, err = o.Container.access(o.AllowNetwork)
	return images, access, err
}

// imageSignatures is the trust policy as an [oci.Signatures].
type imageSignatures struct {
	policy      *trust.Policy
	registry    *registry.Client
	fingerprint func() string
}

func (s imageSignatures) Signers(repository string) string {
	if !s.policy.Covers(repository) {
		return ""
	}
	return s.fingerprint()
}

func (s imageSignatures) Verify(ctx context.Context, image function.Reference) error {
	_, err := s.policy.VerifyImage(ctx, s.registry, image)
	return err
}
