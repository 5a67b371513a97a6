package remotestep

import (
	"crypto/x509"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/go-containerregistry/pkg/authn"
	"golang.org/x/crypto/x509roots/fallback/bundle"

	"github.com/fnpipe/fnpipe/internal/delivery/tekton"
	"github.com/fnpipe/fnpipe/internal/image/registry"
)

// tektonLogins is where Tekton puts the credentials among the ServiceAccount's secrets.
const tektonLogins = "/tekton/creds/.docker/config.json"

// access returns the job's settings for registries. A step calls it once.
func (j *job) access() (*registry.Client, error) {
	trustPublicAuthorities()
	// A Secret that was made from Docker's own file has that file's name as its key.
	own := []string{filepath.Join(tekton.LoginsDir, tekton.LoginsKey), filepath.Join(tekton.LoginsDir, "config.json"), tektonLogins}
	pull, _ := filepath.Glob(filepath.Join(tekton.PullSecretsDir, "*", tekton.LoginsKey))
	client := &registry.Client{PlainHTTP: j.Args[tekton.ArgPlainHTTP], Keychain: logins(slices.Concat(own, pull))}
	for _, text := range j.Args[tekton.ArgMirror] {
		mirror, err := registry.ParseMirror(text)
		if err != nil {
			return nil, err
		}
		client.Mirrors = append(client.Mirrors, mirror)
	}
	for i, certificates := range j.Args[tekton.ArgAuthority] {
		file := filepath.Join(os.TempDir(), fmt.Sprint("authority-", i))
		if err := os.WriteFile(file, []byte(certificates), 0o600); err != nil {
			return nil, err
		}
		client.CAFiles = append(client.CAFiles, file)
	}
	return client, nil
}

// trustPublicAuthorities serves where the image has no certificates, as fnpipe's has none.
func trustPublicAuthorities() {
	pool := x509.NewCertPool()
	for root := range bundle.Roots() {
		if certificate, err := x509.ParseCertificate(root.Certificate); err == nil && root.Constraint == nil {
			pool.AddCert(certificate)
		}
	}
	x509.SetFallbackRoots(pool)
}

// logins is a keychain of Docker configuration files, which need not exist.
type logins []string

// Resolve takes the closest entry, from the first file that has one.
func (files logins) Resolve(target authn.Resource) (authn.Authenticator, error) {
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			continue
		}
		var config struct{ Auths map[string]authn.AuthConfig }
		if json.Unmarshal(text, &config) != nil {
			return nil, fmt.Errorf("the Secret at %s is not a Docker configuration", file)
		}
		if login, fit := registry.Closest(config.Auths, target.String()); fit > 0 {
			return authn.FromConfig(login), nil
		}
	}
	return authn.Anonymous, nil
}
