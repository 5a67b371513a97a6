package modulecache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/google/go-containerregistry/pkg/authn"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/image/module"
	"github.com/fnpipe/fnpipe/internal/image/registry"
	"github.com/fnpipe/fnpipe/internal/image/tartree"
)

// pull unpacks an artifact whose one layer is a tar, as "kcl mod push" makes, or a package.
// It leaves tree empty if the cache has it.
func (c *Cache) pull(ctx context.Context, req module.Request, tree string) (version, digest string, err error) {
	repository, _ := req.Repository()
	client, err := c.clientFor(repository, req.Login)
	if err != nil {
		return "", "", err
	}
	wanted := module.Address{Name: repository, Tag: cmp.Or(req.Digest, req.Tag)}
	if wanted.Tag == "" || module.IsRange(wanted.Tag) {
		if version, err = newestTag(ctx, client, repository, wanted.Tag); err != nil {
			return "", "", err
		}
		wanted.Tag = version
	}
	found, _, err := client.Get(ctx, wanted.String())
	if err != nil {
		return "", "", err
	}
	digest = found.Digest.String()
	if c.Signatures != nil && c.Signatures.Signers(repository) != "" {
		if err := c.Signatures.Verify(ctx, function.Reference{Repository: repository, Digest: digest}); err != nil {
			return "", "", err
		}
	}
	if c.has(digest) {
		return version, digest, nil
	}
	image, err := found.Image()
	if err != nil {
		return "", "", err
	}
	if strings.HasPrefix(req.Name, module.Package) {
		return version, digest, unpackPackage(image, tree)
	}
	return version, digest, unpack(image, tree)
}

func unpack(image v1.Image, tree string) error {
	layers, err := image.Layers()
	if err != nil {
		return err
	}
	if len(layers) != 1 {
		return fmt.Errorf("it has %d layers, and a module has one", len(layers))
	}
	archive, err := layers[0].Uncompressed()
	if err != nil {
		return err
	}
	defer archive.Close()
	limited := &io.LimitedReader{R: archive, N: maxSize}
	if err = tartree.Extract(limited, tree); err == nil {
		_, err = io.Copy(io.Discard, limited) // the digest is checked at the end
	}
	if limited.N == 0 {
		return errTooLarge
	}
	return err
}

// newestTag keeps to a range of versions, unless that is empty.
func newestTag(ctx context.Context, client *registry.Client, repository, within string) (string, error) {
	allowed, err := semver.NewConstraint(cmp.Or(within, "*"))
	if err != nil {
		return "", err
	}
	tags, err := client.Tags(ctx, repository)
	if err != nil {
		return "", err
	}
	var newest *semver.Version
	for _, tag := range tags {
		if version, err := semver.NewVersion(tag); err == nil && (within == "" || allowed.Check(version)) && (newest == nil || version.GreaterThan(newest)) {
			newest = version
		}
	}
	if newest == nil && within != "" {
		return "", errors.New("none of its tags is in that range")
	} else if newest == nil {
		return "", errors.New("none of its tags is a version; name one")
	}
	return newest.Original(), nil
}

// clientFor adds a step's login to the user's own.
func (c *Cache) clientFor(repository string, login module.Login) (*registry.Client, error) {
	ref, err := c.Registry.Reference(repository)
	if err != nil || login == (module.Login{}) {
		return c.Registry, err
	}
	client := c.Registry.Clone()
	client.Keychain = authn.NewMultiKeychain(hostLogin{ref.Context().RegistryStr(), login}, c.Registry.Logins())
	return client, nil
}

type hostLogin struct {
	host string
	module.Login
}

func (l hostLogin) Resolve(target authn.Resource) (authn.Authenticator, error) {
	if target.RegistryStr() != l.host {
		return authn.Anonymous, nil
	}
	return &authn.Basic{Username: l.Username, Password: l.Password}, nil
}
