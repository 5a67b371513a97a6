package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/app/install"
	"github.com/fnpipe/fnpipe/internal/base/english"
	"github.com/fnpipe/fnpipe/internal/base/paths"
)

type installFlags struct {
	planner subjectFlags
	frontend.Installation
}

func (a *app) installCommand() *cobra.Command {
	var f installFlags
	cmd := &cobra.Command{
		Use:   "install [SOURCE... | DIR... | DIR/... | XR COMPOSITION [FUNCTIONS]]",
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
  fnpipe install deploy/...
  fnpipe install`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.install(cmd.Context(), &f, args) },
	}
	f.planner.register(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.Prebuilt, "prebuilt", false, "take a binary from a release's URL or out of an image")
	flags.StringVar(&f.Name, "name", "", "install it under this `ID`")
	flags.StringVar(&f.Version, "version", "", "the `version` of a folder, or of a prebuilt that does not say")
	flags.StringVar(&f.Digest, "digest", "", "the `digest` that the download, image or module must have")
	flags.StringVar(&f.Protocol, "protocol", "", "whether it is a `krm|composition` function (default: told from the program)")
	flags.BoolVar(&f.Force, "force", false, "fetch it even if it is installed, and replace that")
	flags.BoolVar(&f.SkipVerify, "insecure-skip-verify", false, "install it even if nothing vouches for it")
	completeFlag(cmd, "protocol", string(function.ProtocolKRM), string(function.ProtocolComposition))
	return cmd
}

func (a *app) install(ctx context.Context, f *installFlags, args []string) error {
	forSteps := !f.Prebuilt && (f.planner.namesPackages(args) || namesSteps(args))
	switch {
	case f.Prebuilt && len(args) == 0:
		return errors.New("--prebuilt needs a URL or an image")
	case !forSteps && (f.planner.batch.selection.since != "" || len(f.planner.batch.reports.files) > 0):
		return errors.New("--since and --report are for packages, not for a source")
	case (forSteps || len(args) > 1) && f.Name+f.Version+f.Digest+f.Protocol != "":
		return errors.New("--name, --version, --digest and --protocol need exactly one source")
	}
	installer, err := f.planner.Installer(a.console, f.Installation)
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
		if requests[i], err = f.Request(arg, f.planner.Prefix()); err != nil {
			return err
		}
	}
	for _, req := range requests {
		if _, err := frontend.Install(ctx, a.console, installer, req); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) installForSteps(ctx context.Context, installer *install.Installer, f *subjectFlags, args []string) error {
	return a.eachSubject(ctx, f, batch{command: "install"}, args, func(p *packageRun, s frontend.Subject) error {
		count, err := p.shared.Provide(ctx, p.live, installer, s)
		if err == nil {
			p.console.Printf("%s ready", english.Count(count, "function"))
		}
		return err
	})
}

// namesSteps reports whether the arguments are a package or a Composition, and so no sources.
func namesSteps(args []string) bool {
	switch len(args) {
	case 0:
		return true
	case 1:
		return isPackageOnly(args[0])
	default:
		return len(args) <= 3 && (args[0] == "-" || paths.IsFile(args[0]) && filepath.Ext(args[0]) != "" ||
			isManifestFolder(args[0]) && (paths.IsFile(args[1]) || isManifestFolder(args[1])))
	}
}

// isManifestFolder reports whether a path is a folder, and not that of a Go package or a function's project.
func isManifestFolder(path string) bool {
	entries, err := os.ReadDir(path)
	return err == nil && !install.IsProject(path) && !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return filepath.Ext(e.Name()) == ".go" })
}
