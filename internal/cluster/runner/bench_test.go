package runner

import (
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/hack/bench/workload"
	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
	"github.com/fnpipe/fnpipe/resource"
)

// BenchmarkBuiltin is the runner's own part of a call with 20 resources.
func BenchmarkBuiltin(b *testing.B) {
	text := "{apiVersion: v1, kind: ConfigMap, metadata: {name: config}, data: {team: blue}}\n"
	for i := range 5 {
		text += "---\n" + workload.Service(i)
	}
	stream, err := resource.ReadStream("input", strings.NewReader(text))
	if err != nil {
		b.Fatal(err)
	}
	list := function.ResourceList{Config: stream.Resources[0], Items: stream.Resources[1:]}
	req := &runnerapi.EvaluateFunctionRequest{Image: "set-labels:v0.2.0", ResourceList: list.Marshal()}
	engine := NewEngine(b.TempDir(), function.KRMCatalog, nil)
	engine.Configure(nil)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := engine.Evaluate(b.Context(), req); err != nil {
			b.Fatal(err)
		}
	}
}
