package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/base/filetx"
	"github.com/fnpipe/fnpipe/internal/object/format"
	"github.com/fnpipe/fnpipe/internal/object/sensitive"
	"github.com/fnpipe/fnpipe/render"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// The values of --output that are not folders.
const (
	outputWrapped   = "stdout"
	outputUnwrapped = "unwrap"
)

// previewFlags turn a command that edits files into one that only tells.
type previewFlags struct{ diff, check, showSecrets bool }

func (f *previewFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.diff, "diff", false, "print what would change, and write nothing")
	cmd.Flags().BoolVar(&f.check, "check", false, "exit 1 if anything would change, and write nothing")
	cmd.Flags().BoolVar(&f.showSecrets, "show-secrets", false, "show the values of Secrets in the diff")
}

func (f *previewFlags) preview() bool { return f.diff || f.check }

// outputFlags say where render and eval put resources and results.
type outputFlags struct {
	previewFlags
	output     string
	resultsDir string
}

func (f *outputFlags) register(cmd *cobra.Command) {
	f.previewFlags.register(cmd)
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "write to `stdout|unwrap|DIR` (a ResourceList, plain YAML or a new folder), not in place")
	cmd.Flags().StringVar(&f.resultsDir, "results-dir", "", "write the functions' results to results.yaml in `DIR`")
	exclusiveFlags(cmd, "output", "diff")
	exclusiveFlags(cmd, "output", "check")
	completeFlag(cmd, "output", outputWrapped, outputUnwrapped)
	cobra.CheckErr(cmd.MarkFlagDirname("results-dir"))
}

func (f *outputFlags) inPlace() bool { return f.output == "" && !f.preview() }

func (f *outputFlags) toFolder() bool {
	return f.output != "" && f.output != outputWrapped && f.output != outputUnwrapped
}

// prepare finds what would keep the output from being written before anything runs.
func (f *outputFlags) prepare() error {
	if f.toFolder() {
		if err := filetx.CheckAbsent(f.output); err != nil {
			return err
		}
	}
	if f.resultsDir != "" {
		if err := os.MkdirAll(f.resultsDir, 0o777); err != nil {
			return fmt.Errorf("--results-dir: %w", err)
		}
	}
	return nil
}

func (f *outputFlags) saveResults(reports []render.Report, failure error) error {
	if f.resultsDir == "" {
		return nil
	}
	text, err := format.Encode(render.ResultList(reports, failure != nil))
	if err != nil {
		return err
	}
	return filetx.WriteFile(filepath.Join(f.resultsDir, "results.yaml"), text)
}

// emit writes resources anywhere but in place. Their tree is nil if they came from a stream.
func (a *app) emit(ctx context.Context, output string, tree *resource.Tree, resources []*resource.Resource) error {
	a.console.Idle()
	switch output {
	case outputWrapped:
		_, err := a.stdout.Write(yamltree.Encode(resource.Wrapped(resources, nil)))
		return err
	case outputUnwrapped:
		return resource.WriteDocuments(a.stdout, resources)
	}
	if tree == nil {
		return resource.WriteNew(ctx, output, resources)
	}
	return tree.CopyTo(ctx, output, resources)
}

// deliver applies changes to a tree, or previews them.
func (a *app) deliver(ctx context.Context, f previewFlags, tree *resource.Tree, changes []resource.Change) error {
	if f.preview() {
		return a.preview(f, tree, changes)
	}
	a.console.Busy("writing " + plural(len(changes), "file"))
	if err := tree.Apply(ctx, changes); err != nil {
		return err
	}
	for _, c := range changes {
		if c.Created || c.Deleted {
			a.console.Printf("%sd %s", frontend.Verb(c), console.Plain(c.Name))
		}
	}
	a.console.Printf("%s changed", plural(len(changes), "file"))
	return nil
}

func (a *app) preview(f previewFlags, tree *resource.Tree, changes []resource.Change) error {
	a.console.Idle()
	if f.diff {
		diff := sensitive.Diff{ShowSecrets: f.showSecrets, Colour: console.WantsColour(a.stdout)}
		if err := frontend.WriteDiff(a.stdout, diff, tree, changes); err != nil {
			return err
		}
	} else {
		for _, c := range changes {
			a.console.Printf("would %s %s", frontend.Verb(c), console.Plain(c.Name))
		}
	}
	if f.check && len(changes) > 0 {
		return fmt.Errorf("%s would change", plural(len(changes), "file"))
	}
	a.console.Printf("%s would change", plural(len(changes), "file"))
	return nil
}
