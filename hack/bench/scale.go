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
	{"10,000 keys under a merge key", func(times int) map[string]string {
		var merged, own strings.Builder
		for i := range 5000 * times {
			fmt.Fprintf(&merged, "    merged-%d: a\n", i)
			fmt.Fprintf(&own, "  own-%d: dev # kpt-set: ${mode}\n", i)
		}
		text := "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: big\n  labels: &shared\n" + merged.String() + "data:\n  <<: *shared\n" + own.String()
		return map[string]string{"Kptfile": workload.Kptfile(""), "big.yaml": text}
	}},
}

func withScript(times int) map[string]string {
	return withSteps(4000*times, `  - function: starlark
    configMap:
      source: |
        for r in ctx.resource_list["items"]:
          r["metadata"]["namespace"] = "shop"
`)
}

// denseShapes have, at their larger size, nearly as many values as the limit allows. The first two are then 20 MB.
var denseShapes = []shape{
	{"a list of a million values", denseList("metadata:\n  name: dense", "0", 990_000)},
	{"the same, beside edits in flow style", denseList("metadata: {name: dense}", "0", 990_000)},
	{"a list of 190,000 aliases", denseList("metadata:\n  name: &a x", "*a", 190_000)},
}

func denseList(metadata, item string, count int) func(times int) map[string]string {
	return func(times int) map[string]string {
		text := "apiVersion: example.org/v1\nkind: Table\n" + metadata + "\ncells: [" + strings.Repeat(item+",", count*times) + "0]\n"
		return map[string]string{"Kptfile": workload.Kptfile(""), "dense.yaml": text}
	}
}

// benchScale checks that time and memory grow no faster than the work.
func benchScale(b *bench) error {
	standard, inputBytes, err := b.scale(shape{"10,000 resources", func(times int) map[string]string { return workload.Package(10000 * times) }})
	if err != nil {
		return err
	}
	b.hold("memory, to the size of the input", float64(standard.peak)/inputBytes, 35)
	for _, s := range shapes {
		if _, _, err := b.scale(s); err != nil {
			return err
		}
	}
	if err := b.scaleToTargets(); err != nil {
		return err
	}
	return b.scaleCompose()
}

// scaleToTargets takes the shapes whose larger run has a target of its own.
func (b *bench) scaleToTargets() error {
	baseline, err := b.yardstick(10000)
	if err != nil {
		return err
	}
	m, err := measure(3, baseline, command{args: []string{b.fnpipe, "version"}})
	if err != nil {
		return err
	}
	script, _, err := b.scale(shape{"starlark, 4,000 resources", withScript})
	if err != nil {
		return err
	}
	b.hold("time, to the baseline's on 10,000", script.over(m[0]), 2)
	b.hold("peak memory in MiB", script.mebibytes(), 291)
	for _, s := range denseShapes {
		dense, inputBytes, err := b.scale(s)
		if err != nil {
			return err
		}
		b.hold("memory above the base, to the input's size", float64(dense.peak-m[1].peak)/inputBytes, 40)
	}
	return nil
}

// scale prints the growth of a shape, and returns the larger run and the size of its input.
func (b *bench) scale(s shape) (tenfold measurement, inputBytes float64, err error) {
	var commands []command
	for _, times := range []int{1, 10} {
		files := s.files(times)
		dir, err := b.write(fmt.Sprint("scale ", s.name, " ", times), files)
		if err != nil {
			return tenfold, 0, err
		}
		inputBytes = float64(len(strings.Join(slices.Collect(maps.Values(files)), "")))
		commands = append(commands, command{args: []string{b.fnpipe, "render", dir, "-o", "unwrap"}})
	}
	m, err := measure(3, commands...)
	if err != nil {
		return tenfold, 0, err
	}
	b.growth(s.name, m[0], m[1])
	return m[1], inputBytes, nil
}

// growth prints a measurement beside one of ten times the work.
func (b *bench) growth(label string, once, tenfold measurement) {
	b.show(label, once, "")
	b.show("ten times that", tenfold, "")
	b.hold("growth in time", tenfold.over(once), mostGrowth)
	b.hold("growth in memory", tenfold.mebibytes()/once.mebibytes(), mostGrowth)
}
