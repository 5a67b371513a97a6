//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// mostAdded is what fnpipe may add to the language's own time, in milliseconds.
const mostAdded = 150

// loop is a KRM template's project. Each edit gives it source that no cache has seen, which prints a new mark.
type loop struct {
	dir, file, source string
	mark              string
}

func (l *loop) edit() error {
	l.mark = fmt.Sprint("mark", time.Now().UnixNano())
	return os.WriteFile(filepath.Join(l.dir, l.file), []byte(strings.Replace(l.source, "the owner is", l.mark, 1)), 0o644)
}

// benchLoop times the way from a saved edit to its result. Go's yardstick is go build. Python builds
// nothing, so its yardstick is the interpreter running the function on an empty list.
func benchLoop(b *bench) error {
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		return err
	}
	env := []string{"CGO_ENABLED=0", "XDG_CACHE_HOME=" + filepath.Join(b.scratch, "cache"), "GOCACHE=" + strings.TrimSpace(string(goCache))}
	const runPython = `cd "$0" && echo 'items: []' | "$XDG_CACHE_HOME"/fnpipe/projects/loop-python-*/toolchain/host/venv/bin/python -B -c 'from function.main import cli; cli()'`
	goDir, pythonDir := filepath.Join(b.scratch, "loop-go"), filepath.Join(b.scratch, "loop-python")
	return errors.Join(
		b.timeLoop("go", &loop{dir: goDir, file: "function.go"}, "go build",
			command{args: []string{"go", "build", "-C", goDir, "-buildvcs=false", "-o", filepath.Join(b.scratch, "loop-function"), "."}, env: env}),
		b.timeLoop("python", &loop{dir: pythonDir, file: "function/func.py"}, "python alone",
			command{args: []string{"sh", "-c", runPython, pythonDir}, env: env}))
}

func (b *bench) timeLoop(language string, l *loop, yardstick string, own command) error {
	const rounds = 9
	if _, err := measure(1, command{args: []string{b.fnpipe, "create", "-l", language, "-t", "krm", l.dir}}); err != nil {
		return err
	}
	source, err := os.ReadFile(filepath.Join(l.dir, l.file))
	if err != nil {
		return err
	}
	l.source, own.before = string(source), l.edit
	unchanged := command{args: []string{b.fnpipe, "render", filepath.Join(l.dir, "example"), "--allow-exec", "--diff"}, env: own.env}
	edited := command{args: unchanged.args, env: own.env, before: l.edit}
	if _, err := measure(1, edited, own); err != nil {
		return err
	}
	m, err := measure(rounds, own, edited, unchanged)
	if err != nil {
		return err
	}
	b.show(yardstick+", after an edit", m[0], m[0].cpuRemark())
	b.show("fnpipe render, after an edit", m[1], m[1].cpuRemark())
	b.hold("milliseconds added", float64((m[1].wall - m[0].wall).Milliseconds()), mostAdded)
	b.show("fnpipe render, unchanged", m[2], m[2].cpuRemark())

	alone, watched, err := l.watch(unchanged, own, rounds)
	if err != nil {
		return err
	}
	b.show("render --watch, from the save to the result", measurement{wall: watched}, "")
	b.hold("milliseconds added", float64((watched - alone).Milliseconds()), mostAdded)
	return nil
}

// watch returns the median times of the yardstick, and from a save until render --watch has printed its result.
// They take turns, and the yardstick's source is saved only while the watcher is stopped.
func (l *loop) watch(render, own command, rounds int) (alone, watched time.Duration, _ error) {
	var alones, watcheds []time.Duration
	for range rounds {
		m, err := own.run()
		if err != nil {
			return 0, 0, err
		}
		took, err := l.watchOneSave(render)
		if err != nil {
			return 0, 0, err
		}
		alones, watcheds = append(alones, m.wall), append(watcheds, took)
	}
	slices.Sort(alones)
	slices.Sort(watcheds)
	return alones[rounds/2], watcheds[rounds/2], nil
}

func (l *loop) watchOneSave(render command) (time.Duration, error) {
	cmd := exec.Command(render.args[0], append(slices.Clone(render.args[1:]), "--watch")...)
	cmd.Env = append(os.Environ(), render.env...)
	messages, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return 0, err
	}
	defer func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() }()
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	lines := bufio.NewScanner(messages)
	if err := l.awaitResult(lines); err != nil {
		return 0, err
	}
	// The save falls at any moment between two looks.
	time.Sleep(200*time.Millisecond + rand.N(100*time.Millisecond))
	start := time.Now()
	if err := l.edit(); err != nil {
		return 0, err
	}
	err = l.awaitResult(lines)
	return time.Since(start), err
}

// awaitResult reads the messages of one render, which must have run the latest edit.
func (l *loop) awaitResult(lines *bufio.Scanner) error {
	said := ""
	for lines.Scan() {
		if lines.Text() != "waiting for a change" {
			said += lines.Text() + "\n"
			continue
		}
		if !strings.Contains(said, l.mark) {
			return fmt.Errorf("the render did not run the edit:\n%s", said)
		}
		return nil
	}
	return io.ErrUnexpectedEOF
}
