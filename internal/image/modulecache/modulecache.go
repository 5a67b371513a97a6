// Package modulecache fetches modules from registries, git and URLs, and keeps them in a folder:
//
//	v1/trees/DIGEST   a module's files, which appear at once and never change
//	v1/names/HASH     the digest that a name and tag last stood for, as JSON
package modulecache

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/filetx"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/base/xdg"
	"github.com/fnpipe/fnpipe/internal/image/module"
	"github.com/fnpipe/fnpipe/internal/image/registry"
)

// maxSize is the most bytes that a module may unpack to.
const maxSize = 1 << 30

var errTooLarge = fmt.Errorf("it is over the limit of %d GiB", maxSize>>30)

// Signatures is a trust policy.
type Signatures interface {
	// Signers identifies who must have signed a repository's images, or is empty if nobody need have.
	Signers(repository string) string
	Verify(ctx context.Context, image function.Reference) error
}

// Cache is a [module.Store]. Processes may share its folder.
type Cache struct {
	// Dir is empty if the user has no home.
	Dir      string
	Registry *registry.Client
	// Signatures may be nil.
	Signatures Signatures
	// Permits, if it is set, says why a repository may not be used, or returns nil.
	Permits func(repository string) error

	// NoFetch, if it is set, says why only what is in the cache may be used.
	NoFetch error
	// AllowNetwork lets a step name any host, for git or a URL. A registry needs no leave.
	AllowNetwork bool
	// OnlyRegistries refuses git and URLs, as the servers in a cluster do.
	OnlyRegistries bool
	// MaxAge is how long a tag is taken to stand for the same content. Zero is for ever.
	MaxAge time.Duration
	// Shared gives a module only to the login that fetched it, as a server must.
	Shared bool
}

// DefaultDir is in the user's cache folder. It is empty if the user has no home.
func DefaultDir() string {
	if dir := xdg.CacheDir(); dir != "" {
		return filepath.Join(dir, "modules")
	}
	return ""
}

// ForServer returns a cache for callers that do not trust each other, in which tags move.
func ForServer(dir string, client *registry.Client) *Cache {
	return &Cache{Dir: dir, Registry: client, MaxAge: 5 * time.Minute, Shared: true}
}

// record is what is known of a name and tag.
type record struct {
	Version string    `json:"version,omitempty"`
	Digest  string    `json:"digest"`
	Checked time.Time `json:"checked"`
}

// Fetch returns a module from the cache, after fetching it if need be.
func (c *Cache) Fetch(ctx context.Context, req module.Request) (module.Fetched, error) {
	r, err := c.find(ctx, req)
	if err != nil {
		return module.Fetched{}, fmt.Errorf("cannot get %s: %w", req.Address, err)
	}
	dir, err := filepath.EvalSymlinks(c.tree(r.Digest))
	return module.Fetched{Address: req.Address, Version: r.Version, Digest: r.Digest, Dir: dir}, err
}

func (c *Cache) find(ctx context.Context, req module.Request) (record, error) {
	repository, isOCI := req.Repository()
	if isOCI && c.Permits != nil {
		if err := c.Permits(repository); err != nil {
			return record{}, err
		}
	}
	switch {
	case !isOCI && c.OnlyRegistries:
		return record{}, errors.New("in a cluster only oci:// is fetched; publish it to a registry, or run the function's image")
	case c.Dir == "":
		return record{}, errors.New("there is no folder to keep it in; set HOME or XDG_CACHE_HOME")
	case req.Digest != "" && !isDigest(req.Digest):
		return record{}, fmt.Errorf("%q is not a digest", req.Digest)
	}
	refusal := c.NoFetch
	if refusal == nil && !isOCI && !c.AllowNetwork && !req.Explicit {
		refusal = errors.New(`a step may not use the network; pass --allow-network, or run "fnpipe install"`)
	}
	known, isKnown := c.lookUp(req)
	isStale := req.Digest == "" && (req.Refresh || c.MaxAge > 0 && time.Since(known.Checked) > c.MaxAge)
	switch {
	case isKnown && (!isStale || refusal != nil):
		return known, nil
	case refusal != nil:
		return record{}, fmt.Errorf("it is not in the cache, and %w", refusal)
	}
	fetched, err := c.download(ctx, req)
	if isKnown && c.Shared && errors.Is(err, registry.ErrUnreachable) {
		return known, nil // a registry's outage does not stop a server
	}
	return fetched, err
}

func isDigest(text string) bool {
	return regexp.MustCompile(`^(sha256:[0-9a-f]{64}|[0-9a-f]{40}|[0-9a-f]{64})$`).MatchString(text)
}

func (c *Cache) tree(digest string) string {
	return filepath.Join(c.Dir, "v1", "trees", strings.Replace(digest, ":", "-", 1))
}

// recordFile depends on all that decided whether the fetch was allowed.
func (c *Cache) recordFile(req module.Request) string {
	key := []string{req.Name, req.Tag, req.Digest}
	if req.Digest != "" {
		key[1] = ""
	}
	if repository, isOCI := req.Repository(); isOCI && c.Signatures != nil {
		if signers := c.Signatures.Signers(repository); signers != "" {
			key = append(key, signers)
		}
	}
	if c.Shared {
		key = append(key, req.Login.Username, req.Login.Password)
	}
	return filepath.Join(c.Dir, "v1", "names", fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", key))))
}

func (c *Cache) lookUp(req module.Request) (r record, found bool) {
	text, err := os.ReadFile(c.recordFile(req))
	if err != nil || json.Unmarshal(text, &r) != nil || !isDigest(r.Digest) {
		return r, false
	}
	return r, c.has(r.Digest)
}

func (c *Cache) has(digest string) bool { return paths.Exists(c.tree(digest)) }

func (c *Cache) download(ctx context.Context, req module.Request) (r record, err error) {
	for _, dir := range []string{"trees", "names"} {
		if err := os.MkdirAll(filepath.Join(c.Dir, "v1", dir), 0o700); err != nil {
			return r, err
		}
	}
	scratch, err := os.MkdirTemp(filepath.Join(c.Dir, "v1"), "new-")
	if err != nil {
		return r, err
	}
	defer os.RemoveAll(scratch)
	tree := filepath.Join(scratch, "tree")
	if err := os.Mkdir(tree, 0o755); err != nil {
		return r, err
	}
	switch _, isOCI := req.Repository(); {
	case isOCI:
		r.Version, r.Digest, err = c.pull(ctx, req, tree)
	case strings.HasPrefix(req.Name, module.Git):
		r.Digest, err = clone(ctx, req, filepath.Join(scratch, "git"), tree)
	default:
		r.Digest, err = get(ctx, req, tree)
	}
	switch {
	case err != nil:
		return r, err
	case req.Digest != "" && r.Digest != req.Digest:
		return r, fmt.Errorf(`its digest is %s, but the lock has %s; if you expect that, run "fnpipe lock --update"`, r.Digest, req.Digest)
	}
	if !c.has(r.Digest) {
		if err := os.Rename(tree, c.tree(r.Digest)); err != nil && !c.has(r.Digest) { // another process may have been quicker
			return r, err
		}
	}
	return r, c.remember(req, r)
}

// remember files a record under the request, and under the digest by which a lock will ask.
func (c *Cache) remember(req module.Request, r record) error {
	r.Checked = time.Now()
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	pinned := req
	pinned.Digest = r.Digest
	return errors.Join(filetx.WriteFile(c.recordFile(req), text), filetx.WriteFile(c.recordFile(pinned), text))
}
