package render_test

import (
	"io"
	"testing"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/executor/builtin"
	"github.com/fnpipe/fnpipe/hack/bench/workload"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/render"
	"github.com/fnpipe/fnpipe/resource"
)

// BenchmarkRender is for profiling. "make bench" measures the targets.
func BenchmarkRender(b *testing.B) {
	dir := b.TempDir()
	if err := workload.Write(dir, workload.Package(10000)); err != nil {
		b.Fatal(err)
	}
	planner := plan.Planner{Executors: []executor.Executor{&builtin.Executor{}}}
	b.ReportAllocs()
	for b.Loop() {
		pkg, err := render.Load(b.Context(), dir, render.Options{})
		if err != nil {
			b.Fatal(err)
		}
		choices, err := planner.Plan(b.Context(), pkg.Steps())
		if err != nil {
			b.Fatal(err)
		}
		outcome := pkg.Run(b.Context(), choices, nil)
		if outcome.Err != nil {
			b.Fatal(outcome.Err)
		}
		if err := resource.WriteDocuments(io.Discard, outcome.Resources); err != nil {
			b.Fatal(err)
		}
	}
}
