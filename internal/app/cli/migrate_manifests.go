package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/app/migrate"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/resource"
)

// manifestFlags are those of migrate that concern Crossplane's manifests.
type manifestFlags struct {
	always    bool
	namespace string
}

func (f *manifestFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.always, "manifests", false, "convert Crossplane's manifests even in a kpt package, and not its steps")
	cmd.Flags().StringVarP(&f.namespace, "namespace", "n", "", "put Objects and collections that were cluster-scoped in this `namespace`")
}

// wanted reports whether to convert manifests. In a package they are data, which
// a migration of its steps must not move to another controller.
func (f *manifestFlags) wanted(path string) bool {
	return f.always || f.namespace != "" || !paths.Lexists(filepath.Join(path, kpt.FileName)) && filepath.Base(path) != kpt.FileName
}

func (a *app) migrateManifests(ctx context.Context, f manifestFlags, preview previewFlags, path string) error {
	if !preview.preview() {
		release, err := frontend.Claim(ctx, a.console, path)
		if err != nil {
			return err
		}
		defer release()
	}
	tree, err := resource.ReadTree(ctx, path)
	if err != nil {
		return err
	}
	result, err := migrate.Manifests(tree.Resources, f.namespace)
	if errors.Is(err, migrate.ErrNeedsNamespace) {
		return fmt.Errorf("%w\nchoose a namespace with --namespace", err)
	} else if err != nil {
		return err
	}
	changes, err := tree.ChangesWithin(tree.Resources)
	if err != nil {
		return err
	}
	for _, r := range result.Converted {
		a.console.Printf("%s: converted %s", console.Plain(r.Position()), console.Plain(r.String()))
	}
	for _, note := range result.Notes {
		a.console.Printf("%s: note: %s", console.Plain(note.Position), console.Plain(note.Text))
	}
	if len(result.Converted)+len(result.Notes) == 0 {
		a.console.Printf("%s is not a kpt package, and has no manifest of Crossplane or provider-kubernetes", console.Plain(path))
	}
	return a.deliver(ctx, preview, tree, changes)
}
