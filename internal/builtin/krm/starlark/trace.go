package starlark

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/fnpipe/fnpipe/function"
)

// mostFrames is how much of a call stack is shown. A recursion can be thousands deep.
const mostFrames = 10

// placesOf returns what says where a position of a script is: in the user's file, if that is known.
func placesOf(origin *function.Origin, source string, field []string) func(syntax.Position) string {
	switch {
	case origin != nil && origin.Script != "":
		return func(at syntax.Position) string { return fmt.Sprintf("%s:%d", origin.Script, at.Line) }
	case origin != nil && origin.Input.Get(field...).Text() == source: // unless an earlier step has edited it
		return func(at syntax.Position) string { return origin.Position(int(at.Line), field...) }
	}
	return syntax.Position.String
}

// withTrace puts the place before a script's error, and the calls that led there after it.
func withTrace(err error, place func(syntax.Position) string) error {
	if failure, ok := errors.AsType[*starlark.EvalError](err); ok {
		// The frames of Starlark's own functions have no line.
		frames := slices.DeleteFunc(slices.Clone(failure.CallStack), func(f starlark.CallFrame) bool { return f.Pos.Line == 0 })
		if slices.Reverse(frames); len(frames) == 0 {
			return err
		}
		var stack strings.Builder
		for i, caller := range frames[1:] {
			if i == mostFrames {
				fmt.Fprintf(&stack, "\n  and %d more calls", len(frames)-1-i)
				break
			}
			fmt.Fprintf(&stack, "\n  in %s, called at %s", frames[i].Name, place(caller.Pos))
		}
		return fmt.Errorf("%s: %w%s", place(frames[0].Pos), err, stack.String())
	}
	if fault, ok := errors.AsType[syntax.Error](err); ok {
		return fmt.Errorf("%s: %s", place(fault.Pos), fault.Msg)
	}
	if faults, ok := errors.AsType[resolve.ErrorList](err); ok {
		return fmt.Errorf("%s: %s", place(faults[0].Pos), faults[0].Msg)
	}
	return err
}
