// Package binary is the executor of programs on this machine.
package binary

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"github.com/google/shlex"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/functionconfig"
	"github.com/fnpipe/fnpipe/internal/run/capacity"
	"github.com/fnpipe/fnpipe/internal/run/confine"
	"github.com/fnpipe/fnpipe/internal/run/fnserver"
	"github.com/fnpipe/fnpipe/internal/run/library"
)

// Executor runs functions as child processes. Configured and installed programs
// are confined; one that a step names, or that is found on PATH, is not.
type Executor struct {
	// AllowExec lets a step name a program, or find its function on PATH.
	AllowExec bool
	// AllowNetwork lets a confined program use the network.
	AllowNetwork bool
	// Configs names programs in its binaryExecutors. It may be nil.
	Configs *functionconfig.Snapshot
	// LibraryDir is the folder of installed functions, or empty for none.
	LibraryDir string
	// OpenFolder, which may be nil, reads the project that a step names. It is called only with AllowExec.
	OpenFolder func(executor.Request) (Folder, error)
	// Outdated, which may be nil, says how an installed function has fallen behind the folder that it came from, or returns "".
	Outdated func(v1alpha1.InstalledFunction) string

	servers fnserver.Pool
	// intact holds the installed programs whose digest has been checked.
	intact sync.Map
}

// Name returns "binary".
func (*Executor) Name() string { return "binary" }

// Folders returns none: it is an [executor.Local] that writes nothing until a program runs.
func (*Executor) Folders() []string { return nil }

// Offers offers an exec step's program, or else what FunctionConfigs, the library and PATH have, in that order.
func (e *Executor) Offers(_ context.Context, req executor.Request) ([]executor.Offer, error) {
	switch ref := req.Function; {
	case ref.Exec != "":
		return e.execOffers(req)
	case ref.Folder != "":
		return e.folderOffers(req)
	case ref.Address != "":
		return nil, executor.Unconcerned("the step names an address")
	case ref.Digest != "":
		return nil, executor.Unconcerned("only the image itself can serve a digest")
	}
	configured, configErr := e.configuredOffers(req)
	installed, libraryErr := e.installedOffers(req)
	onPath, pathErr := e.pathOffers(req)
	if offers := slices.Concat(configured, installed, onPath); len(offers) > 0 {
		return offers, nil
	}
	if errors.Is(libraryErr, executor.ErrLastResort) {
		return nil, libraryErr
	}
	for _, err := range []error{configErr, libraryErr, pathErr} {
		if err != nil {
			return nil, err
		}
	}
	return nil, notInstalled(req)
}

func notInstalled(req executor.Request) error {
	ref := req.Function
	if ref.IsID() || slices.Contains(function.CatalogPrefixes(req.Protocol), ref.Prefix()) {
		return executor.Unavailable(fmt.Errorf(`%s is not installed; see "fnpipe install"`, ref.ID))
	}
	return executor.Unconcerned("no installed or configured program stands for " + ref.Repository)
}

func (e *Executor) execOffers(req executor.Request) ([]executor.Offer, error) {
	if !e.AllowExec {
		return nil, errors.New("running a program that a package names needs --allow-exec")
	}
	words, err := shlex.Split(req.Function.Exec)
	if err != nil || len(words) == 0 {
		return nil, fmt.Errorf("%q is not a command line: check its quotes", req.Function.Exec)
	}
	path, err := exec.LookPath(words[0])
	if err != nil {
		return nil, err
	}
	return []executor.Offer{e.offer(program{path: path, args: words[1:]}, req.Protocol, req.Limits, nil)}, nil
}

func (e *Executor) pathOffers(req executor.Request) ([]executor.Offer, error) {
	if !req.Function.IsID() {
		return nil, nil
	}
	path, err := exec.LookPath(req.Function.ID)
	if err != nil {
		return nil, nil //nolint:nilerr // most functions are not on PATH
	}
	if !e.AllowExec {
		return nil, fmt.Errorf("%s is not installed, and running %s from PATH needs --allow-exec", req.Function.ID, path)
	}
	offer := e.offer(program{path: path}, req.Protocol, req.Limits, nil)
	if offer.Digests, err = ownDigests(path, req); err != nil {
		return nil, err
	}
	return []executor.Offer{offer}, nil
}

// configuredOffers also returns why a configured program is not offered.
func (e *Executor) configuredOffers(req executor.Request) (offers []executor.Offer, refusal error) {
	for _, o := range e.Configs.Match(req.Function) {
		if o.Spec.BinaryExecutor == nil {
			continue
		}
		more, err := e.offersOf(o, req)
		offers = append(offers, more...)
		if err != nil {
			refusal = fmt.Errorf("%s: %w", o, err)
		}
	}
	return offers, refusal
}

