// Package xfn is what the composition builtins share: decoding an input once,
// building a response, and working with protobuf Structs.
//
// A Struct is never changed once it is built, so requests, responses and cached
// inputs share them freely.
package xfn

import (
	"context"
	"fmt"
	"sync/atomic"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/function"
)

// Program is a compiled input. It serves many calls at once, and its error
// becomes a fatal result.
type Program func(context.Context, *Call) error

// New returns a function that decodes each distinct input into a T, compiles it
// once, and runs the program for every request that carries it.
func New[T any](schema Schema, compile func(*T) (Program, error)) function.Composition {
	return &compiling{compile: func(input *structpb.Struct) compiled {
		var in T
		ignored, err := schema.Decode("", structpb.NewStructValue(input), &in)
		if err != nil {
			return compiled{err: err}
		}
		var c compiled
		for _, field := range ignored {
			c.warnings = append(c.warnings, fmt.Sprintf("release %s ignores the input field %s", schema.Release, field))
		}
		c.program, c.err = compile(&in)
		return c
	}}
}

type compiled struct {
	program  Program
	warnings []string
	err      error
}

type compiling struct {
	compile func(*structpb.Struct) compiled
	// A pipeline passes one pointer for all its composites; a server gets a
	// fresh copy each time, and is served by content.
	last      atomic.Pointer[lastInput]
	byContent Cache[compiled]
}

type lastInput struct {
	input *structpb.Struct
	compiled
}

func (f *compiling) RunFunction(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	call := newCall(req)
	c := f.lookUp(req.GetInput())
	for _, warning := range c.warnings {
		call.Warnf("%s", warning)
	}
	if c.err != nil {
		call.fail(fmt.Errorf("invalid input: %w", c.err))
	} else if err := c.program(ctx, call); err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		call.fail(err)
	}
	return call.Response, nil
}

func (f *compiling) lookUp(input *structpb.Struct) compiled {
	if last := f.last.Load(); last != nil && last.input == input {
		return last.compiled
	}
	content, err := proto.MarshalOptions{Deterministic: true}.Marshal(input)
	if err != nil {
		return compiled{err: err}
	}
	c := f.byContent.Get(string(content), func() compiled { return f.compile(input) })
	f.last.Store(&lastInput{input, c})
	return c
}
