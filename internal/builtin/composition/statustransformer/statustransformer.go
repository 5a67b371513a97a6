// Package statustransformer stands in for function-status-transformer, which sets
// a composite's conditions, and makes events, from the conditions of other resources.
package statustransformer

import (
	"context"
	"fmt"
	"regexp"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/gotemplating"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
)

// Definition describes the builtin.
var Definition = builtin.Definition{
	ID:         "function-status-transformer",
	IgnoresTag: true,
	Releases:   []builtin.Release{"v0.1.0", "v0.2.0", "v0.3.0", "v0.4.0", "v0.4.1", "v0.5.0", "v0.5.1"},
	Composition: func(release builtin.Release) function.Composition {
		// A bad input is not fatal to this function, so compile does the decoding.
		return xfn.New(xfn.Schema{}, func(given **structpb.Struct) (xfn.Program, error) { return compile(*given, release), nil })
	},
}

type input struct {
	xfn.Header
	Hooks []hook `json:"statusConditionHooks"`
}

type hook struct {
	Matchers      []matcher `json:"matchers"`
	SetConditions []setter  `json:"setConditions"`
	CreateEvents  []event   `json:"createEvents"`
}

type matcher struct {
	Name      string `json:"name"`
	Type      string `json:"type"`
	Resources []struct {
		Name string `json:"name"`
	} `json:"resources"`
	Conditions     []wanted `json:"conditions"`
	Composite      bool     `json:"includeCompositeAsResource" since:"v0.4.0"`
	ExtraResources bool     `json:"includeExtraResources" since:"v0.5.0"`
}

// wanted describes a condition. A field that is nil matches anything.
type wanted struct {
	Type    string  `json:"type"`
	Status  *string `json:"status"`
	Reason  *string `json:"reason"`
	Message *string `json:"message"`
}

type setter struct {
	Target    string `json:"target"`
	Force     bool   `json:"force"`
	Condition struct {
		Type    string  `json:"type"`
		Status  string  `json:"status"`
		Reason  string  `json:"reason"`
		Message *string `json:"message"`
	} `json:"condition"`
}

type event struct {
	Target string `json:"target"`
	Event  struct {
		Type    *string `json:"type"`
		Reason  *string `json:"reason"`
		Message string  `json:"message"`
	} `json:"event"`
}

// program compiles each pattern and message on first use, since a bad one fails only a call that reaches it.
type program struct {
	hooks []hook
	// absentIsUnknown gives the status Unknown to any condition of a resource that has no status.
	absentIsUnknown bool
	patterns        xfn.Cache[compiled[*regexp.Regexp]]
	messages        xfn.Cache[compiled[*gotemplating.Plain]]
}

type compiled[T any] struct {
	value T
	err   error
}

func cached[T any](cache *xfn.Cache[compiled[T]], text string, compile func(string) (T, error)) (T, error) {
	c := cache.Get(text, func() compiled[T] {
		value, err := compile(text)
		return compiled[T]{value, err}
	})
	return c.value, c.err
}

func compile(given *structpb.Struct, release builtin.Release) xfn.Program {
	var in input
	if _, err := (xfn.Schema{Release: release, Strict: true}).Decode("", structpb.NewStructValue(given), &in); err != nil {
		return func(_ context.Context, call *xfn.Call) error {
			(&pass{call: call}).fail(reasonInput, fmt.Errorf("invalid input: %w", err))
			return nil
		}
	}
	return (&program{hooks: in.Hooks, absentIsUnknown: !release.AtLeast("v0.4.0")}).run
}
