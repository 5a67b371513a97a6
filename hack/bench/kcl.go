//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/fnpipe/fnpipe/hack/bench/workload"
	"github.com/fnpipe/fnpipe/internal/run/kclapi"
	"github.com/fnpipe/fnpipe/internal/run/workerio"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

func benchKCL(b *bench) error {
	files, err := workload.KCLComposition()
	if err != nil {
		return err
	}
	for _, count := range []int{1, 1000, 20000} {
		files[fmt.Sprint(count, ".yaml")] = workload.Clusters(count)
	}
	dir, err := b.write("kcl", files)
	if err != nil {
		return err
	}
	compose := func(count int) command {
		in := func(name string) string { return filepath.Join(dir, name) }
		return command{args: []string{b.fnpipe, "compose", in(fmt.Sprint(count, ".yaml")), in("composition.yaml"), in("functions.yaml"), "--xrd", in("xrd.yaml"), "--offline"}}
	}
	for _, size := range []struct {
		composites, resources, rounds int
		ratio                         float64
	}{{1, 20, 51, 16}, {1000, 10000, 7, 1.6}} {
		baseline, err := b.yardstick(size.resources)
		if err != nil {
			return err
		}
		m, err := measure(size.rounds, baseline, compose(size.composites))
		if err != nil {
			return err
		}
		b.show(fmt.Sprintf("%d resources: yamlbaseline", size.resources), m[0], "")
		b.show(fmt.Sprintf("fnpipe compose, XRs: %d", size.composites), m[1], "without its workers")
		b.hold("time, to the baseline's", m[1].over(m[0]), size.ratio)
	}
	if err := b.kclEngine(files["composition.yaml"], compose(1000)); err != nil {
		return err
	}
	return b.kclGrowth(compose(1000), compose(20000))
}

// kclEngine times the least that 1,000 XRs could take: two workers that read their calls from a file.
func (b *bench) kclEngine(composition string, whole command) error {
	root, err := yamltree.ParseValue(composition)
	if err != nil {
		return err
	}
	const composite = `{"metadata": {"name": "shop"}, "spec": {"region": "eu-west-1", "zones": 3, "nodes": 2}}`
	request, err := json.Marshal(kclapi.Request{
		Program: kclapi.Program{Code: root.Get("spec", "pipeline").Item(0).Get("input", "spec", "source").Text()},
		Options: map[string]json.RawMessage{"params": []byte(`{"oxr": ` + composite + `, "dxr": {}, "ocds": {}}`)},
	})
	var batch strings.Builder
	if err = errors.Join(err, workerio.Write(&batch, slices.Repeat([][]byte{request}, 10)...)); err != nil {
		return err
	}
	dir, err := b.write("kcl-engine", map[string]string{"calls": strings.Repeat(batch.String(), 50)})
	if err != nil {
		return err
	}
	const worker = `"$0" worker "$1" <"$1/calls" | grep -ac 'kind: Network' >/dev/null`
	baseline, err := b.yardstick(10000)
	if err != nil {
		return err
	}
	m, err := measure(5, baseline, whole, command{args: []string{"sh", "-c", worker + " & " + worker + " && wait $!", b.fnpipe + "-kcl", dir}})
	if err == nil {
		b.show("the engine alone, on two cores", m[2], fmt.Sprintf("%.2f of the baseline; fnpipe takes %.2f times this", m[2].over(m[0]), m[1].over(m[2])))
	}
	return err
}

func (b *bench) kclGrowth(small, large command) error {
	m, err := measure(3, small, large)
	if err != nil {
		return err
	}
	b.show("fnpipe compose, XRs: 20000", m[1], "without its workers")
	b.hold("time, to that of 1000 XRs", m[1].over(m[0]), 2*mostGrowth)
	if runtime.GOOS != "linux" {
		return nil // only there can the workers be seen
	}
	few, err := watchMemory(small)
	if err != nil {
		return err
	}
	many, err := watchMemory(large)
	if err != nil {
		return err
	}
	fmt.Printf("  the largest worker: %.0f MiB for 1000 XRs, and %.0f MiB for 20000\n", few.worker, many.worker)
	b.hold("peak MiB with workers, for 1000 XRs", few.all, 200)
	b.hold("a worker's peak for 20000, to that for 1000", many.worker/few.worker, 1.5)
	return nil
}

// peaks are in MiB: of a process and its children together, and of any one child.
type peaks struct{ all, worker float64 }

// watchMemory samples a run, since a process's own peak leaves out the children that outlive it.
// A page that several of them share counts for each.
func watchMemory(c command) (p peaks, err error) {
	cmd := exec.Command(c.args[0], c.args[1:]...)
	if err := cmd.Start(); err != nil {
		return p, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for pid, ticks := fmt.Sprint(cmd.Process.Pid), time.Tick(10*time.Millisecond); ; {
		select {
		case err := <-ended:
			if err == nil && p.worker == 0 {
				err = fmt.Errorf("%q: no worker was seen", c.args)
			}
			return p, err
		case <-ticks:
			all := resident(pid)
			for _, child := range workersOf(pid) {
				size := resident(child)
				all, p.worker = all+size, max(p.worker, size)
			}
			p.all = max(p.all, all)
		}
	}
}

// workersOf leaves out a child that is still a copy of its parent.
func workersOf(parent string) (pids []string) {
	all, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range all {
		stat, _ := os.ReadFile(file)
		if fields := strings.Fields(string(stat)); len(fields) > 3 && fields[1] == "(fnpipe-kcl)" && fields[3] == parent {
			pids = append(pids, fields[0])
		}
	}
	return pids
}

// resident returns 0 for a process that has ended.
func resident(pid string) (mebibytes float64) {
	statm, _ := os.ReadFile(filepath.Join("/proc", pid, "statm"))
	var size, pages float64
	_, _ = fmt.Sscan(string(statm), &size, &pages)
	return pages * float64(os.Getpagesize()) / (1 << 20)
}
