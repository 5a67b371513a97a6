//go:build unix

package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/fnpipe/fnpipe/hack/bench/workload"
)

// writeComposition writes the Composition's files, and a file of XRs for each count.
func (b *bench) writeComposition(name string, counts ...int) (dir string, err error) {
	files, err := workload.Composition()
	if err != nil {
		return "", err
	}
	for _, count := range counts {
		files[fmt.Sprint(count, ".yaml")] = workload.Composites(count)
	}
	return b.write(name, files)
}

func benchCompose(b *bench) error {
	dir, err := b.writeComposition("compose", 1, 1000)
	if err != nil {
		return err
	}
	var ours []measurement
	for _, size := range []struct {
		composites, resources, rounds int
		ratio, mebibytes              float64
	}{{1, 20, 101, 8, 0}, {1000, 10000, 7, 0.8, 150}} {
		baseline, err := b.yardstick(size.resources)
		if err != nil {
			return err
		}
		m, err := measure(size.rounds, baseline, composeCommand(dir, size.composites, "functions.yaml", b.fnpipe, "compose"))
		if err != nil {
			return err
		}
		b.show(fmt.Sprintf("%d resources: yamlbaseline", size.resources), m[0], "")
		b.show(fmt.Sprintf("fnpipe compose, XRs: %d", size.composites), m[1], "")
		b.hold("time, to the baseline's", m[1].over(m[0]), size.ratio)
		if size.mebibytes > 0 {
			b.hold("peak memory in MiB", m[1].mebibytes(), size.mebibytes)
		}
		ours = append(ours, m[1])
	}
	if err := b.benchUnusedCRDs(dir); err != nil {
		return err
	}
	if peer := os.Getenv("CROSSPLANE"); peer != "" {
		return b.composePeer(peer, dir, ours[0], ours[1])
	}
	return nil
}

func composeCommand(dir string, composites int, functions string, program ...string) command {
	in := func(name string) string { return filepath.Join(dir, name) }
	return command{args: append(program, in(fmt.Sprint(composites, ".yaml")), in("composition.yaml"), in(functions),
		"--xrd", in("xrd.yaml"), "--required-resources", in("required.yaml"), "--function-credentials", in("credentials.yaml"))}
}

// composePeer times "crossplane render" with its functions already running, as
// "fnpipe serve". It needs Docker unless CROSSPLANE_CORE names Crossplane's own binary.
func (b *bench) composePeer(peer, dir string, one, thousand measurement) error {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	var functions string
	for _, name := range []string{"environment-configs", "extra-resources", "go-templating", "patch-and-transform", "auto-ready"} {
		server := exec.CommandContext(ctx, b.fnpipe, "serve", name, "--insecure", "--address=127.0.0.1:0")
		address, err := startServer(server)
		if err != nil {
			return err
		}
		defer func() { stop(); _ = server.Wait() }()
		functions += fmt.Sprintf(`---
apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-%s
  annotations:
    render.crossplane.io/runtime: Development
    render.crossplane.io/runtime-development-target: %q
`, name, address)
	}
	if err := workload.Write(dir, map[string]string{"served.yaml": functions}); err != nil {
		return err
	}
	render := composeCommand(dir, 1, "served.yaml", peer, "render")
	if core := os.Getenv("CROSSPLANE_CORE"); core != "" {
		render.args = append(render.args, "--crossplane-binary", core)
	}
	m, err := measure(11, render)
	if err == nil {
		b.show("crossplane render, XRs: 1", m[0], fmt.Sprintf("%.0f times fnpipe, and %.0f times per XR of 1000", m[0].over(one), 1000*m[0].over(thousand)))
	}
	return err
}

// startServer returns the address that ends the server's first line.
func startServer(server *exec.Cmd) (string, error) {
	log, err := server.StderrPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return "", err
	}
	line, _ := bufio.NewReader(log).ReadString('\n')
	_, address, ok := strings.Cut(strings.TrimSpace(line), " at ")
	if !ok {
		return "", fmt.Errorf("%q did not start: %s", server.Args, line)
	}
	return address, nil
}
