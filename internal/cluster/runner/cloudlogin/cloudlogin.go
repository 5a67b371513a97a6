// Package cloudlogin logs in to a cloud's registries with the identity of the pod or its node. It links
// each cloud's SDK, and so is for fnpipe-cluster alone.
package cloudlogin

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
)

const (
	// patience bounds a login, since a metadata service that is not there may never answer.
	patience = 15 * time.Second
	// margin is how long before its end a login is replaced, and how long a failure is remembered.
	margin = time.Minute
)

type login struct {
	authn.AuthConfig
	ends time.Time
}

type cloud struct {
	// registries matches the whole of a host, since whoever has that host is given the login.
	registries *regexp.Regexp
	// logIn gets the host and the pattern's groups.
	logIn func(ctx context.Context, match []string) (login, error)
}

func clouds() map[string]cloud {
	return map[string]cloud{
		"aws":    {regexp.MustCompile(`^\d{12}\.dkr[.-]ecr(?:-fips)?\.([a-z0-9-]+)\.(?:amazonaws\.com(?:\.cn)?|on\.aws)$`), logInToAWS},
		"azure":  {regexp.MustCompile(`^[a-z0-9.-]+\.azurecr\.(?:io|cn|us)$`), azure{}.logIn},
		"google": {regexp.MustCompile(`^(?:(?:[a-z0-9-]+\.)?gcr\.io|[a-z0-9.-]+\.pkg\.dev)$`), logInToGoogle},
	}
}

// Keychain has a login for each registry of some clouds. It calls a cloud only when one of those is wanted.
type Keychain struct {
	clouds []*cachedCloud
}

type cachedCloud struct {
	cloud
	mu     sync.Mutex
	logins map[string]login // by host
}

// New returns a keychain for the clouds of these names, of which there may be none.
func New(names []string) (*Keychain, error) {
	k, known := &Keychain{}, clouds()
	for _, name := range names {
		c, ok := known[name]
		if !ok {
			return nil, fmt.Errorf("%q is none of %q", name, slices.Sorted(maps.Keys(known)))
		}
		k.clouds = append(k.clouds, &cachedCloud{cloud: c, logins: map[string]login{}})
	}
	return k, nil
}

// Resolve makes it an [authn.Keychain]. Where the cloud gives no login, it has none, so that public images can still be read.
func (k *Keychain) Resolve(target authn.Resource) (authn.Authenticator, error) {
	for _, c := range k.clouds {
		if match := c.registries.FindStringSubmatch(target.RegistryStr()); match != nil {
			if found := c.current(match); found != (authn.AuthConfig{}) {
				return authn.FromConfig(found), nil
			}
		}
	}
	return authn.Anonymous, nil
}

func (c *cachedCloud) current(match []string) authn.AuthConfig {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.logins, func(_ string, l login) bool { return time.Until(l.ends) < margin })
	found, ok := c.logins[match[0]]
	if !ok {
		// Other callers wait for this login too, so no one caller's context may end it.
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		var err error
		if found, err = c.logIn(ctx, match); err != nil {
			slog.Warn("the cloud gave no login", "registry", match[0], "error", err)
			found = login{ends: time.Now().Add(2 * margin)}
		}
		c.logins[match[0]] = found
	}
	return found.AuthConfig
}
