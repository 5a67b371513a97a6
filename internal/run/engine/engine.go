// Package engine drives the command line of docker, podman or nerdctl.
package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// The engines' names.
const (
	Docker  = "docker"
	Podman  = "podman"
	Nerdctl = "nerdctl"
)

// answerPatience bounds a command that only asks, in case a daemon hangs.
const answerPatience = 20 * time.Second

// Engine is a container engine's command line.
type Engine struct{ Name, Path string }

// Find returns the wanted engine or, if that is empty, the first one that works.
func Find(ctx context.Context, wanted string) (*Engine, error) {
	names := []string{Docker, Podman, Nerdctl}
	failure := errors.New("none of docker, podman and nerdctl is on PATH")
	if name := strings.ToLower(wanted); slices.Contains(names, name) {
		names, failure = []string{name}, fmt.Errorf("%s is not on PATH", name)
	} else if wanted != "" {
		return nil, fmt.Errorf("$KRM_FN_RUNTIME must be docker, podman or nerdctl, not %q", wanted)
	}
	for _, name := range names {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		e := &Engine{Name: name, Path: path}
		if name != Podman { // which has no daemon to be missing
			_, err = e.Ask(ctx, "version")
		}
		if err == nil {
			return e, nil
		}
		failure = err
	}
	return nil, failure
}

// Require is [Find] for work that cannot do without an engine. Its error says how to get one.
func Require(ctx context.Context, wanted, work string) (*Engine, error) {
	e, err := Find(ctx, wanted)
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("%s needs a container engine: %w\nInstall podman (https://podman.io/docs/installation), or install and start docker (https://docs.docker.com/get-docker)", work, err)
	}
	return e, err
}

// Info returns the engine's account of itself, in JSON. It fails if the engine could not run a Linux image.
func (e *Engine) Info(ctx context.Context) ([]byte, error) {
	output, err := e.Ask(ctx, "info", "--format", "{{json .}}")
	var info struct{ OSType string }
	if json.Unmarshal(output, &info) == nil && info.OSType == "windows" {
		err = fmt.Errorf("%s runs Windows containers; switch it to Linux ones", e.Name)
	}
	return output, err
}

// Ask is [Engine.Do] for a command that should answer at once.
func (e *Engine) Ask(ctx context.Context, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerPatience, fmt.Errorf("%s gave no answer in %s", e.Name, answerPatience))
	defer cancel()
	return e.Do(ctx, args...)
}

// Do runs a command to its end. Its error is the last thing that the engine said.
func (e *Engine) Do(ctx context.Context, args ...string) ([]byte, error) {
	return e.feed(ctx, nil, args...)
}

func (e *Engine) feed(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, e.Path, args...)
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = stdin, &stderr, time.Second
	output, err := cmd.Output()
	if err == nil || ctx.Err() != nil {
		return output, context.Cause(ctx)
	}
	said := strings.TrimSpace(stderr.String())
	return nil, fmt.Errorf("%s: %s", e.Name, cmp.Or(said[strings.LastIndexByte(said, '\n')+1:], err.Error()))
}
