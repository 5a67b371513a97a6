package cli

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/functionconfig"
	"github.com/fnpipe/fnpipe/internal/console"
	"github.com/fnpipe/fnpipe/internal/registry"
	"github.com/fnpipe/fnpipe/internal/trust"
)

// imageFlags say how images are pulled.
type imageFlags struct {
	registry   registryFlags
	pullPolicy string
	maxSize    string
}

func (f *imageFlags) register(cmd *cobra.Command) {
	f.registry.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.pullPolicy, "image-pull-policy", string(oci.PullIfNotPresent), "when to pull an image: `IfNotPresent|Always|Never`")
	flags.StringVar(&f.maxSize, "max-image-size", "8Gi", "refuse an image that unpacks to more than this `size`")
	completeFlag(cmd, "image-pull-policy", string(oci.PullIfNotPresent), string(oci.PullAlways), string(oci.PullNever))
}

// imageSettings returns what the sandbox and container executors share.
func (a *app) imageSettings(f *plannerFlags, configs *functionconfig.Snapshot) (images oci.Images, access oci.Access, err error) {
	images = oci.Images{Configs: configs, Prefix: f.prefix(), Progress: &pullProgress{console: a.console}}
	if images.PullPolicy, err = oci.ParsePullPolicy(cmp.Or(f.images.pullPolicy, string(oci.PullIfNotPresent))); err != nil {
		return images, access, fmt.Errorf("--image-pull-policy %w", err)
	}
	if f.offline {
		images.PullPolicy = oci.PullNever
	}
	size, err := function.ParseLimits(f.images.maxSize, "", "")
	if images.MaxSize = size.Memory; err != nil {
		return images, access, fmt.Errorf("--max-image-size %q is not a size, such as 500Mi or 16Gi", f.images.maxSize)
	}
	if images.Registry, err = f.images.registry.client(); err != nil {
		return images, access, err
	}
	policy, err := f.trust.load(f.offline)
	if err != nil {
		return images, access, err
	}
	if policy != nil {
		images.Signatures = imageSignatures{policy, images.Registry, sync.OnceValue(policy.Fingerprint)}
	}
	access, err = f.container.access(f.allowNetwork)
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

// pullProgress gives each pull a line, which a log keeps, and on a terminal a bar.
type pullProgress struct {
	console *console.Console
	begun   sync.Map
}

func (p *pullProgress) Pulling(image string, done, total int64) {
	if _, begun := p.begun.LoadOrStore(image, true); !begun && total > 0 {
		p.console.Printf("pulling %s (%s)", image, formatSize(total))
	} else if !begun {
		p.console.Printf("pulling %s", image)
	}
	switch {
	case total == 0:
		p.console.Busy("pulling " + image)
	case done == total:
		p.console.Busy("unpacking " + image)
	default:
		p.console.Transfer(image, done, total)
	}
}

func (p *pullProgress) Pulled(image string) {
	if _, begun := p.begun.LoadAndDelete(image); begun {
		p.console.Idle()
	}
}
