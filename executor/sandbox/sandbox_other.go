//go:build !linux

package sandbox

import (
	"context"
	"errors"
	"io"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/fnserver"
)

var errNotLinux = errors.New("it works only on Linux")

type spare struct{}

func (*spare) discard() {}

func probe() (isolation, error) { return isolation{}, errNotLinux }

func (job) Process(context.Context, *function.ResourceList) error { return errNotLinux }

func (job) serve(context.Context, io.Writer) (fnserver.Process, error) {
	return fnserver.Process{}, errNotLinux
}
