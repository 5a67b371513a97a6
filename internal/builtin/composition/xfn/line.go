package xfn

import (
	"context"
	"errors"
	"fmt"

	"github.com/fnpipe/fnpipe/function"
)

// AtLine marks an error as being about a line of the string at a path of the input.
// The fatal result then starts with that line's place in the user's own file.
func AtLine(err error, line int, path ...string) error { return &lineError{err, line, path} }

type lineError struct {
	err  error
	line int
	path []string
}

func (e *lineError) Error() string { return e.err.Error() }
func (e *lineError) Unwrap() error { return e.err }

func withPosition(ctx context.Context, err error) error {
	if at, ok := errors.AsType[*lineError](err); ok {
		return fmt.Errorf("%s: %w", function.OriginOf(ctx).Position(at.line, at.path...), err)
	}
	return err
}
