// Package install fetches, verifies and builds functions for the library.
package install

import (
	"cmp"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/image/registry"
	"github.com/fnpipe/fnpipe/internal/image/trust"
	"github.com/fnpipe/fnpipe/internal/run/library"
	"github.com/fnpipe/fnpipe/progress"
)

// DefaultMaxSize bounds a download, and what it unpacks to.
const DefaultMaxSize = 1 << 30

// Installer adds releases to a library.
type Installer struct {
	Library library.Library
	// Trust names the accepted signers, and may be nil.
	Trust    *trust.Policy
	Registry *registry.Client
	Progress progress.Reporter
	// MaxSize replaces [DefaultMaxSize], unless it is 0.
	MaxSize int64

	// Force fetches a release that is there already, and replaces it.
	Force bool
	// SkipVerify installs a release that nothing vouches for. A wrong digest is still refused.
	SkipVerify bool
	// Offline forbids the network.
	Offline bool
}

// Request asks for one release.
type Request struct {
	Source Source
	// ID and Version are those of the source, unless they are set.
	ID, Version string
	// Protocol is told from the program, unless it is set.
	Protocol function.Protocol
	// Digests are what the release must have, keyed as in a lock.
	Digests map[string]string
}

// Source is a place to install from. See [ParseSource] and [ParsePrebuilt].
type Source interface {
	// id returns the ID that the source's name suggests.
	id() string
	// digestKey is the key of the digest that identifies this machine's download.
	digestKey() string
	// resolve sets the record's Version, Source and Tags. It downloads no program,
	// and for an exact version does not use the network.
	resolve(ctx context.Context, j *job) error
	// fetch returns a verified program in the staging folder, and completes the record.
	fetch(ctx context.Context, j *job) (program string, err error)
}

// job is one installation under way.
type job struct {
	*Installer
	Request
	staging string
	record  v1alpha1.InstalledFunction
}

// Install returns the release, and whether it had to be fetched. If it fails, the library is as it was.
func (in *Installer) Install(ctx context.Context, req Request) (entry library.Entry, fetched bool, err error) {
	req.ID = cmp.Or(req.ID, req.Source.id())
	if err := library.CheckID(req.ID); err != nil {
		return entry, false, fmt.Errorf("%w; choose one with --name", err)
	}
	if err := library.CheckVersion(cmp.Or(req.Version, localVersion)); err != nil {
		return entry, false, err
	}
	edit, err := in.Library.Edit(ctx, req.ID, func() { in.Progress.Printf("waiting for another fnpipe to finish with %s", req.ID) })
	if err != nil {
		return entry, false, err
	}
	defer edit.Close()
	j := &job{Installer: in, Request: req, staging: edit.Staging}
	j.record.Digests = map[string]string{}
	entry, fetched, err = j.run(ctx, edit)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return entry, fetched, err
}

func (j *job) run(ctx context.Context, edit *library.Edit) (entry library.Entry, fetched bool, err error) {
	j.Progress.Busy("looking up " + j.ID)
	if err := j.Source.resolve(ctx, j); err != nil {
		return entry, false, err
	}
	if err := library.CheckVersion(j.record.Version); err != nil {
		return entry, false, err
	}
	releases, err := edit.Releases()
	if err != nil {
		return entry, false, err
	}
	if i := slices.IndexFunc(releases, func(e library.Entry) bool { return e.Version == j.record.Version }); i >= 0 {
		entry = releases[i]
		if !j.Force && entry.Damage == nil && !j.hasOriginOf(entry) {
			return entry, false, fmt.Errorf("%s %s is installed already, from %s; replace it with --force", j.ID, entry.Version, entry.Source)
		}
		j.record.Tags = slices.Compact(slices.Sorted(slices.Values(slices.Concat(j.record.Tags, entry.Tags))))
		if !j.Force && j.isMetBy(entry) {
			if !slices.Equal(entry.Tags, j.record.Tags) {
				entry.Tags = j.record.Tags
				err = edit.Save(entry)
			}
			return entry, false, err
		}
	}
	j.Progress.Printf("installing %s %s", j.ID, j.record.Version)
	program, err := j.Source.fetch(ctx, j)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return entry, false, err
	}
	j.record.Protocol = string(cmp.Or(j.Protocol, protocolOf(program, j.ID)))
	entry, err = edit.Add(j.record, program)
	return entry, true, err
}

// wanted returns the digest that this machine's download must have, or "".
func (j *job) wanted() string { return j.Digests[j.Source.digestKey()] }

func (j *job) hasOriginOf(entry library.Entry) bool {
	if module, ok := j.Source.(*moduleSource); ok && module.isOrigin(entry.Source) {
		return true
	}
	return entry.Source == j.record.Source || j.wanted() != "" && j.wanted() == entry.Digests[j.Source.digestKey()]
}

// isMetBy reports whether an installed release of the same origin makes fetching needless.
func (j *job) isMetBy(entry library.Entry) bool {
	key := j.Source.digestKey()
	digest := cmp.Or(j.wanted(), j.record.Digests[key], entry.Digests[key])
	return digest == entry.Digests[key] &&
		(j.Protocol == "" || string(j.Protocol) == entry.Protocol) &&
		entry.Verification != v1alpha1.LocalSource &&
		(entry.Verification != v1alpha1.NotVerified || j.SkipVerify) &&
		entry.Check() == nil
}

// checkDigest records a download's digest, and refuses one that is not the wanted one.
func (j *job) checkDigest(what, digest string) error {
	j.record.Digests[j.Source.digestKey()] = digest
	if j.wanted() != "" && j.wanted() != digest {
		return fmt.Errorf("%s has the digest %s, not %s: it is damaged or has been replaced", what, digest, j.wanted())
	}
	return nil
}

// vouch decides how a prebuilt release is verified. signed returns who has signed it.
func (j *job) vouch(source string, signed func() (signer string, err error)) (err error) {
	switch {
	case j.wanted() != "":
		j.record.Verification = v1alpha1.VerifiedByDigest
	case j.SkipVerify:
		j.record.Verification = v1alpha1.NotVerified
	case j.Trust.Covers(source):
		j.record.Verification = v1alpha1.VerifiedBySignature
		j.record.Signer, err = signed()
	default:
		err = fmt.Errorf("nothing vouches for %s: give its --digest, or name its signer in the trust policy (--insecure-skip-verify installs it unchecked)", source)
	}
	return err
}

func (j *job) maxSize() int64 { return cmp.Or(j.MaxSize, DefaultMaxSize) }

var errOffline = errors.New("it needs the network, which --offline forbids")

// protocolOf takes a program built on Crossplane's SDK for a composition function,
// unless it has kpt's too. Of a program not written in Go, only the name tells.
func protocolOf(program, id string) function.Protocol {
	info, err := buildinfo.ReadFile(program)
	if err != nil {
		return library.CatalogProtocol(id)
	}
	uses := func(modules ...string) bool {
		return slices.ContainsFunc(info.Deps, func(dep *debug.Module) bool { return slices.Contains(modules, dep.Path) })
	}
	if uses("github.com/crossplane/function-sdk-go") && !uses("github.com/kptdev/krm-functions-sdk/go/fn", "github.com/fnpipe/fnpipe") {
		return function.ProtocolComposition
	}
	return function.ProtocolKRM
}
