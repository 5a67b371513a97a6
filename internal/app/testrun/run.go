// Package testrun finds and runs the tests of Compositions and kpt packages:
// fnpipe's own, xprin's suites, and Upbound's CompositionTests.
package testrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/google/cel-go/cel"
	"golang.org/x/sync/errgroup"

	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/base/once"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
)

// Options say which tests run, and what they may do.
type Options struct {
	// Run, unless it is nil, selects tests by name.
	Run *regexp.Regexp
	// Update writes golden files. AllowHooks lets xprin's hooks run.
	Update, AllowHooks bool
	// Parallel is how many tests run at once. Zero takes the number of cores.
	Parallel int
	// Timeout bounds each run of a Composition's pipeline, and each hook.
	Timeout time.Duration

	Planning   *frontend.Options
	NewPlanner frontend.NewPlanner
	Console    frontend.Console
	// Admit, unless it is nil, may refuse a test file, or a path in one, before it is read or written.
	Admit func(path string) error
	// XprinConfig, unless it is empty, is the file that may name xprin's repositories.
	XprinConfig string
}

// File is what came of a file's tests.
type File struct {
	Path string
	// Foreign marks a file that has a test's name, and is for another tool.
	Foreign bool
	Results []Result
}

// Result is what came of a test. No message holds a secret.
type Result struct {
	Name     string
	Duration time.Duration
	Failures []string
	// Notes are warnings, and whatever else fails nothing.
	Notes []string
	// Updated lists the golden files that were written.
	Updated []string
}

// task is what runs in order: one test, or one of xprin's suites.
type task struct {
	run func(context.Context) []Result
	// alone marks one with hooks, which may write what the others read.
	alone bool
	done  chan []Result
}

type runner struct {
	Options
	rigs      once.Map[string, *xrender.Rig]
	documents once.Map[string, documents]
	programs  once.Map[string, cel.Program]
	// goldens has the text that was first meant for each golden file.
	goldens sync.Map
}

// Run runs the tests at the paths, and calls emit for each file in order. A test that fails
// is no error, but finding none is.
func Run(ctx context.Context, paths []string, options Options, emit func(File) error) (err error) {
	r := &runner{Options: options}
	files, err := r.find(paths)
	if err != nil {
		return err
	}
	var alone, together []*task
	for _, f := range files {
		for _, t := range f.tasks {
			if t.done = make(chan []Result, 1); t.alone {
				alone = append(alone, t)
			} else {
				together = append(together, t)
			}
		}
	}
	if where := strings.Join(paths, ", "); len(alone)+len(together) == 0 && options.Run != nil {
		return fmt.Errorf("no test in %s matches %q", where, options.Run)
	} else if len(alone)+len(together) == 0 {
		return fmt.Errorf(`there is no test in %s: no *_test.yaml, *_xprin.yaml or CompositionTest; "fnpipe test --init XR COMPOSITION" writes one`, where)
	}

	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer func() {
		cancel()
		running.Wait()
		err = errors.Join(err, r.closeRigs())
	}()
	running.Go(func() {
		runTasks(ctx, alone, 1)
		runTasks(ctx, together, cmp.Or(options.Parallel, runtime.GOMAXPROCS(0)))
	})
	for _, f := range files {
		for _, t := range f.tasks {
			f.Results = append(f.Results, <-t.done...)
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if len(f.tasks) > 0 || f.Foreign {
			if err := emit(f.File); err != nil {
				return err
			}
		}
	}
	return nil
}

func runTasks(ctx context.Context, tasks []*task, atOnce int) {
	var running errgroup.Group
	running.SetLimit(atOnce)
	for _, t := range tasks {
		running.Go(func() error {
			if ctx.Err() == nil {
				t.done <- t.run(ctx)
			}
			close(t.done)
			return nil
		})
	}
	_ = running.Wait()
}

func (r *runner) selects(name string) bool { return r.Run == nil || r.Run.MatchString(name) }

func (r *runner) admit(path string) error {
	if r.Admit == nil {
		return nil
	}
	return r.Admit(path)
}
