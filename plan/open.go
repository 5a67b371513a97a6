package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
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
		return c.Guard(ctx, func(ctx context.Context) error { return fn.Process(ctx, list) })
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
		err = c.Guard(ctx, func(ctx context.Context) (err error) {
			rsp, err = fn.RunFunction(ctx, req)
			return err
		})
		return rsp, err
	}), nil
}

// Guard makes a call under the step's timeout, and keeps a panic in it from ending the process.
// The functions that [Choice.KRM] and [Choice.Composition] return are guarded already.
func (c Choice) Guard(ctx context.Context, call func(context.Context) error) (err error) {
	timeout := cmp.Or(c.Step.Limits.Timeout, function.DefaultTimeout)
	limited, cancel := context.WithTimeout(function.WithOrigin(ctx, c.Step.Origin), timeout)
	defer cancel()
	defer func() {
		if fault := recover(); fault != nil {
			cause, _, _ := strings.Cut(fmt.Sprint(fault), "\n") // a stack may follow
			err = fmt.Errorf("the function crashed: %s", cause)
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
