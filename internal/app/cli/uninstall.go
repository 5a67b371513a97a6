package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
)

func (a *app) uninstallCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "uninstall ID[@TAG]...",
		Short: "Remove functions from the library",
		Long:  "Remove the releases of a function that a version or a constraint selects, or all of them.",
		Example: `  fnpipe uninstall apply-setters@v0.2.2
  fnpipe uninstall 'apply-setters@<0.3' my-function`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeInstalled,
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, arg := range args {
				if err := a.uninstall(cmd.Context(), arg); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

func (a *app) uninstall(ctx context.Context, arg string) error {
	id, tag, hasTag := strings.Cut(arg, "@")
	if hasTag && tag == "" {
		return fmt.Errorf("%s has no version after the \"@\"", arg)
	}
	ref, err := function.ByID(id, tag)
	if err != nil {
		return err
	}
	edit, err := frontend.Library().Edit(ctx, id, func() { a.console.Printf("waiting for another fnpipe to finish with %s", id) })
	if err != nil {
		return err
	}
	defer edit.Close()
	entries, err := edit.Releases()
	if err != nil {
		return err
	}
	var others []string
	for _, entry := range entries {
		if !ref.Tag.Admits(entry.Version) && !slices.Contains(entry.Tags, tag) {
			others = append(others, entry.Version)
		} else if err := edit.Remove(entry); err != nil {
			return err
		} else {
			a.console.Printf("removed %s %s", id, entry.Version)
		}
	}
	switch {
	case len(entries) == 0:
		return fmt.Errorf(`%s is not installed; "fnpipe functions" lists what is`, id)
	case len(others) == len(entries):
		return fmt.Errorf("%s is not installed; the library has %s", arg, strings.Join(others, ", "))
	default:
		return nil
	}
}

func completeInstalled(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	entries, _ := frontend.Library().All()
	for _, entry := range entries {
		names = append(names, entry.ID, entry.ID+"@"+entry.Version)
	}
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}
