package host

import (
	"context"
	"encoding/pem"
	"fmt"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"

	"github.com/fnpipe/fnpipe/build"
	"github.com/fnpipe/fnpipe/internal/image/layer"
	"github.com/fnpipe/fnpipe/internal/image/registry"
)

// start returns a draft that holds the base image or, with none, what a static program needs.
func start(ctx context.Context, req build.Request, base string, platform v1.Platform) (*draft, error) {
	d := &draft{req: req}
	if base == "" || base == "scratch" {
		d.config = &v1.ConfigFile{OS: platform.OS, Architecture: platform.Architecture, Variant: platform.Variant}
		content := layer.Content{}
		content.AddText("/etc/ssl/certs/ca-certificates.crt", authorities())
		content.AddTempDir("/tmp")
		return d, d.add(ctx, "certificates", content)
	}
	if req.Offline {
		return nil, fmt.Errorf("--offline forbids pulling the base image %s", base)
	}
	fmt.Fprintf(req.Log, "using the base image %s for %s\n", base, platform)
	if err := d.inherit(ctx, base, platform); err != nil {
		return nil, fmt.Errorf("cannot use the base image %s: %w; --base-image names another", base, err)
	}
	return d, nil
}

// authorities returns Mozilla's list. This machine's own would make the digest depend on the
// machine. A root that is trusted only with conditions is left out, since PEM cannot state them.
func authorities() string {
	var text strings.Builder
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			text.Write(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate}))
		}
	}
	return text.String()
}

// ociTypes renames Docker's types of layer, which podman refuses in an OCI manifest.
var ociTypes = map[types.MediaType]types.MediaType{
	types.DockerLayer:             types.OCILayer,
	types.DockerUncompressedLayer: types.OCIUncompressedLayer,
}

// inherit fetches no layer. They are read when the image is stored, if the store lacks them.
func (d *draft) inherit(ctx context.Context, base string, platform v1.Platform) error {
	found, _, err := d.req.Registry.Get(ctx, base, remote.WithPlatform(platform))
	if err != nil {
		return err
	}
	image, config, err := registry.ImageOf(found)
	if err != nil {
		return err
	}
	if config.OS != platform.OS || config.Architecture != platform.Architecture {
		return fmt.Errorf("it is for %s/%s, not %s", config.OS, config.Architecture, platform)
	}
	layers, err := image.Layers()
	if err != nil {
		return err
	}
	for _, inherited := range layers {
		kind, err := inherited.MediaType()
		if err != nil {
			return err
		}
		d.layers = append(d.layers, mutate.Addendum{Layer: inherited, MediaType: ociTypes[kind]})
	}
	d.config = config.DeepCopy()
	d.config.Variant = platform.Variant
	if len(d.config.History) == 0 {
		d.config.History = make([]v1.History, len(layers))
	}
	d.annotations = map[string]string{build.BaseNameAnnotation: base, build.BaseDigestAnnotation: found.Digest.String()}
	return nil
}
