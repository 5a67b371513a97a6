// Package runner serves functions from a cluster, with the CLI's planner and executors.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/executor/binary"
	"github.com/fnpipe/fnpipe/executor/builtin"
	"github.com/fnpipe/fnpipe/executor/builtin/validator"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/functionconfig"
	"github.com/fnpipe/fnpipe/internal/base/fair"
	"github.com/fnpipe/fnpipe/internal/image/module"
	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
	"github.com/fnpipe/fnpipe/plan"
)

// Engine plans and runs steps. It is safe for concurrent use, once it has been configured.
type Engine struct {
	functionsDir, defaultPrefix string
	pods                        executor.Executor
	// modules gets what KCL steps name. It may be nil.
	modules module.Store
	// isolate runs templates and Starlark in workers.
	isolate bool
	// slots bounds the builtins and programs that run at once. One tenant can have half.
	slots *fair.Semaphore

	mu      sync.Mutex
	current *generation
}

// generation is the executors of one snapshot. A call keeps the one that it began with.
type generation struct {
	executors []executor.Executor
	binary    *binary.Executor
	calls     sync.WaitGroup
}

// NewEngine returns an engine that finds relative programs in functionsDir, and
// short image names under defaultPrefix. pods may be nil.
func NewEngine(functionsDir, defaultPrefix string, pods executor.Executor) *Engine {
	return &Engine{functionsDir: functionsDir, defaultPrefix: defaultPrefix, pods: pods, slots: fair.NewSemaphore(2*slotsEach(), slotsEach())}
}

func slotsEach() int64 { return int64(max(16, 4*runtime.GOMAXPROCS(0))) }

// Configure replaces the FunctionConfigs.
func (e *Engine) Configure(configs *functionconfig.Snapshot) {
	objects := slices.Clone(configs.Objects())
	for i, o := range objects {
		if o.Spec.BinaryExecutor != nil {
			located := *o.Spec.BinaryExecutor
			located.Path, _ = e.locate(located.Path) // Check reports one that is outside
			objects[i].Spec.BinaryExecutor = &located
			if located.Path == "" {
				objects[i].Spec.BinaryExecutor = nil
			}
		}
	}
	configs, _ = functionconfig.New(e.defaultPrefix, objects...)
	next := &generation{binary: &binary.Executor{Configs: configs}}
	next.executors = []executor.Executor{&builtin.Executor{Configs: configs, Modules: e.modules, Isolate: e.isolate, Validator: validator.For}, next.binary}
	if e.pods != nil {
		next.executors = append(next.executors, e.pods)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.current != nil {
		go e.current.close()
	}
	e.current = next
}

// Close waits for the calls in progress, and stops the programs that were started.
func (e *Engine) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.current != nil {
		e.current.close()
	}
}

func (g *generation) close() {
	g.calls.Wait()
	if err := g.binary.Close(); err != nil {
		slog.Warn("cannot stop a function's program", "error", err)
	}
}

func (e *Engine) locate(path string) (string, error) {
	switch {
	case filepath.IsAbs(path):
		return path, nil
	case !filepath.IsLocal(path):
		return "", fmt.Errorf("%s leads out of %s", path, e.functionsDir)
	default:
		return filepath.Join(e.functionsDir, path), nil
	}
}

// Check says why an object's goExecutor or binaryExecutor cannot work here, or is nil.
func (e *Engine) Check(o functionconfig.Object) error {
	if spec := o.Spec.GoExecutor; spec != nil {
		exists := func(id string) bool {
			_, err := (&builtin.Executor{Validator: validator.For}).Offers(context.Background(), executor.Request{Function: function.Reference{ID: id}})
			return err == nil
		}
		if id := cmp.Or(spec.ID, o.ID()); !exists(id) && (spec.ID != "" || !exists(o.Name)) {
			return fmt.Errorf("spec.goExecutor: there is no builtin %s", id)
		}
	}
	if spec := o.Spec.BinaryExecutor; spec != nil {
		path, err := e.locate(spec.Path)
		if err == nil {
			_, err = exec.LookPath(path)
		}
		if err != nil {
			return fmt.Errorf("spec.binaryExecutor.path: %w", err)
		}
	}
	return nil
}

// planner returns a planner that may be used until done is called.
func (e *Engine) planner() (planner *plan.Planner, done func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.current.calls.Add(1)
	return &plan.Planner{Executors: e.current.executors}, e.current.calls.Done
}

// choose plans one step. Unless it is nil or empty, pin is the only release that will do.
func choose(ctx context.Context, planner *plan.Planner, sent *runnerapi.Step, pin *runnerapi.Release) (plan.Choice, error) {
	asked, err := sent.Parse()
	req := executor.Request{Function: asked.Function, Protocol: asked.Protocol, Limits: asked.Limits}
	if err != nil {
		return plan.Choice{}, invalid(err)
	}
	step := plan.Step{Function: req.Function, Protocol: req.Protocol, Limits: req.Limits}
	if pin.GetVersion() != "" || len(pin.GetDigests()) > 0 {
		pinned := plan.Choice{Step: step, Offer: &executor.Offer{Release: executor.Release{Version: pin.Version, Digests: pin.Digests}}}
		if planner.Policy.Lock, err = plan.NewLock([]plan.Choice{pinned}, nil); err != nil {
			return plan.Choice{}, invalid(err)
		}
	}
	choices, err := planner.Plan(ctx, []plan.Step{step})
	if _, unplanned := errors.AsType[*plan.UnplannedError](err); err != nil && !unplanned {
		return plan.Choice{}, interrupted(ctx)
	}
	return choices[0], nil
}

// Resolve says how a step would run, and starts nothing.
func (e *Engine) Resolve(ctx context.Context, req *runnerapi.ResolveRequest) (*runnerapi.ResolveResponse, error) {
	planner, done := e.planner()
	defer done()
	planner.Exact = req.Exact
	if req.Newest {
		planner.Policy.Prefer = plan.Newest
	}
	choice, err := choose(ctx, planner, req.Step, req.Pin)
	if err != nil {
		return nil, err
	}
	offer := choice.Offer
	if offer == nil {
		return &runnerapi.ResolveResponse{Reason: refusal(choice)}, nil
	}
	return &runnerapi.ResolveResponse{
		Executor: choice.Executor, Reason: choice.Reason, Release: &runnerapi.Release{Version: offer.Version, Digests: offer.Digests}, Aliases: offer.Aliases,
		Origin: offer.Origin, Protocol: string(offer.Protocol()), EnforcesMemory: offer.EnforcesMemory, EnforcesCpu: offer.EnforcesCPU,
	}, nil
}
