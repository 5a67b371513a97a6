package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

func (a *app) sourceCommand() *cobra.Command {
	var output, configFile string
	cmd := &cobra.Command{
		Use:   "source [DIR...]",
		Short: "Print the resources of a folder as a ResourceList",
		Example: `  fnpipe source deploy | ./my-function | fnpipe sink out
  fnpipe source deploy -o unwrap`,
		ValidArgsFunction: completeDirs,
		RunE: func(cmd *cobra.Command, dirs []string) error {
			if len(dirs) == 0 {
				dirs = []string{"."}
			}
			return a.source(cmd.Context(), dirs, output, configFile)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", outputWrapped, "print `stdout|unwrap` (a ResourceList or plain YAML)")
	cmd.Flags().StringVar(&configFile, "fn-config", "", "make `FILE` the list's functionConfig")
	completeFlag(cmd, "output", outputWrapped, outputUnwrapped)
	return cmd
}

func (a *app) source(ctx context.Context, dirs []string, output, configFile string) (err error) {
	if output != outputWrapped && output != outputUnwrapped {
		return fmt.Errorf("--output must be %s or %s, not %q", outputWrapped, outputUnwrapped, output)
	}
	var config *resource.Resource
	if configFile != "" {
		if config, err = readConfig(configFile); err != nil {
			return err
		}
	}
	var resources []*resource.Resource
	for _, dir := range dirs {
		tree, err := resource.ReadTree(ctx, dir)
		if err != nil {
			return err
		}
		a.notes().Tree(tree)
		a.notes().Places("left out, having comments and no resource", tree.LooseComments())
		resources = append(resources, tree.Resources...)
	}
	if output == outputUnwrapped {
		return resource.WriteDocuments(a.stdout, resources)
	}
	_, err = a.stdout.Write(yamltree.Encode(resource.Wrapped(resources, config)))
	return err
}
