package engine

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/fnpipe/fnpipe/internal/base/xdg"
	"github.com/fnpipe/fnpipe/internal/image/tartree"
)

// programName is that of an added program, in the image's top folder.
const programName = ".fnpipe"

// createPatience bounds the making of a container, in case a daemon hangs.
const createPatience = time.Minute

// CommandWith is [Engine.Command] for an interactive container whose entrypoint is a program that the image lacks.
// That is copied in, since an engine in a virtual machine or on another host may not see this machine's files.
func (e *Engine) CommandWith(ctx context.Context, program []byte, args ...string) (cmd *exec.Cmd, release func(), err error) {
	args = append([]string{"--entrypoint=/" + programName}, args...)
	if e.Name == Nerdctl {
		return e.commandMounting(ctx, program, args)
	}
	name, flags := newContainer()
	// A client that was killed halfway could leave the engine to create the container after its removal.
	steady, cancel := context.WithTimeout(context.WithoutCancel(ctx), createPatience)
	defer cancel()
	if _, err = e.Do(steady, slices.Concat([]string{"create"}, flags, args)...); err == nil {
		err = e.copyIn(steady, name, program)
	}
	if err != nil {
		e.Remove(ctx, name)
		return nil, nil, err
	}
	cmd, releaseClient := e.client(ctx, name, []string{"start", "--attach", "--interactive", name})
	return cmd, func() {
		releaseClient()
		if cmd.Process == nil || ctx.Err() == nil { // it may never have started, and nothing else has removed it
			e.Remove(ctx, name)
		}
	}, nil
}

func (e *Engine) copyIn(ctx context.Context, container string, program []byte) error {
	// podman leaves a copy of what it reads from its input, but on Windows only an archive can say that a file is executable.
	if e.Name == Podman && runtime.GOOS != "windows" {
		file, remove, err := writeProgram("", program)
		if err != nil {
			return err
		}
		defer remove()
		_, err = e.Do(ctx, "cp", file, container+":/")
		return err
	}
	var archive bytes.Buffer
	w := tartree.NewWriter(&archive)
	w.Entry(tar.Header{Name: programName, Typeflag: tar.TypeReg, Mode: 0o755, Size: int64(len(program))}, bytes.NewReader(program))
	err := w.Close()
	if err == nil {
		_, err = e.feed(ctx, &archive, "cp", "-", container+":/")
	}
	return err
}

// writeProgram puts a program in a new temporary folder below parent.
func writeProgram(parent string, program []byte) (file string, remove func(), err error) {
	dir, err := os.MkdirTemp(parent, "fnpipe-program")
	if err != nil {
		return "", nil, err
	}
	file, remove = filepath.Join(dir, programName), func() { _ = os.RemoveAll(dir) }
	if err = errors.Join(os.WriteFile(file, program, 0o600), os.Chmod(file, 0o755)); err != nil {
		remove()
	}
	return file, remove, err
}

// commandMounting is for nerdctl, which cannot give input to a container that it did not "run".
// The file is in the user's cache, since a virtual machine usually shares the home folder.
func (e *Engine) commandMounting(ctx context.Context, program []byte, args []string) (*exec.Cmd, func(), error) {
	cache := xdg.CacheDir()
	_ = os.MkdirAll(cache, 0o700) // writeProgram says why not
	file, remove, err := writeProgram(cache, program)
	if err != nil {
		return nil, nil, err
	}
	cmd, release := e.Command(ctx, append([]string{"--volume=" + file + ":/" + programName + ":ro"}, args...)...)
	return cmd, func() {
		release()
		remove()
	}, nil
}
