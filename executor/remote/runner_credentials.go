package remote

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"os"
	"path/filepath"
	"strings"

	"github.com/fnpipe/fnpipe/internal/base/keypair"
)

// CredentialsDir is where a pod that calls the runner mounts a projected volume with
// two files: "token", for the audience "fnpipe-runner", and "ca.crt" from the
// ConfigMap of that name.
const CredentialsDir = "/var/run/secrets/fnpipe.dev/runner"

// InCluster returns the executor for a pod that calls the runner at an address, such as
// "fnpipe-runner.fnpipe-system.svc:9443", as its ServiceAccount. It needs [CredentialsDir].
func InCluster(address string) (*Runner, error) {
	return NewRunner(RunnerOptions{
		Address: address,
		TLS:     TLSFiles(filepath.Join(CredentialsDir, "ca.crt"), "", ""),
		Token:   TokenFile(filepath.Join(CredentialsDir, "token")),
	})
}

// TokenFile reads a token at each call, since the kubelet rotates it.
func TokenFile(name string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) {
		token, err := os.ReadFile(name)
		return strings.TrimSpace(string(token)), err
	}
}

// TLSFiles reads the runner's authority, and a client certificate with its key. Any name may be empty.
func TLSFiles(authority, certificate, key string) func(context.Context) (*tls.Config, error) {
	return func(context.Context) (*tls.Config, error) {
		config := &tls.Config{MinVersion: tls.VersionTLS13}
		if authority != "" {
			config.RootCAs = x509.NewCertPool()
			if err := keypair.AddAuthorities(config.RootCAs, authority); err != nil {
				return nil, err
			}
		}
		if certificate != "" {
			pair, err := tls.LoadX509KeyPair(certificate, key)
			if err != nil {
				return nil, err
			}
			config.Certificates = []tls.Certificate{pair}
		}
		return config, nil
	}
}
