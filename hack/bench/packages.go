//go:build unix

package main

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/fnpipe/fnpipe/hack/bench/workload"
	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
)

func benchPackages(b *bench) error { return errors.Join(b.manyPackages(), b.cachedSteps()) }

// manyPackages checks the same number of resources as one package and as many, once all are rendered.
func (b *bench) manyPackages() error {
	const packages, resources = 500, 20
	files := map[string]string{}
	for name, text := range workload.Package(resources) {
		for i := range packages {
			files[fmt.Sprintf("team-%02d/app-%03d/%s", i/25, i, name)] = text
		}
	}
	many, err := b.write("many", files)
	if err != nil {
		return err
	}
	one, err := b.write("one", workload.Package(packages*resources))
	if err != nil {
		return err
	}
	if _, err := (command{args: []string{b.fnpipe, "render", "--offline", one, many + "/..."}}).run(); err != nil {
		return err
	}
	check := func(what string) command {
		return command{args: []string{b.fnpipe, "render", "--offline", "--check", what}}
	}
	m, err := measure(11, check(one), check(many+"/..."))
	if err != nil {
		return err
	}
	b.show("render --check, one package of 10,000", m[0], "")
	b.show("render --check, 500 packages of 20", m[1], "")
	b.hold("time, to one package's", m[1].over(m[0]), 1.3)
	b.hold("CPU time, to one package's", m[1].cpu.Seconds()/m[0].cpu.Seconds(), 1.3)
	return nil
}

// cachedSteps tells the cost of a step from the difference that more steps make. The function does nothing, which is the cache's worst case.
func (b *bench) cachedSteps() error {
	if runtime.GOOS != "linux" {
		fmt.Println("  cached steps are skipped: the sandbox needs Linux")
		return nil
	}
	registry := imagetest.NewRegistry(false)
	defer registry.Close()
	home, _, err := b.publishEcho(registry)
	if err != nil {
		return err
	}
	const further = 20
	var renders []command
	for _, steps := range []int{1, 1 + further} {
		files := workload.Files(20)
		files["Kptfile"] = "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: {name: echo, annotations: {fnpipe.dev/deterministic: echo}}\npipeline:\n  mutators:\n"
		for i := range steps {
			files["Kptfile"] += fmt.Sprintf("  - {image: %q, configMap: {step: step-%d}}\n", registry.Host+"/echo:v1.0.0", i)
		}
		dir, err := b.write(fmt.Sprint("cached", steps), files)
		if err != nil {
			return err
		}
		for _, cache := range []string{"--no-cache=true", "--no-cache=false"} {
			renders = append(renders, command{args: []string{b.fnpipe, "render", dir, "--check", "--executor=sandbox", cache}, env: homeAt(home)})
		}
	}
	if _, err := measure(1, renders...); err != nil { // which pulls the image and fills the cache
		return err
	}
	m, err := measure(11, renders...)
	if err != nil {
		return err
	}
	each := func(short, long measurement) measurement {
		return measurement{wall: (long.wall - short.wall) / further, cpu: (long.cpu - short.cpu) / further, peak: long.peak}
	}
	run, cached := each(m[0], m[2]), each(m[1], m[3])
	b.show("an image step on 20 resources, run", run, "")
	b.show("the same step, cached", cached, "")
	b.hold("time, to running it", cached.over(run), 0.1)
	b.hold("CPU time, to running it", cached.cpu.Seconds()/run.cpu.Seconds(), 0.1)
	return nil
}
