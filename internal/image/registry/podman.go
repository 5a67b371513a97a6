package registry

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/docker/cli/cli/config"
	"github.com/google/go-containerregistry/pkg/authn"
)

// UserKeychain has the logins of Docker and then those of podman. go-containerregistry's
// own reads podman's only where Docker has no configuration at all.
func UserKeychain() authn.Keychain {
	return authn.NewMultiKeychain(authn.DefaultKeychain, podmanLogins{})
}

type podmanLogins struct{}

// podmanFiles are in the order of containers-auth.json(5).
func podmanFiles() []string {
	if file := os.Getenv("REGISTRY_AUTH_FILE"); file != "" {
		return []string{file}
	}
	files := []string{fmt.Sprintf("/run/containers/%d/auth.json", os.Getuid())}
	if dir := os.Getenv("XDG_RUNTIME_DIR"); dir != "" {
		files[0] = filepath.Join(dir, "containers", "auth.json")
	}
	if dir := os.Getenv("XDG_CONFIG_HOME"); dir != "" {
		return append(files, filepath.Join(dir, "containers", "auth.json"))
	}
	if home, err := os.UserHomeDir(); err == nil {
		files = append(files, filepath.Join(home, ".config", "containers", "auth.json"))
	}
	return files
}

// Resolve takes the closest entry, from the first file that has one.
func (podmanLogins) Resolve(target authn.Resource) (authn.Authenticator, error) {
	for _, name := range podmanFiles() {
		if login, err := podmanLogin(name, target); err != nil {
			return nil, fmt.Errorf("cannot read the login in %s: %w", name, err)
		} else if login != (authn.AuthConfig{}) {
			return authn.FromConfig(login), nil
		}
	}
	return authn.Anonymous, nil
}

func podmanLogin(name string, target authn.Resource) (authn.AuthConfig, error) {
	file, err := os.Open(name)
	if err != nil {
		return authn.AuthConfig{}, nil //nolint:nilerr // Most users have no such file.
	}
	defer file.Close()
	logins, err := config.LoadFromReader(file)
	if err != nil {
		return authn.AuthConfig{}, err
	}
	login, _ := Closest(logins.AuthConfigs, target.String())
	if logins.CredentialHelpers[target.RegistryStr()] != "" {
		login, err = logins.GetAuthConfig(target.RegistryStr())
	}
	return authn.AuthConfig{Username: login.Username, Password: login.Password, IdentityToken: login.IdentityToken}, err
}
