// Package registry reaches OCI registries as "docker pull" does: with Docker's
// credentials and certificates, through mirrors, and over TLS unless told otherwise.
package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

// Client holds the settings for registries. Its zero value is ready for use, and
// it reads no file before its first request. It is safe for concurrent use.
type Client struct {
	// CAFiles hold PEM certificates to trust besides the system's and Docker's.
	CAFiles []string
	// PlainHTTP names the registries, as HOST[:PORT], that need not use TLS. Loopback never needs to.
	PlainHTTP []string
	// Mirrors are tried in order before the registry itself.
	Mirrors []Mirror
	// Redirects names the private addresses, as IP[:PORT], to which a registry may send a client.
	Redirects []string
	// Keychain replaces the logins of Docker and podman, if it is set.
	Keychain authn.Keychain

	resolver   *net.Resolver // or nil, for the system's
	transports sync.Map      // of *http.Transport, by host
}

// Mirror says that the repositories under From, a registry and perhaps a path, are also under To.
type Mirror struct{ From, To string }

// ParseMirror reads FROM=TO.
func ParseMirror(text string) (Mirror, error) {
	from, to, _ := strings.Cut(text, "=")
	mirror := Mirror{strings.TrimSuffix(from, "/"), strings.TrimSuffix(to, "/")}
	for _, prefix := range []string{mirror.From, mirror.To} {
		if _, err := name.NewRepository(prefix+"/a/b", name.StrictValidation); err != nil || strings.Contains(prefix, "//") {
			return Mirror{}, fmt.Errorf("%q is not a mirror: write REGISTRY[/PATH]=MIRROR[/PATH], such as gcr.io=mirror.example.com/gcr", text)
		}
	}
	return mirror, nil
}

// Clone returns a client with the same settings, which can be changed until it is used.
func (c *Client) Clone() *Client {
	return &Client{CAFiles: c.CAFiles, PlainHTTP: slices.Clip(c.PlainHTTP), Mirrors: c.Mirrors, Redirects: c.Redirects, Keychain: c.Keychain}
}

// Logins returns the keychain that the client uses.
func (c *Client) Logins() authn.Keychain { return cmp.Or(c.Keychain, UserKeychain()) }

// Options returns what go-containerregistry needs to reach a name from
// [Client.Reference] or [Client.Sources].
func (c *Client) Options(ctx context.Context) []remote.Option {
	return []remote.Option{
		remote.WithContext(ctx),
		remote.WithAuthFromKeychain(c.Logins()),
		remote.WithTransport(roundTripper{c}),
		remote.WithUserAgent("fnpipe"),
		remote.WithRetryBackoff(remote.Backoff{Duration: 200 * time.Millisecond, Factor: 3, Jitter: 0.1, Steps: 3}),
	}
}

// Reference parses an image's name, and applies no mirror.
func (c *Client) Reference(image string) (name.Reference, error) {
	ref, err := name.ParseReference(image)
	if err == nil && c.AllowsPlainHTTP(ref.Context().RegistryStr()) {
		return name.ParseReference(image, name.Insecure)
	}
	return ref, err
}

// Sources returns the names under which to look for an image: at its mirrors, then its own.
func (c *Client) Sources(image string) ([]name.Reference, error) {
	own, err := c.Reference(image)
	if err != nil {
		return nil, err
	}
	var sources []name.Reference
	for _, mirror := range c.Mirrors {
		from := mirror.From
		if from == "docker.io" || strings.HasPrefix(from, "docker.io/") {
			from = "index." + from
		}
		if rest, ok := strings.CutPrefix(own.Name(), from); ok && strings.HasPrefix(own.Context().Name()+"/", from+"/") {
			source, err := c.Reference(mirror.To + rest)
			if err != nil {
				return nil, err
			}
			sources = append(sources, source)
		}
	}
	return append(sources, own), nil
}

// Get fetches an image's index or manifest from the first source that has it.
// It also returns that source.
func (c *Client) Get(ctx context.Context, image string, options ...remote.Option) (found *remote.Descriptor, source name.Reference, err error) {
	err = c.Try(image, func(ref name.Reference) (err error) {
		source = ref
		found, err = remote.Get(ref, append(c.Options(ctx), options...)...)
		return err
	})
	return found, source, err
}

// Digest returns the digest of an image's index or, if it has none, its manifest.
func (c *Client) Digest(ctx context.Context, image string) (string, error) {
	found, _, err := c.Get(ctx, image)
	if err != nil {
		return "", err
	}
	return found.Digest.String(), nil
}

// Tags lists a repository's tags.
func (c *Client) Tags(ctx context.Context, repository string) (tags []string, err error) {
	err = c.Try(repository, func(ref name.Reference) (err error) {
		tags, err = c.listTags(ctx, ref.Context())
		return err
	})
	return tags, err
}

// Try calls f with each of an image's sources until one succeeds. Its error
// gives each source's cause, and leaves naming the image to the caller.
func (c *Client) Try(image string, f func(name.Reference) error) error {
	sources, err := c.Sources(image)
	if err != nil {
		return err
	}
	var failure error
	for _, source := range sources {
		if err = f(source); err == nil || errors.Is(err, context.Canceled) {
			return err
		}
		err = Explain(source.Context().RegistryStr(), err)
		if failure != nil {
			err = fmt.Errorf("%w; %w", failure, err)
		}
		failure = err
	}
	return failure
}

var (
	// ErrNotFound marks the answer of a registry that has no such repository, tag or digest.
	ErrNotFound = errors.New("does not have it")
	// ErrDenied marks the answer of a registry that wants other credentials.
	ErrDenied = errors.New("denied access")
	// ErrUnreachable marks a registry that gave no answer.
	ErrUnreachable = errors.New("cannot reach")
)

// Explain shortens a registry's failure to its cause, and says what to do about it.
func Explain(host string, err error) error {
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		switch refusal.StatusCode {
		case http.StatusUnauthorized, http.StatusForbidden:
			return fmt.Errorf("%s %w (%s): check the name, or log in with \"docker login %s\"", host, ErrDenied, http.StatusText(refusal.StatusCode), host)
		case http.StatusNotFound:
			return fmt.Errorf("%s %w", host, ErrNotFound)
		}
	}
	if long, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return fmt.Errorf("%s sent a manifest or a list that is larger than the limit of %d MiB", host, long.Limit>>20)
	}
	if address, ok := refusedAddress(err.Error()); ok {
		return fmt.Errorf("%s sends its clients to the private address %s: if you trust that, allow it with --registry-redirect %[2]s", host, address)
	}
	switch text := err.Error(); {
	case strings.Contains(text, "x509: certificate signed by unknown authority"):
		return fmt.Errorf("%s has a certificate from an unknown authority: name that in --registry-ca", host)
	case strings.Contains(text, "server gave HTTP response to HTTPS client") && !isLoopback(host):
		return fmt.Errorf("%s does not use TLS: allow that with --insecure-registry %s", host, host)
	}
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("%w %s: %w", ErrUnreachable, host, cause)
	}
	if cause, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("%w %s: %w", ErrUnreachable, host, cause.Err)
	}
	return err
}
