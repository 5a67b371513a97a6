package frontend

import (
	"fmt"
	"os"
	"strings"

	"github.com/fnpipe/fnpipe/internal/image/registry"
)

// Registry says how to reach registries.
type Registry struct {
	CAFiles, PlainHTTP, Mirrors, Redirects []string
}

// Client returns a client with these settings, or else those of their variables.
func (r Registry) Client() (*registry.Client, error) {
	client := &registry.Client{CAFiles: orVariable(r.CAFiles, "FNPIPE_REGISTRY_CA"), PlainHTTP: orVariable(r.PlainHTTP, "FNPIPE_INSECURE_REGISTRY")}
	client.Redirects = orVariable(r.Redirects, "FNPIPE_REGISTRY_REDIRECT")
	for _, file := range client.CAFiles {
		if _, err := os.Stat(file); err != nil {
			return nil, fmt.Errorf("--registry-ca: %w", err)
		}
	}
	for _, text := range orVariable(r.Mirrors, "FNPIPE_REGISTRY_MIRROR") {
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
