package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/fnpipe/fnpipe/function"
)

// KRM prepares the chosen function, with the step's timeout on each call.
func (c Choice) KRM(ctx context.Context) (function.KRM, error) {
	if c.Offer == nil || c.Offer.KRM == nil {
		return nil, cmp.Or(c.Err(), errors.New("the chosen function does not speak the KRM protocol"))
	}
	fn, err := c.Offer.KRM(ctx)
	if err != nil {
		return nil, err
	}
	return function.KRMFunc(func(ctx context.Context, list *function.ResourceList) error {
		return c.guard(ctx, func(ctx context.Context) error { return fn.Process(ctx, list) })
	}), nil
}

// Composition prepares the chosen function, with the step's timeout on each call.
func (c Choice) Composition(ctx context.Context) (function.Composition, error) {
	if c.Offer == nil || c.Offer.Composition == nil {
		return nil, cmp.Or(c.Err(), errors.New("the chosen function does not speak the composition protocol"))
	}
	fn, err := c.Offer.Composition(ctx)
	if err != nil {
		return nil, err
	}
	return function.CompositionFunc(func(ctx context.Context, req *fnv1.RunFunctionRequest) (rsp *fnv1.RunFunctionResponse, err error) {
		err = c.guard(ctx, func(ctx context.Context) (err error) {
			rsp, err = fn.RunFunction(ctx, req)
			return err
		})
		return rsp, err
	}), nil
}

// guard applies the timeout, and keeps a fault in a builtin from ending the process.
func (c Choice) guard(ctx context.Context, call func(context.Context) error) (err error) {
	timeout := cmp.Or(c.Step.Limits.Timeout, function.DefaultTimeout)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("the function crashed: %v", fault)
		}
	}()
	err = call(limited)
	if deadline, _ := limited.Deadline(); !time.Now().Before(deadline) {
		<-limited.Done() // a gRPC server's timer can fire before ours
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case limited.Err() != nil:
		return fmt.Errorf("timed out after %s; raise the step's timeout", timeout)
	default:
		return err
	}
}
