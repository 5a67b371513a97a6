package kclprogram

import (
	"context"
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/xdg"
	"github.com/fnpipe/fnpipe/internal/run/kclapi"
	"github.com/fnpipe/fnpipe/internal/run/worker"
)

const installHint = `get it with "go install github.com/fnpipe/fnpipe/cmd/fnpipe-kcl@main", or from the archive that fnpipe came in`

// Missing says why KCL cannot run on this machine, or returns nil.
func Missing() error {
	_, err := findEngine()
	return err
}

// engines has the worker.Spec of each program that was found, by $FNPIPE_KCL.
var engines sync.Map

// findEngine never searches the PATH, where another release's could be.
func findEngine() (worker.Spec, error) {
	named := os.Getenv("FNPIPE_KCL")
	if spec, found := engines.Load(named); found {
		return spec.(worker.Spec), nil
	}
	program, err := locate(named)
	if err != nil {
		return worker.Spec{}, err
	}
	libraries, err := sharedLibraries(program)
	if err != nil {
		return worker.Spec{}, err
	}
	spec := worker.Spec{
		Args: []string{program, "worker", xdg.CacheDir()}, Protocol: kclapi.Protocol, Runtime: libraries,
		// Without the first, the engine looks for packages in the current folder.
		Env: []string{"KCL_PKG_PATH=" + filepath.Join(program, "none"), "TZ=UTC"},
	}
	engines.Store(named, spec)
	return spec, nil
}

func locate(named string) (string, error) {
	if named != "" {
		if _, err := os.Stat(named); err != nil {
			return "", fmt.Errorf("$FNPIPE_KCL: %w", err)
		}
		return filepath.Abs(named)
	}
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return "", fmt.Errorf("cannot look for fnpipe-kcl: %w", err)
	}
	program := filepath.Join(filepath.Dir(self), "fnpipe-kcl")
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	if _, err := os.Stat(program); err != nil {
		return "", fmt.Errorf("KCL needs the program fnpipe-kcl in %s; %s", filepath.Dir(self), installHint)
	}
	return program, nil
}

// sharedLibraries returns the parts of the C library that the engine loads on Linux.
// They are named one by one, so that a worker can read nothing else in their folders.
func sharedLibraries(program string) (files []string, err error) {
	if runtime.GOOS != "linux" {
		return nil, nil
	}
	file, err := elf.Open(program)
	if err != nil {
		return nil, fmt.Errorf("%s is not a program: %w", program, err)
	}
	defer file.Close()
	i := slices.IndexFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	if i < 0 {
		return nil, fmt.Errorf("%s is not fnpipe-kcl; %s", program, installHint)
	}
	name, err := io.ReadAll(file.Progs[i].Open())
	if err != nil {
		return nil, err
	}
	loader, err := filepath.EvalSymlinks(strings.TrimRight(string(name), "\x00"))
	if err != nil {
		return nil, fmt.Errorf("fnpipe-kcl needs the GNU C library, which this system lacks: %w", err)
	}
	files = []string{loader}
	multiarch, _ := filepath.Glob("/lib/*-linux-gnu")
	for _, dir := range append(multiarch, filepath.Dir(loader), "/lib64") {
		for _, library := range []string{"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "libgcc_s.so.1"} {
			files = append(files, filepath.Join(dir, library))
		}
	}
	return files, nil
}

// loaded is a program whose files are all on this machine.
type loaded struct {
	kclapi.Program
	worker worker.Spec
	origin *function.Origin
	trees  []tree
	// mayAskForList is unset where passing option("resource_list") would be wasted.
	mayAskForList bool
}

// check refuses a program that would reach outside its own files.
func (l *loaded) check(ctx context.Context) error {
	_, err := l.ask(ctx, kclapi.Request{Program: l.Program, Check: &kclapi.Access{Paths: l.worker.Read, Enforced: worker.HidesFiles()}})
	return err
}

func (l *loaded) ask(ctx context.Context, req kclapi.Request) (rsp kclapi.Response, err error) {
	message, err := json.Marshal(req)
	if err == nil {
		message, err = worker.Shared().Call(ctx, l.worker, message)
	}
	switch crash, crashed := errors.AsType[*worker.CrashError](err); {
	case crashed && hasPrefix(crash.Cause, "SIGSEGV", "SIGBUS"):
		return rsp, fmt.Errorf("the program crashed KCL's engine, as endless recursion does: %w", crash)
	case crashed:
		return rsp, fmt.Errorf("KCL's engine did not survive the program: %w", crash)
	case err != nil:
		return rsp, err
	}
	if err := json.Unmarshal(message, &rsp); err != nil || len(rsp.Problems) == 0 {
		return rsp, err
	}
	lines := make([]string, len(rsp.Problems))
	for i, problem := range rsp.Problems {
		lines[i] = l.describe(problem)
	}
	return rsp, errors.New(strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n  "))
}

func (l *loaded) describe(p kclapi.Problem) string {
	switch {
	case p.File == "":
		return p.Message
	case l.Code != "" && p.File == kclapi.InlineFile:
		return l.origin.Position(p.Line, "spec", "source") + ": " + p.Message
	}
	name := p.File
	if i := slices.IndexFunc(l.trees, func(t tree) bool { return t.holds(p.File) }); i >= 0 {
		name = l.trees[i].name(p.File)
	}
	if p.Line == 0 {
		return name + ": " + p.Message
	}
	return fmt.Sprintf("%s:%d: %s", name, p.Line, p.Message)
}
