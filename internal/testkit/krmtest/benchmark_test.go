package krmtest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/applyreplacements"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/applysetters"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/ensurenamesubstring"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/searchreplace"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/setannotations"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/setimage"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/setlabels"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/setnamespace"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/starlark"
	"github.com/fnpipe/fnpipe/internal/testkit/krmtest"
)

// tenant is two resources. Every tenant uses the same names, which is the worst case for an index.
const tenant = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: t%[1]d}
spec:
  replicas: 1 # kpt-set: ${replicas}
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      serviceAccountName: web
      containers:
      - {name: main, image: "nginx:1.25"}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web, namespace: t%[1]d}
`

// BenchmarkBuiltins shows whether the time for one resource grows with the package.
func BenchmarkBuiltins(b *testing.B) {
	for _, step := range []struct {
		builtin.Definition
		config string
	}{
		{applyreplacements.Definition, krmtest.Config("ApplyReplacements",
			"replacements: [{sourceValue: '2', targets: [{select: {kind: Deployment}, fieldPaths: [spec.replicas]}]}]")},
		{applysetters.Definition, krmtest.ConfigMap("{replicas: '3'}")},
		{ensurenamesubstring.Definition, krmtest.ConfigMap("{prepend: prod-}")},
		{searchreplace.Definition, krmtest.ConfigMap("{by-path: '**.replicas', put-value: '3'}")},
		{setannotations.Definition, krmtest.ConfigMap("{owner: platform}")},
		{setimage.Definition, krmtest.ConfigMap("{name: nginx, newTag: '1.26'}")},
		{setlabels.Definition, krmtest.ConfigMap("{team: payments}")},
		{setnamespace.Definition, krmtest.ConfigMap("{namespace: shop}")},
		{starlark.Definition, krmtest.ConfigMap(`{source: "for r in ctx.resource_list['items']: r['metadata']['name'] = 'x'"}`)},
	} {
		for _, size := range []int{1_000, 10_000} {
			b.Run(fmt.Sprint(step.ID, "/", size), func(b *testing.B) {
				var file strings.Builder
				for i := range size / 2 {
					fmt.Fprintf(&file, tenant, i)
				}
				f := step.KRM(step.Releases[len(step.Releases)-1])
				for b.Loop() {
					b.StopTimer()
					list := krmtest.List(b, step.config, file.String())
					b.StartTimer()
					if err := f.Process(b.Context(), list); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/resource")
			})
		}
	}
}
