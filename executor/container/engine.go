package container

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fnpipe/fnpipe/function"
)

const (
	docker  = "docker"
	podman  = "podman"
	nerdctl = "nerdctl"
	// answerPatience bounds a command that only asks, in case a daemon hangs.
	answerPatience = 20 * time.Second
)

// engine is a container engine's command line.
type engine struct {
	name, path string

	inspected sync.Map // of imageConfig, by ID
	learn     sync.Once
	can       abilities
}

func findEngine(ctx context.Context, wanted string) (*engine, error) {
	names := []string{docker, podman, nerdctl}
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
		e := &engine{name: name, path: path}
		if name != podman { // which has no daemon to be missing
			_, err = e.ask(ctx, "version")
		}
		if err == nil {
			return e, nil
		}
		failure = err
	}
	return nil, failure
}

func (e *engine) ask(ctx context.Context, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerPatience, fmt.Errorf("%s gave no answer in %s", e.name, answerPatience))
	defer cancel()
	return e.do(ctx, args...)
}

// do runs a command to its end. Its error is the last thing that the engine said.
func (e *engine) do(ctx context.Context, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, e.path, args...)
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	output, err := cmd.Output()
	if err == nil || ctx.Err() != nil {
		return output, context.Cause(ctx)
	}
	said := strings.TrimSpace(stderr.String())
	return nil, fmt.Errorf("%s: %s", e.name, cmp.Or(said[strings.LastIndexByte(said, '\n')+1:], err.Error()))
}

// imageConfig is the part of "image inspect" on which the engines agree.
type imageConfig struct {
	ID          string
	RepoDigests []string
	Config      struct{ Entrypoint, Cmd, Env []string }
}

var errNoSuchImage = errors.New("the engine does not have the image")

func (e *engine) inspect(ctx context.Context, image string) (imageConfig, error) {
	if known, ok := e.inspected.Load(image); ok {
		return known.(imageConfig), nil
	}
	output, err := e.ask(ctx, "image", "inspect", image)
	if err != nil {
		if said := strings.ToLower(err.Error()); strings.Contains(said, "no such image") || strings.Contains(said, "image not known") {
			err = errNoSuchImage
		}
		return imageConfig{}, err
	}
	var found []imageConfig
	if err := json.Unmarshal(output, &found); err != nil || len(found) == 0 || found[0].ID == "" {
		return imageConfig{}, fmt.Errorf("cannot read what %s says of %s: %.200q", e.name, image, output)
	}
	if e.name == nerdctl {
		found[0].ID = image // its "Id" is the config's digest, by which it cannot run an image
	}
	e.inspected.Store(found[0].ID, found[0])
	return found[0], nil
}

// abilities are an engine's own, and may be those of a virtual machine.
type abilities struct {
	capacity    function.Limits
	memory, cpu bool
}

// enforceable leaves out the limits at which the engine would warn or fail.
func (a abilities) enforceable(stated function.Limits) (limits function.Limits) {
	if a.memory {
		limits.Memory = stated.Memory
	}
	if a.cpu {
		limits.MilliCPU = stated.MilliCPU
	}
	return limits
}

func (e *engine) abilities(ctx context.Context) abilities {
	e.learn.Do(func() {
		output, _ := e.ask(ctx, "info", "--format", "{{json .}}") // if it cannot say, it is not relied on
		e.can = parseAbilities(output)
	})
	return e.can
}

func parseAbilities(output []byte) abilities {
	var info struct {
		MemTotal, NCPU           int64
		MemoryLimit, CPUCfsQuota bool
		Host                     struct { // podman's form
			MemTotal, CPUs    int64
			CgroupControllers []string
		}
	}
	_ = json.Unmarshal(output, &info)
	return abilities{
		capacity: function.Limits{Memory: cmp.Or(info.MemTotal, info.Host.MemTotal), MilliCPU: 1000 * cmp.Or(info.NCPU, info.Host.CPUs)},
		memory:   info.MemoryLimit || slices.Contains(info.Host.CgroupControllers, "memory"),
		cpu:      info.CPUCfsQuota || slices.Contains(info.Host.CgroupControllers, "cpu"),
	}
}
