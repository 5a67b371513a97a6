package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/selection"
)

// selectionFlags are those of a command that takes several folders, and DIR/... for the packages below one.
type selectionFlags struct{ since string }

func (f *selectionFlags) register(cmd *cobra.Command) {
	// A variable that CI left empty must not pass for the flag being absent.
	cmd.Flags().Func("since", "take only what git says is different from the revision `REF`", func(ref string) error {
		if f.since = ref; ref == "" {
			return errors.New("it needs a branch, a tag or a commit")
		}
		return nil
	})
}

// paths returns what the arguments name, which by default is the working folder. With --since, that may be nothing.
func (f *selectionFlags) paths(ctx context.Context, args []string) ([]string, error) {
	if len(args) == 0 {
		args = []string{"."}
	}
	return selection.Paths(ctx, args, f.since)
}
