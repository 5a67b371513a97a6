package cli

import (
	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/frontend"
)

// registryFlags say how to reach registries.
type registryFlags frontend.Registry

func (f *registryFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&f.CAFiles, "registry-ca", nil, "trust the certificate authorities in this PEM `file` ($FNPIPE_REGISTRY_CA)")
	flags.StringSliceVar(&f.PlainHTTP, "insecure-registry", nil, "allow plain HTTP to this `host[:port]` ($FNPIPE_INSECURE_REGISTRY)")
	flags.StringSliceVar(&f.Mirrors, "registry-mirror", nil, "look for images at a mirror first: `REGISTRY=MIRROR` ($FNPIPE_REGISTRY_MIRROR)")
	flags.StringSliceVar(&f.Redirects, "registry-redirect", nil, "let a registry redirect to this private `ip[:port]` ($FNPIPE_REGISTRY_REDIRECT)")
}
