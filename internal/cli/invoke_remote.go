package cli

import (
	"context"
	"errors"

	"github.com/fnpipe/fnpipe/project"
)

func (a *app) deployedTarget(context.Context, *invokeFlags, *project.Project) (*project.Target, error) {
	return nil, errors.New("give the deployed function's URL as --target")
}
