package cli

import (
	"context"
	"errors"

	"github.com/fnpipe/fnpipe/plan"
)

// compositionSteps returns the steps for the arguments XR COMPOSITION [FUNCTIONS], and the folder of their lock.
func (a *app) compositionSteps(context.Context, []string) (steps []plan.Step, lockDir string, err error) {
	return nil, "", errors.New("give one package folder")
}
