package frontend

import (
	"context"
	"fmt"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/internal/app/install"
)

// Installation says how to install a source.
type Installation struct {
	Name, Version, Digest, Protocol string
	Prebuilt, Force, SkipVerify     bool
}

// Installer returns an installer for the user's library.
func (o *Options) Installer(out Console, how Installation) (*install.Installer, error) {
	policy, err := o.trustPolicy()
	if err != nil {
		return nil, err
	}
	client, err := o.Registry.Client()
	if err != nil {
		return nil, err
	}
	return &install.Installer{
		Library: Library(), Trust: policy, Registry: client, Progress: out,
		Force: how.Force, SkipVerify: how.SkipVerify, Offline: o.Offline,
	}, nil
}

// Request reads a source. The prefix is for an image without a "/".
func (how Installation) Request(arg, prefix string) (req install.Request, err error) {
	req = install.Request{ID: how.Name, Version: how.Version, Protocol: function.Protocol(how.Protocol)}
	if req.Protocol != "" && req.Protocol != function.ProtocolKRM && req.Protocol != function.ProtocolComposition {
		return req, fmt.Errorf("--protocol must be %s or %s, not %q", function.ProtocolKRM, function.ProtocolComposition, req.Protocol)
	}
	if how.Prebuilt {
		req.Source, err = install.ParsePrebuilt(arg, prefix)
	} else {
		req.Source, err = install.ParseSource(arg)
	}
	if err == nil && how.Digest != "" {
		if req.Digests, err = install.ParseDigest(req.Source, how.Digest); err != nil {
			err = fmt.Errorf("--digest: %w", err)
		}
	}
	return req, err
}

// Install installs a release, and says what came of it.
func Install(ctx context.Context, out Console, installer *install.Installer, req install.Request) (ListedFunction, error) {
	entry, fetched, err := installer.Install(ctx, req)
	out.Idle()
	switch {
	case err != nil:
		return ListedFunction{}, err
	case !fetched:
		out.Printf("%s %s is already installed", entry.ID, entry.Version)
	case entry.Verification == v1alpha1.NotVerified:
		out.Printf("installed %s %s from %s %s", entry.ID, entry.Version, console.Plain(entry.Source), out.Paint(console.Yellow, "(NOT VERIFIED)"))
	default:
		out.Printf("%s", console.Plain(fmt.Sprintf("installed %s %s from %s (%s)", entry.ID, entry.Version, entry.Source, verificationOf(entry))))
	}
	if lacking := entry.Lacking(); lacking != "" {
		out.Printf("it lacks %s, so a step that can have the image runs that instead", console.Plain(lacking))
	}
	return installedFunction(entry), nil
}
