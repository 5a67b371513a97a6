package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/base/english"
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
	forApply   bool
	resultsDir string
	// saved are the reports in results.yaml. failureTold says that it has no need to be written again.
	saved       []render.Report
	failureTold bool
}

func (f *outputFlags) register(cmd *cobra.Command) {
	f.previewFlags.register(cmd)
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "write to `stdout|unwrap|DIR` (a ResourceList, plain YAML or a new folder), not in place")
	cmd.Flags().StringVar(&f.resultsDir, "results-dir", "", "write the functions' results to results.yaml in `DIR`")
	cmd.Flags().BoolVar(&f.forApply, "for-apply", false, "print what a cluster should get, which is no Kptfile and no local config, and write nothing")
	exclusiveWith(cmd, "for-apply", "diff", "check")
	exclusiveFlags(cmd, "output", "diff")
	exclusiveFlags(cmd, "output", "check")
	completeFlag(cmd, "output", outputWrapped, outputUnwrapped)
	cobra.CheckErr(cmd.MarkFlagDirname("results-dir"))
}

func (f *outputFlags) inPlace() bool { return f.output == "" && !f.preview() }

func (f *outputFlags) toFolder() bool {
	return f.output != "" && f.output != outputWrapped && f.output != outputUnwrapped
}

// prepare finds what would keep the output from being written before anything runs, and lets --for-apply imply its output.
func (f *outputFlags) prepare() error {
	if f.forApply && f.toFolder() {
		return fmt.Errorf("--for-apply prints, so -o must be %s or %s", outputWrapped, outputUnwrapped)
	} else if f.forApply {
		f.output = cmp.Or(f.output, outputUnwrapped)
	}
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
	if err == nil {
		err = filetx.WriteFile(filepath.Join(f.resultsDir, "results.yaml"), text)
	}
	f.saved, f.failureTold = reports, failure != nil || err != nil
	return err
}

// saveFailure makes results.yaml agree with a command that has failed before or after its steps, as --check does.
// It returns the command's error.
func (f *outputFlags) saveFailure(failure error) error {
	if failure == nil || f.failureTold {
		return failure
	}
	return errors.Join(failure, f.saveResults(f.saved, failure))
}

// emit writes resources anywhere but in place. Their tree is nil if they came from a stream.
func (a *app) emit(ctx context.Context, f *outputFlags, tree *resource.Tree, resources []*resource.Resource) error {
	a.console.Idle()
	if f.forApply {
		resources = resource.ForApply(resources)
	}
	switch f.output {
	case outputWrapped:
		_, err := a.stdout.Write(yamltree.Encode(resource.Wrapped(resources, nil)))
		return err
	case outputUnwrapped:
		return resource.WriteDocuments(a.stdout, resources)
	}
	if tree == nil {
		return resource.WriteNew(ctx, f.output, resources)
	}
	return tree.CopyTo(ctx, f.output, resources)
}

// deliver applies changes to a tree, or previews them.
func (a *app) deliver(ctx context.Context, f previewFlags, tree *resource.Tree, changes []resource.Change) error {
	if f.preview() {
		return a.preview(f, tree, changes)
	}
	a.console.Busy("writing " + english.Count(len(changes), "file"))
	if err := tree.Apply(ctx, changes); err != nil {
		return err
	}
	for _, c := range a.inFolder(changes) {
		if c.Created || c.Deleted {
			a.console.Printf("%sd %s", frontend.Verb(c), console.Plain(c.Name))
		}
	}
	if a.folder == "" || len(changes) > 0 {
		a.console.Printf("%s changed", english.Count(len(changes), "file"))
	}
	return nil
}

// inFolder returns changes with the names to show.
func (a *app) inFolder(changes []resource.Change) []resource.Change {
	if a.folder == "" {
		return changes
	}
	changes = slices.Clone(changes)
	for i := range changes {
		changes[i].Name = path.Join(filepath.ToSlash(a.folder), changes[i].Name)
	}
	return changes
}

func (a *app) preview(f previewFlags, tree *resource.Tree, changes []resource.Change) error {
	a.console.Idle()
	changes = a.inFolder(changes)
	if f.diff {
		diff := sensitive.Diff{ShowSecrets: f.showSecrets, Colour: a.colour}
		if err := frontend.WriteDiff(a.stdout, diff, tree, changes); err != nil {
			return err
		}
	} else {
		for _, c := range changes {
			a.console.Printf("would %s %s", frontend.Verb(c), console.Plain(c.Name))
		}
	}
	if f.check && len(changes) > 0 {
		return staleError(len(changes))
	}
	if a.folder == "" {
		a.console.Printf("%s would change", english.Count(len(changes), "file"))
	}
	return nil
}
