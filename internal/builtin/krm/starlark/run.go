package starlark

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	startime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"

	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
)

// useImage ends the errors for what only upstream's image has.
const useImage = "run the image instead, by naming it with a digest"

// run executes a script over the view, and returns what it printed.
func (in interpreter) run(ctx context.Context, name, source string, view starlark.Value) (string, error) {
	var printed log
	thread := &starlark.Thread{Name: name, Load: in.load, Print: printed.print}
	in.enforce(thread)
	startime.SetNow(thread, func() (time.Time, error) { return time.Now().UTC(), nil })

	// One long call of a Starlark builtin cannot be cancelled, so do not wait for it.
	done := make(chan error, 1)
	go func() { done <- execute(thread, source, view) }()
	select {
	case err := <-done:
		return printed.String(), err
	case <-ctx.Done():
		thread.Cancel("interrupted")
		return "", context.Cause(ctx)
	}
}

func (l limits) enforce(thread *starlark.Thread) {
	thread.SetMaxExecutionSteps(l.steps)
	thread.OnMaxSteps = func(thread *starlark.Thread) {
		thread.Cancel(fmt.Sprintf("the script passed the limit of %d steps; if it is meant to, %s", l.steps, useImage))
	}
}

func execute(thread *starlark.Thread, source string, view starlark.Value) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s: the script crashed the interpreter: %v", thread.Name, cause)
		}
	}()
	if err := limit.Source(source); err != nil {
		return fmt.Errorf("%s: %w", thread.Name, err)
	}
	predeclared := guards()
	predeclared["ctx"] = starlarkstruct.FromStringDict(starlarkstruct.Default, starlark.StringDict{
		"resource_list": view,
		"environment":   starlark.NewDict(0),
		"open_api":      noSchema{},
	})
	options := &syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true, Recursion: true}
	file, err := options.Parse(thread.Name, source, 0)
	if err != nil {
		return err
	}
	plantGuards(file)
	program, err := starlark.FileProgram(file, predeclared.Has)
	if err != nil {
		return err
	}
	_, err = program.Init(thread, predeclared)
	return err
}

// log keeps the start of what a script prints.
type log struct {
	strings.Builder
	full bool
}

func (l *log) print(_ *starlark.Thread, line string) {
	switch {
	case l.full:
	case l.Len()+len(line) > maxLogBytes:
		l.full = true
		l.WriteString("(further output is left out)\n")
	default:
		l.WriteString(line + "\n")
	}
}

// noSchema stands for ctx.open_api, and fails when it is read.
type noSchema struct{}

func (noSchema) String() string        { return "<open_api>" }
func (noSchema) Type() string          { return "open_api" }
func (noSchema) Freeze()               {}
func (noSchema) Truth() starlark.Bool  { return starlark.True }
func (noSchema) Hash() (uint32, error) { return 0, errors.New("unhashable type: open_api") }

func (noSchema) Get(starlark.Value) (starlark.Value, bool, error) {
	return nil, false, krm.Refusal("to read ctx.open_api", errors.New("ctx.open_api is not built in; "+useImage))
}
