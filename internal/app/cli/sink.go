package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/base/filetx"
	"github.com/fnpipe/fnpipe/resource"
)

func (a *app) sinkCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "sink DIR",
		Short:             "Write the resources on standard input to a new folder",
		Example:           `  fnpipe source deploy | ./my-function | fnpipe sink out`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeDirs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := filetx.CheckAbsent(args[0]); err != nil {
				return err
			}
			stream, err := a.readStdin(cmd.Context())
			if err != nil {
				return err
			}
			resource.Settle(stream.Resources)
			return resource.WriteNew(cmd.Context(), args[0], stream.Resources)
		},
	}
}

func (a *app) readStdin(ctx context.Context) (*resource.Stream, error) {
	return a.readStream(ctx, "stdin", a.stdin)
}

func (a *app) readStream(ctx context.Context, name string, from io.Reader) (*resource.Stream, error) {
	stream, err := interruptible(ctx, func() (*resource.Stream, error) { return resource.ReadStream(name, from) })
	if err == nil {
		a.notes().Warn(stream.Warnings)
	}
	return stream, err
}

// interruptible gives up on Ctrl-C, which a read from a pipe or a terminal would not notice.
func interruptible[T any](ctx context.Context, read func() (T, error)) (none T, _ error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}
