//go:build unix

package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/hack/bench/workload"
)

// mostGrowth is how much more time or memory ten times the work may take.
const mostGrowth = 12

// shape is a way in which a package can be large. files is given 1 or 10.
type shape struct {
	name  string
	files func(times int) map[string]string
}

func pipeline(name, steps string) string {
	return "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: {name: " + name + "}\npipeline:\n  mutators:\n" + steps
}

func withSteps(resources int, steps string) map[string]string {
	files := workload.Files(resources)
	files["Kptfile"] = pipeline("bench", steps)
	return files
}

var shapes = []shape{
	{"one file of 4,000 resources", func(times int) map[string]string {
		all := strings.Join(slices.Sorted(maps.Values(workload.Files(4000*times))), "---\n")
		return map[string]string{"Kptfile": workload.Kptfile(""), "all.yaml": all}
	}},
	{"one resource of 20,000 keys", func(times int) map[string]string {
		var text strings.Builder
		text.WriteString("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: big}\ndata:\n")
		for i := range 20000 * times {
			fmt.Fprintf(&text, "  key-%d: dev # kpt-set: ${mode}\n", i)
		}
		return map[string]string{"Kptfile": workload.Kptfile(""), "big.yaml": text.String()}
	}},
	{"100 subpackages", func(times int) map[string]string {
		files := map[string]string{"Kptfile": workload.Kptfile("")}
		for i := range 100 * times {
			files[fmt.Sprint("sub-", i, "/Kptfile")] = pipeline(fmt.Sprint("sub-", i), "  - {function: set-labels, configMap: {part: sub}}\n")
			files[fmt.Sprint("sub-", i, "/svc.yaml")] = workload.Service(i)
		}
		return files
	}},
	{"10 steps", func(times int) map[string]string {
		steps := ""
		for i := range 10 * times {
			steps += fmt.Sprintf("  - {function: set-namespace, configMap: {namespace: ns-%d}}\n", i)
		}
		return withSteps(4000, steps)
	}},
	{"selectors, 10,000 resources", func(times int) map[string]string {
		return withSteps(10000*times, "  - {function: set-labels, configMap: {a: b}, selectors: [kind: Service, kind: Deployment], exclude: [name: svc-1]}\n")
	}},
	{"apply-replacements, 10,000 resources", func(times int) map[string]string {
		files := withSteps(10000*times, "  - {function: apply-replacements, configPath: replace.yaml}\n")
		files["replace.yaml"] = `apiVersion: fn.kpt.dev/v1alpha1
kind: ApplyReplacements
metadata: {name: replace}
replacements:
- source: {kind: Kptfile, fieldPath: metadata.name}
  targets:
  - {select: {kind: Deployment}, fieldPaths: [spec.template.spec.serviceAccountName]}
`
		return files
	}},
	{"5,000 setters and their fields", manySetters},
	{"2,000 replacements and resources", manyReplacements},
	{"starlark, 4,000 resources", func(times int) map[string]string {
		return withSteps(4000*times, `  - function: starlark
    configMap:
      source: |
        for r in ctx.resource_list["items"]:
          r["metadata"]["namespace"] = "shop"
`)
	}},
}

// benchScale checks that time and memory grow no faster than the work.
func benchScale(b *bench) error {
	standard := shape{"10,000 resources", func(times int) map[string]string { return workload.Package(10000 * times) }}
	for i, s := range append([]shape{standard}, shapes...) {
		var commands []command
		inputBytes := 0
		for _, times := range []int{1, 10} {
			files := s.files(times)
			dir, err := b.write(fmt.Sprint("scale-", i, "-", times), files)
			if err != nil {
				return err
			}
			inputBytes = len(strings.Join(slices.Collect(maps.Values(files)), ""))
			commands = append(commands, command{args: []string{b.fnpipe, "render", dir, "-o", "unwrap"}})
		}
		m, err := measure(3, commands...)
		if err != nil {
			return err
		}
		b.growth(s.name, m[0], m[1])
		if i == 0 {
			b.hold("memory, to the size of the input", float64(m[1].peak)/float64(inputBytes), 35)
		}
	}
	dir, err := b.writeComposition("scale-compose", 1000, 10000)
	if err != nil {
		return err
	}
	m, err := measure(3, composeCommand(dir, 1000, "functions.yaml", b.fnpipe, "compose"), composeCommand(dir, 10000, "functions.yaml", b.fnpipe, "compose"))
	if err == nil {
		b.growth("1,000 XRs", m[0], m[1])
	}
	return err
}

// growth prints a measurement beside one of ten times the work.
func (b *bench) growth(label string, once, tenfold measurement) {
	b.show(label, once, "")
	b.show("ten times that", tenfold, "")
	b.hold("growth in time", tenfold.over(once), mostGrowth)
	b.hold("growth in memory", tenfold.mebibytes()/once.mebibytes(), mostGrowth)
}
