//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/fnpipe/fnpipe/hack/bench/workload"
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
	return b.kclGrowth(compose(1000), compose(20000))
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