func (e *Executor) offersOf(o functionconfig.Object, req executor.Request) (offers []executor.Offer, err error) {
	spec, tag := o.Spec.BinaryExecutor, req.Function.Tag
	if !filepath.IsAbs(spec.Path) {
		return nil, fmt.Errorf("%s is not an absolute path", spec.Path)
	}
	path, err := exec.LookPath(spec.Path)
	if err != nil {
		return nil, err
	}
	p := program{path: path, args: spec.Args, confined: true, network: e.AllowNetwork, read: spec.ReadPaths}
	offer := e.offer(p, o.Protocol(), req.Limits, nil)
	offer.Origin = fmt.Sprintf("%s, by FunctionConfig %s", path, o.Name)
	if offer.Digests, err = ownDigests(path, req); err != nil {
		return nil, err
	}
	tags, wanted := functionconfig.Tags(spec.Tags), []string{string(tag)}
	if req.Pin != nil {
		wanted = append(wanted, req.Pin.Version)
	}
	releases := tags.Releases(wanted...)
	for _, release := range releases {
		offer.Version = release
		offers = append(offers, offer)
	}
	if _, meet := tags.Shared(tag); meet && !slices.ContainsFunc(releases, tag.Admits) {
		// Two ranges meet, and nothing says which release the program is.
		offer.Version, offer.Aliases = "", []string{string(tag)}
		offers = append(offers, offer)
	}
	if len(offers) == 0 {
		return nil, fmt.Errorf("its binaryExecutor's tags %q do not match %q", spec.Tags, tag)
	}
	return offers, nil
}

// ownDigests pins a program that the user provides. Each platform has its own build,
// so a lock binds it only where it has been locked, and keeps the other platforms' digests.
func ownDigests(path string, req executor.Request) (map[string]string, error) {
	digests := map[string]string{}
	if req.Pin != nil {
		maps.Copy(digests, req.Pin.Digests)
		delete(digests, executor.ImageDigest)
		delete(digests, executor.ModuleDigest)
	}
	isOthersPin := req.Pin != nil && len(digests) == 0 && len(req.Pin.Digests) > 0
	if isOthersPin || !req.Exact && digests[library.Platform] == "" {
		return nil, nil
	}
	var err error
	digests[library.Platform], err = library.HashFile(path)
	return digests, err
}

// installedOffers also returns why an installed release is not offered.
func (e *Executor) installedOffers(req executor.Request) (offers []executor.Offer, refusal error) {
	ref := req.Function
	entries, refusal := library.Library(e.LibraryDir).Releases(ref.ID)
	for _, entry := range entries {
		switch {
		case entry.Damage != nil:
			refusal = entry.Check()
		case !ref.IsID() && !entry.StandsFor(ref.Repository):
			refusal = fmt.Errorf("the library's %s is from %s, and so does not stand for %s", ref.ID, entry.Source, ref.Repository)
		case entry.Lacking() != "" && !req.LastResort && (!ref.IsID() || entry.IsCatalogs()): // or the ID would lead to some other image
			return nil, executor.LastResort(fmt.Errorf("the library's %s lacks %s, so its image comes first", ref.ID, entry.Lacking()))
		default:
			offers = append(offers, e.installedOffer(entry, req))
		}
	}
	return offers, refusal
}

func (e *Executor) installedOffer(entry library.Entry, req executor.Request) executor.Offer {
	p := program{confined: true, network: e.AllowNetwork}
	p.path, p.args, p.read = entry.Command()
	offer := e.offer(p, function.Protocol(entry.Protocol), req.Limits, func() error {
		if _, checked := e.intact.Load(entry.Program()); checked {
			return nil
		}
		err := entry.Check()
		if err == nil {
			e.intact.Store(entry.Program(), true)
		}
		return err
	})
	offer.Release = executor.Release{Version: entry.Version, Digests: entry.Digests}
	offer.Origin, offer.Source, offer.Aliases = "installed from "+entry.Source, entry.PortableSource(), entry.Tags
	if e.Outdated != nil {
		offer.Caveat = func() string { return e.Outdated(entry.InstalledFunction) }
	}
	if req.Function.IsID() {
		// An ID's "latest" is the newest at hand. An image's is only what was installed as that.
		offer.Aliases = slices.Concat(entry.Tags, []string{"latest"})
	}
	return offer
}

// offer returns an offer without a release. check, which may be nil, can refuse the program before it starts.
func (e *Executor) offer(p program, protocol function.Protocol, limits function.Limits, check func() error) executor.Offer {
	p.limits = limits
	if check == nil {
		check = func() error { return nil }
	}
	offer := executor.Offer{Origin: p.path, Capacity: capacity.For(limits)}
	offer.EnforcesMemory, offer.EnforcesCPU = confine.Enforces(limits)
	if protocol != function.ProtocolComposition {
		offer.KRM = func(context.Context) (function.KRM, error) { return p, check() }
		return offer
	}
	offer.Composition = func(ctx context.Context) (function.Composition, error) {
		if err := check(); err != nil {
			return nil, err
		}
		shared := p
		shared.limits.Timeout = 0 // which is each call's own
		return e.servers.Open(ctx, fmt.Sprintf("%#v", shared), shared.serve)
	}
	return offer
}

// Close stops the composition functions that were started.
func (e *Executor) Close() error { return e.servers.Close() }
