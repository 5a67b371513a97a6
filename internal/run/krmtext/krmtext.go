// Package krmtext calls a KRM function of this process with a ResourceList as text.
package krmtext

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/object/sensitive"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// ErrBadInput marks an input that is not what the function's protocol takes.
var ErrBadInput = errors.New("bad input")

// Forwarder is a KRM function that has [Process] done elsewhere, so the text need not be parsed here.
type Forwarder interface {
	ProcessText(ctx context.Context, input []byte) (output, log []byte, err error)
}

// Process returns a function's output and log, which have meaning even with an error.
// Its results, log and error show no secret.
func Process(ctx context.Context, fn function.KRM, input []byte) (output, log []byte, err error) {
	if forwarder, ok := fn.(Forwarder); ok {
		return forwarder.ProcessText(ctx, input)
	}
	stream, err := resource.ReadStream("the ResourceList", bytes.NewReader(input))
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %w", ErrBadInput, err)
	}
	list := &function.ResourceList{Items: stream.Resources, Config: stream.Config}
	err = new(sensitive.Values).Process(ctx, fn, list, list.Items)
	if err != nil {
		list.Items = nil // they have no meaning now
	}
	wrapped := resource.Wrapped(list.Items, nil)
	if errors.Is(err, function.ErrNoItems) {
		wrapped.Delete("items") // only the caller knows whether the step is a validator
		err = nil
	}
	if len(list.Results) > 0 {
		results, encodeErr := yamltree.FromValue(list.Results)
		if encodeErr != nil {
			return nil, nil, cmp.Or(err, encodeErr)
		}
		wrapped.Add("results", results)
	}
	return yamltree.Encode(wrapped), []byte(list.Stderr), err
}

// Reply returns the ResourceList that a user is shown of a call. One that has failed has
// no items, so that a reader who ignores the failure cannot take it for a package.
func Reply(items []*resource.Resource, results []function.Result, failed bool) ([]byte, error) {
	list := resource.Wrapped(items, nil)
	if failed {
		list.Delete("items")
	}
	if len(results) > 0 {
		encoded, err := yamltree.FromValue(results)
		if err != nil {
			return nil, err
		}
		list.Add("results", encoded)
	}
	return yamltree.Encode(list), nil
}
