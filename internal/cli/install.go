package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/console"
	"github.com/fnpipe/fnpipe/internal/library/install"
)

type installFlags struct {
	planner                         subjectFlags
	name, version, digest, protocol string
	prebuilt, force, skipVerify     bool
}

func (a *app) installCommand() *cobra.Command {
	var f installFlags
	cmd := &cobra.Command{
		Use:   "install [SOURCE... | DIR | XR COMPOSITION [FUNCTIONS]]",
		Short: "Add functions to the library, or fetch what a package needs",
		Long: `Add functions to the library, where steps find them by their ID.

A SOURCE is built with Go. It is an ID in the catalog, a module's path or a folder
that starts with ".". The first two may end in @ and a version, a constraint, a
branch or "latest". With --prebuilt, it is a release's URL or an image.

A folder with a func.yaml is a krm or composition function in Go or Python, as
"fnpipe create" writes it, and is installed under the function's name.

With no SOURCE, it fetches what a package's lock or plan needs.

A module must pass Go's checksum database. A prebuilt needs a digest, or a signature
that the trust policy accepts.`,
		Example: `  fnpipe install apply-setters@v0.2.2
  fnpipe install example.com/team/fns/cmd/audit@main
  fnpipe install ./my-function --name audit
  fnpipe install --prebuilt https://example.com/v1.2.0/audit_1.2.0_{os}_{arch}.tar.gz
  fnpipe install --prebuilt registry.example.com/audit:v1.2.0 --digest sha256:...
  fnpipe install`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.install(cmd.Context(), &f, args) },
	}
	f.planner.register(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.prebuilt, "prebuilt", false, "take a binary from a release's URL or out of an image")
	flags.StringVar(&f.name, "name", "", "install it under this `ID`")
	flags.StringVar(&f.version, "version", "", "the `version` of a folder, or of a prebuilt that does not say")
	flags.StringVar(&f.digest, "digest", "", "the `digest` that the download, image or module must have")
	flags.StringVar(&f.protocol, "protocol", "", "whether it is a `krm|composition` function (default: told from the program)")
	flags.BoolVar(&f.force, "force", false, "fetch it even if it is installed, and replace that")
	flags.BoolVar(&f.skipVerify, "insecure-skip-verify", false, "install it even if nothing vouches for it")
	completeFlag(cmd, "protocol", string(function.ProtocolKRM), string(function.ProtocolComposition))
	return cmd
}

func (a *app) install(ctx context.Context, f *installFlags, args []string) error {
	forSteps := !f.prebuilt && namesSteps(args)
	switch protocol := function.Protocol(f.protocol); {
	case f.prebuilt && len(args) == 0:
		return errors.New("--prebuilt needs a URL or an image")
	case (forSteps || len(args) > 1) && f.name+f.version+f.digest+f.protocol != "":
		return errors.New("--name, --version, --digest and --protocol need exactly one source")
	case protocol != "" && protocol != function.ProtocolKRM && protocol != function.ProtocolComposition:
		return fmt.Errorf("--protocol must be %s or %s, not %q", function.ProtocolKRM, function.ProtocolComposition, protocol)
	}
	installer, err := a.newInstaller(f)
	if err != nil {
		return err
	}
	if forSteps {
		return a.installForSteps(ctx, installer, &f.planner, args)
	}
	if err := f.planner.refuseComposeFlags(); err != nil {
		return err
	}
	requests := make([]install.Request, len(args))
	for i, arg := range args {
		if requests[i], err = f.request(arg); err != nil {
			return err
		}
	}
	for _, req := range requests {
		if err := a.installOne(ctx, installer, req); err != nil {
			return err
		}
	}
	return nil
}

// namesSteps reports whether the arguments are a package or a Composition, and so no sources.
func namesSteps(args []string) bool {
	isFile := func(elements ...string) bool {
		info, err := os.Stat(filepath.Join(elements...))
		return err == nil && !info.IsDir()
	}
	switch len(args) {
	case 0:
		return true
	case 1:
		return isFile(args[0], kpt.FileName) && !isFile(args[0], "go.mod") && !install.IsProject(args[0])
	default:
		return len(args) <= 3 && (args[0] == "-" || isFile(args[0]) && filepath.Ext(args[0]) != "" ||
			isManifestFolder(args[0]) && (isFile(args[1]) || isManifestFolder(args[1])))
	}
}

// isManifestFolder reports whether a path is a folder, and not that of a Go package or a function's project.
func isManifestFolder(path string) bool {
	entries, err := os.ReadDir(path)
	return err == nil && !install.IsProject(path) && !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return filepath.Ext(e.Name()) == ".go" })
}

func (a *app) newInstaller(f *installFlags) (*install.Installer, error) {
	policy, err := f.planner.trust.load(f.planner.offline)
	if err != nil {
		return nil, err
	}
	client, err := f.planner.images.registry.client()
	if err != nil {
		return nil, err
	}
	return &install.Installer{
		Library: userLibrary(), Trust: policy, Registry: client, Progress: a.console,
		Force: f.force, SkipVerify: f.skipVerify, Offline: f.planner.offline,
	}, nil
}

func (f *installFlags) request(arg string) (req install.Request, err error) {
	req = install.Request{ID: f.name, Version: f.version, Protocol: function.Protocol(f.protocol)}
	if f.prebuilt {
		req.Source, err = install.ParsePrebuilt(arg, f.planner.prefix())
	} else {
		req.Source, err = install.ParseSource(arg)
	}
	if err == nil && f.digest != "" {
		if req.Digests, err = install.ParseDigest(req.Source, f.digest); err != nil {
			err = fmt.Errorf("--digest: %w", err)
		}
	}
	return req, err
}

func (a *app) installOne(ctx context.Context, installer *install.Installer, req install.Request) error {
	entry, fetched, err := installer.Install(ctx, req)
	a.console.Idle()
	switch {
	case err != nil:
		return err
	case !fetched:
		a.console.Printf("%s %s is already installed", entry.ID, entry.Version)
	case entry.Verification == v1alpha1.NotVerified:
		a.console.Printf("installed %s %s from %s %s", entry.ID, entry.Version, console.Plain(entry.Source), a.console.Paint(console.Yellow, "(NOT VERIFIED)"))
	default:
		a.console.Printf("%s", console.Plain(fmt.Sprintf("installed %s %s from %s (%s)", entry.ID, entry.Version, entry.Source, verificationOf(entry))))
	}
	return nil
}
