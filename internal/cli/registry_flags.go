package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/registry"
)

// registryFlags say how to reach registries.
type registryFlags struct {
	caFiles, plainHTTP, mirrors []string
}

func (f *registryFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&f.caFiles, "registry-ca", nil, "trust the certificate authorities in this PEM `file` ($FNPIPE_REGISTRY_CA)")
	flags.StringSliceVar(&f.plainHTTP, "insecure-registry", nil, "allow plain HTTP to this `host[:port]` ($FNPIPE_INSECURE_REGISTRY)")
	flags.StringSliceVar(&f.mirrors, "registry-mirror", nil, "look for images at a mirror first: `REGISTRY=MIRROR` ($FNPIPE_REGISTRY_MIRROR)")
}

func (f *registryFlags) client() (*registry.Client, error) {
	client := &registry.Client{CAFiles: orVariable(f.caFiles, "FNPIPE_REGISTRY_CA"), PlainHTTP: orVariable(f.plainHTTP, "FNPIPE_INSECURE_REGISTRY")}
	for _, file := range client.CAFiles {
		if _, err := os.Stat(file); err != nil {
			return nil, fmt.Errorf("--registry-ca: %w", err)
		}
	}
	for _, text := range orVariable(f.mirrors, "FNPIPE_REGISTRY_MIRROR") {
		mirror, err := registry.ParseMirror(text)
		if err != nil {
			return nil, fmt.Errorf("--registry-mirror: %w", err)
		}
		client.Mirrors = append(client.Mirrors, mirror)
	}
	return client, nil
}

// orVariable returns a flag's values, or else those between the commas of a variable.
func orVariable(values []string, variable string) []string {
	if len(values) > 0 {
		return values
	}
	return strings.FieldsFunc(os.Getenv(variable), func(r rune) bool { return r == ',' })
}
