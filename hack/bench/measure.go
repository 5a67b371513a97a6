//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/fnpipe/fnpipe/hack/bench/workload"
)

// bench is what the suites share.
type bench struct {
	fnpipe, baseline string // programs
	scratch          string
	missed           int
}

// command is something to time.
type command struct {
	args []string
	env  []string // added to the environment
	// before, if set, runs untimed before each run.
	before func() error
}

// measurement is the median times and the highest peak memory of some runs.
type measurement struct {
	wall time.Duration
	cpu  time.Duration // its children's included
	peak int64         // bytes
}

func (m measurement) mebibytes() float64 { return float64(m.peak) / (1 << 20) }

func (m measurement) over(other measurement) float64 { return m.wall.Seconds() / other.wall.Seconds() }

// measure runs the commands in turn, so that a change in the machine's load falls on all of them.
func measure(rounds int, commands ...command) ([]measurement, error) {
	times, cpuTimes := make([][]time.Duration, len(commands)), make([][]time.Duration, len(commands))
	results := make([]measurement, len(commands))
	for range rounds {
		for i, c := range commands {
			m, err := c.run()
			if err != nil {
				return nil, err
			}
			times[i], results[i].peak = append(times[i], m.wall), max(results[i].peak, m.peak)
			cpuTimes[i] = append(cpuTimes[i], m.cpu)
		}
	}
	for i := range results {
		slices.Sort(times[i])
		slices.Sort(cpuTimes[i])
		results[i].wall, results[i].cpu = times[i][rounds/2], cpuTimes[i][rounds/2]
	}
	return results, nil
}

func (c command) run() (measurement, error) {
	if c.before != nil {
		if err := c.before(); err != nil {
			return measurement{}, err
		}
	}
	self, err := os.Executable()
	if err != nil {
		return measurement{}, err
	}
	var stderr bytes.Buffer
	cmd := exec.Command(self, append([]string{stopwatchArgument}, c.args...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), c.env...), &stderr
	reading, err := cmd.Output()
	if err != nil {
		return measurement{}, fmt.Errorf("%q: %w\n%s", c.args, err, stderr.Bytes()[max(stderr.Len()-2000, 0):])
	}
	var m measurement
	_, err = fmt.Sscan(string(reading), &m.wall, &m.cpu, &m.peak)
	return m, err
}

const stopwatchArgument = "--stopwatch"

// stopwatch runs a command and prints its times and peak memory. It is a process
// of its own because a child's peak starts at its parent's, and ours holds the workloads.
func stopwatch(args []string) error {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stderr = os.Stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return err
	}
	wall, peak := time.Since(start), int64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" {
		peak <<= 10
	}
	_, err := fmt.Println(int64(wall), int64(cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()), peak)
	return err
}

// write puts files in a folder of that name in the scratch folder, and returns its path.
func (b *bench) write(name string, files map[string]string) (string, error) {
	dir := filepath.Join(b.scratch, name)
	return dir, workload.Write(dir, files)
}

// yardstick returns the command that runs the baseline on the package of this size.
func (b *bench) yardstick(resources int) (command, error) {
	dir, err := b.write(fmt.Sprint("package-", resources), workload.Package(resources))
	return command{args: []string{b.baseline, dir}}, err
}

// show prints a measurement and, unless it is empty, a remark.
func (b *bench) show(label string, m measurement, remark string) {
	fmt.Printf("  %-46s %10.1f ms %6.0f MiB  %s\n", label, m.wall.Seconds()*1000, m.mebibytes(), remark)
}

// hold prints a figure beside the most that it may be.
func (b *bench) hold(label string, figure, most float64) {
	verdict := "ok"
	if figure > most {
		verdict = "MISSED"
		b.missed++
	}
	fmt.Printf("    %-44s %10.2f    at most %-6g %s\n", label, figure, most, verdict)
}
