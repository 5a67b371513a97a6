//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// benchBuild compares with the go command that fnpipe itself runs, on the main package that
// fnpipe writes. Each is given new source for each run, so that neither finds it in Go's cache.
func benchBuild(b *bench) error {
	dir := filepath.Join(b.scratch, "hello")
	edit := func() error {
		text := fmt.Sprintf("package function\n\nfunc init() { println(%d) }\n", time.Now().UnixNano())
		return os.WriteFile(filepath.Join(dir, "edit.go"), []byte(text), 0o644)
	}
	unchanged := command{args: []string{b.fnpipe, "build", "--path", dir}}
	edited := command{args: unchanged.args, before: edit}
	plain := command{
		args:   []string{"go", "build", "-C", dir, "-buildvcs=false", "-trimpath", "-ldflags=-s -w", "-o", filepath.Join(b.scratch, "function"), "./.func/toolchain/main"},
		env:    []string{"CGO_ENABLED=0", "GOOS=linux"},
		before: edit,
	}
	if _, err := measure(1, command{args: []string{b.fnpipe, "create", "-l", "go", "-t", "http", dir}}, edited, plain); err != nil {
		return err
	}
	m, err := measure(9, plain, edited, unchanged)
	if err != nil {
		return err
	}
	b.show("go build, after an edit", m[0], m[0].cpuRemark())
	b.show("fnpipe build, after an edit", m[1], m[1].cpuRemark())
	b.hold("seconds added", (m[1].wall - m[0].wall).Seconds(), 1)
	b.show("fnpipe build, unchanged", m[2], m[2].cpuRemark())
	b.hold("seconds", m[2].wall.Seconds(), 0.2)
	return nil
}

func (m measurement) cpuRemark() string { return fmt.Sprintf("%d ms of CPU", m.cpu.Milliseconds()) }
