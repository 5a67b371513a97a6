package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/progress"
	"github.com/fnpipe/fnpipe/project"
)

// ListOptions say which deployed functions to list.
type ListOptions struct {
	Place
	AllNamespaces bool
	// Progress, if set, is warned of each kind of function that the user may not list. If nothing
	// else is found, that is an error instead.
	Progress progress.Reporter
}

// List returns the deployed functions, Knative func's too, in order of namespace and name.
func List(ctx context.Context, options ListOptions) ([]deploy.Status, error) {
	s, err := options.survey(ctx, "", options.AllNamespaces)
	if err != nil {
		return nil, err
	}
	if len(s.found) == 0 && len(s.denied) > 0 {
		return nil, errors.Join(s.denied...)
	}
	for _, denial := range s.denied {
		progress.OrSilent(options.Progress).Warnf("the list may be incomplete: %v", denial)
	}
	slices.SortStableFunc(s.found, func(a, b deploy.Status) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return append([]deploy.Status{}, s.found...), nil
}

// Describe returns a deployed function's status, or [deploy.ErrNotFound].
func Describe(ctx context.Context, place Place, name string) (deploy.Status, error) {
	_, status, err := place.holder(ctx, name)
	return status, err
}

// Logs writes the lines that a deployed function's pods have printed.
func Logs(ctx context.Context, place Place, name string, options deploy.LogOptions, out io.Writer) error {
	deployer, status, err := place.holder(ctx, name)
	if err != nil {
		return err
	}
	return deployer.Logs(ctx, status.Ref(), options, out)
}

// Delete removes a deployed function, and returns the status that it had. Its image stays in the registry.
func Delete(ctx context.Context, place Place, name string) (deploy.Status, error) {
	deployer, status, err := place.holder(ctx, name)
	if err != nil {
		return status, err
	}
	return status, deployer.Delete(ctx, status.Ref())
}

// Locate returns the way to call a deployed function: its URL, through a forwarded port if
// only the cluster can resolve that, or its image in the runner. The caller closes the target.
func Locate(ctx context.Context, place Place, name string) (*project.Target, error) {
	deployer, status, err := place.holder(ctx, name)
	if err != nil {
		return nil, err
	}
	location, err := deployer.Locate(ctx, status.Ref())
	if err != nil {
		return nil, err
	}
	if location.Runner == nil {
		return &project.Target{URL: location.URL, Transport: location.Transport}, nil
	}
	target, err := inRunner(ctx, location, status.Kind)
	if err != nil {
		location.Runner.Close()
		return nil, fmt.Errorf("cannot call %s: %w", name, err)
	}
	target.Release = func() { location.Runner.Close() }
	return &target, nil
}

func inRunner(ctx context.Context, location deploy.Location, kind funcyaml.Kind) (target project.Target, err error) {
	image, err := function.ByImage(location.Image, "", "")
	if err != nil {
		return target, err
	}
	offers, err := location.Runner.Offers(ctx, executor.Request{Function: image, Protocol: function.Protocol(kind)})
	if err != nil {
		return target, err
	}
	if offer := offers[0]; offer.KRM != nil {
		target.KRM, err = offer.KRM(ctx)
	} else {
		target.Composition, err = offer.Composition(ctx)
	}
	return target, err
}
