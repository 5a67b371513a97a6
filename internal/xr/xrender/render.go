package xrender

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object/sensitive"
	"github.com/fnpipe/fnpipe/plan"
)

// Options says how to render, and what to print besides the resources.
type Options struct {
	Results, FullXR, Context, ConnectionSecret bool
	// Diff prints observed against desired resources in place of all else.
	Diff, Colour bool
	// ShowSecrets leaves the values of Secrets in a diff, and in the context.
	ShowSecrets bool
	Validation  Validation
	// Settle repeats passes until nothing changes. ProbeDeletions then also reports
	// what would be deleted if a resource stopped being ready.
	Settle, ProbeDeletions bool
	// Mask, if it is set, edits YAML before it is printed. It must be safe for concurrent use.
	Mask func(yaml string) string
	// Timeout bounds the pipeline of each XR, unless it is zero.
	Timeout        time.Duration
	MaxMessageSize int
	// TraceDir, unless it is empty, gets every call of every step.
	TraceDir string
	// Concurrency is how many XRs run at once. Zero takes the number of cores, or at least 8, and more if they are quick.
	Concurrency int
}

// Report is what came of one given XR.
type Report struct {
	Position, Name string
	// Number counts from 1 to Total, which is how many XRs were given.
	Number, Total int
	// Output is for standard output. After a pipeline's failure it holds at most the results.
	Output   []byte
	Warnings []string
	// Deleted names each observed resource that would be deleted, and says why.
	// Orphaned does so for those that would be left running with no XR to track them.
	Deleted, Orphaned []string
	// Held does so for those that the policy Guarded would keep until their deletion is approved.
	Held []string
	// Doubts say why there may be more of those than are known.
	Doubts []string
	// Refusals fail the XR, but leave its output whole.
	Refusals []Refusal
	// Passes are those that it took to settle.
	Passes []Pass
	// Unchecked lists the kinds that have no schema.
	Unchecked []string
	Err       error

	claims []claim
	// inputWarnings counts the world's warnings, in the first report.
	inputWarnings int
}

const (
	// minConcurrency keeps a function in another process busy on a small machine.
	minConcurrency = 8
	// widening times as many run at once if the first of them take less than quickStart, so that
	// workers get their calls in batches. Slow ones would spend their timeout waiting for a core.
	widening   = 4
	quickStart = time.Second
	// lookAhead is how many reports each worker may have waiting behind a slow one.
	lookAhead = 4
)

type renderer struct {
	*World
	options Options
	// pipelines plans and opens each Composition when it is first needed, so that
	// a folder may hold others that cannot run here.
	pipelines map[*crossplane.Composition]func() (*Pipeline, error)
	reviews   map[any]func() review
	// givenSecrets has the values of the Secrets among the inputs.
	givenSecrets func() *sensitive.Values
	tracing      sync.Mutex
}

// Render renders the XRs in parallel, and calls emit for each in the order given.
// It stops early only if emit fails or ctx ends.
func (w *World) Render(ctx context.Context, planner *plan.Planner, options Options, emit func(Report) error) error {
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r := &renderer{World: w, options: options, pipelines: w.catalog.lazyPipelines(ctx, planner), givenSecrets: sync.OnceValue(w.secretValues)}
	r.reviews = w.lazyReviews(ctx)

	count, most := options.Concurrency, options.Concurrency
	if count <= 0 {
		count = max(runtime.GOMAXPROCS(0), minConcurrency)
		most = widening * count
	}
	count, most = min(count, len(w.roots)), min(most, len(w.roots))
	// XR i reports in slot i%window, and is not started before that slot is free.
	window := most * lookAhead
	slots, next := make([]chan Report, window), make(chan int, window)
	defer close(next)
	for i := range slots {
		if slots[i] = make(chan Report, 1); i < len(w.roots) {
			next <- i
		}
	}
	start := func(count int) {
		for range count {
			workers.Go(func() {
				for i := range next {
					slots[i%window] <- r.render(ctx, w.roots[i])
				}
			})
		}
	}
	began := time.Now()
	start(count)
	owners := controllers{}
	for i := range w.roots {
		report := <-slots[i%window]
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if i == most && time.Since(began) < quickStart {
			start(most - count)
		}
		if i+window < len(w.roots) {
			next <- i + window
		}
		report.Number, report.Total = i+1, len(w.roots)
		owners.add(options.Validation, &w.roots[i], &report)
		if i == 0 {
			report.inputWarnings, report.Doubts = len(w.Warnings), append(report.Doubts, w.doubts...)
		}
		if i == len(w.roots)-1 {
			report.Warnings = slices.Concat(report.Warnings, w.lateWarnings, w.mocks.Unused())
		}
		if err := emit(report); err != nil {
			return err
		}
	}
	return nil
}
