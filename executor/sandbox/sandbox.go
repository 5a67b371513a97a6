// Package sandbox is the executor that runs OCI images on Linux with no daemon,
// no root and no other program. A program that uses it must call [Init].
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/executor/internal/imageoffer"
	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/xdg"
	"github.com/fnpipe/fnpipe/internal/image/imagecache"
	"github.com/fnpipe/fnpipe/internal/run/capacity"
	"github.com/fnpipe/fnpipe/internal/run/confine"
	"github.com/fnpipe/fnpipe/internal/run/fnserver"
)

var initialized bool

// Init must be called in main, before an [Executor] is used. It consents to each sandbox being set up by a
// new process of this same program, which does that while its packages are initialized, and never reaches main.
func Init() { initialized = true }

// Executor runs images in sandboxes. Its zero value is ready for use.
type Executor struct {
	Images oci.Images
	Access oci.Access
	// OpenFolder, which may be nil, reads the project that a step names, or refuses to.
	OpenFolder func(executor.Request) (Folder, error)

	setUp   sync.Once
	finder  *imageoffer.Finder
	servers fnserver.Pool
	spare   spare
	mu      sync.Mutex
	opened  map[string]*imagecache.Image
}

// Name returns "sandbox".
func (*Executor) Name() string { return "sandbox" }

// Folders makes it an [executor.Local].
func (e *Executor) Folders() []string {
	return []string{cmp.Or(e.Images.CacheDir, xdg.CacheDir(), os.TempDir()), os.TempDir()}
}

// Offers offers the best release of the step's image.
func (e *Executor) Offers(ctx context.Context, req executor.Request) ([]executor.Offer, error) {
	if req.Function.IsProgramSource() && e.OpenFolder != nil {
		return e.folderOffers(req)
	}
	if !imageoffer.NamesImage(req) {
		return nil, imageoffer.ErrNoImage
	}
	isolation, err := e.prepare()
	if err != nil {
		return nil, executor.Unavailable(err)
	}
	if isolation.noNamespaces != nil && !req.LastResort {
		return nil, executor.LastResort(fmt.Errorf("%w, so an image would not find its own files, and a container engine comes first", isolation.noNamespaces))
	}
	image, err := e.finder.Best(ctx, req)
	if err == nil && isolation.noNamespaces != nil {
		image, err = e.requireStatic(ctx, image, req.Network, isolation)
	}
	if err != nil {
		return nil, err
	}
	offer := e.finder.Offer(image)
	if isolation.noNamespaces != nil {
		offer.Origin += " (under Landlock)"
	}
	offer.Capacity = capacity.For(req.Limits)
	offer.EnforcesMemory, offer.EnforcesCPU = confine.Enforces(req.Limits)
	open := func(ctx context.Context) (job, error) {
		unpacked, err := e.open(ctx, image)
		return job{unpacked, e.Access.WithEnv(req.Env), req.Limits, isolation, &e.spare}, err
	}
	if req.Protocol == function.ProtocolKRM {
		offer.KRM = func(ctx context.Context) (function.KRM, error) { return open(ctx) }
		offer.Fingerprint = imageoffer.Fingerprint(req, e.Access, func(ctx context.Context) (string, error) {
			j, err := open(ctx) // which keeps the image from looking unused
			if err != nil {
				return "", err
			}
			return fmt.Sprint("sandbox ", j.image.Root, " ", isolation.noNamespaces == nil), nil // the folder is named by the digest
		})
	} else {
		offer.Composition = e.serving(req, open)
	}
	return []executor.Offer{offer}, nil
}

// serving returns an [executor.Offer.Composition] whose process the steps of one image share.
func (e *Executor) serving(req executor.Request, open func(context.Context) (job, error)) func(context.Context) (function.Composition, error) {
	return func(ctx context.Context) (function.Composition, error) {
		j, err := open(ctx)
		if err != nil {
			return nil, err
		}
		return e.servers.Open(ctx, fmt.Sprintf("%s %d %d %q", j.image.Root, req.Limits.Memory, req.Limits.MilliCPU, j.access.Env), j.serve)
	}
}

// Available returns an error if this machine cannot run a sandbox. If it can run
// only static images, caveat says why.
func Available() (caveat string, err error) {
	isolation, err := probe()
	if isolation.noNamespaces != nil {
		caveat = isolation.noNamespaces.Error()
	}
	return caveat, err
}

// prepare says why no image at all can run, if that is so.
func (e *Executor) prepare() (isolation, error) {
	e.setUp.Do(func() {
		e.finder = imageoffer.NewFinder(e.Images)
		e.finder.Store = store{e.finder.Cache, e.finder.Progress}
		e.opened = map[string]*imagecache.Image{}
	})
	isolation, err := probe()
	switch {
	case err != nil:
		return isolation, err
	case !initialized:
		return isolation, errors.New("this program did not call sandbox.Init")
	case e.finder.Cache.Dir == "":
		return isolation, errors.New("it has nowhere to keep images; set $HOME or $XDG_CACHE_HOME")
	}
	for _, mount := range e.Access.Mounts {
		if mount.Type == oci.Volume {
			return isolation, errors.New("only a container engine has volumes")
		}
		if isolation.noNamespaces != nil && mount.Source != mount.Target {
			return isolation, fmt.Errorf("%w, so a --mount must have the same src and dst", isolation.noNamespaces)
		}
	}
	return isolation, nil
}

// requireStatic looks into an image, since without namespaces it cannot have its own "/".
func (e *Executor) requireStatic(ctx context.Context, image imageoffer.Image, mayPull bool, isolation isolation) (_ imageoffer.Image, err error) {
	if !mayPull && e.finder.Offer(image).NeedsNetwork {
		return image, fmt.Errorf("%w, so it runs only static binaries, and it has not pulled %s to see", isolation.noNamespaces, image)
	}
	if image, err = e.finder.Fetch(ctx, image); err != nil {
		return image, err
	}
	unpacked, err := e.open(ctx, image)
	if err != nil {
		return image, err
	}
	if err := (job{image: unpacked, access: e.Access}).checkStatic(); err != nil {
		return image, fmt.Errorf("%w, so it runs only static binaries, and %w", isolation.noNamespaces, err)
	}
	return image, nil
}

// open pulls an image if need be, and keeps it from being pruned until Close.
func (e *Executor) open(ctx context.Context, image imageoffer.Image) (*imagecache.Image, error) {
	image, err := e.finder.Fetch(ctx, image)
	if err != nil {
		return nil, withEngineHint(err)
	}
	return e.hold(image)
}

// hold opens an image that the cache has, once.
func (e *Executor) hold(image imageoffer.Image) (*imagecache.Image, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.opened[image.ID] == nil {
		unpacked, err := e.finder.Cache.Open(image.ID)
		if err != nil {
			return nil, fmt.Errorf("cannot open the cached %s: %w", image, err)
		}
		e.opened[image.ID] = unpacked
	}
	return e.opened[image.ID], nil
}

// Close stops the composition functions that were started.
func (e *Executor) Close() error {
	e.spare.discard()
	errs := []error{e.servers.Close()}
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, image := range e.opened {
		errs = append(errs, image.Close())
	}
	clear(e.opened)
	return errors.Join(errs...)
}

// isolation is what this machine lets a sandbox use.
type isolation struct {
	// noNamespaces says why they cannot be used. Landlock then takes their place.
	noNamespaces error
	// ownUser is set where the function can be a user other than this process's, which takes root.
	ownUser bool
}
