package container

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/engine"
)

// driver is a container engine, and what has been learnt from it.
type driver struct {
	*engine.Engine

	inspected sync.Map // of engine.Image, by ID
	learn     sync.Once
	can       abilities
	broken    error
}

func (e *driver) inspect(ctx context.Context, image string) (engine.Image, error) {
	if known, ok := e.inspected.Load(image); ok {
		return known.(engine.Image), nil
	}
	found, err := e.Inspect(ctx, image)
	if err == nil {
		e.inspected.Store(found.ID, found)
	}
	return found, err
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

// abilities also returns why the engine does not work. Asking takes a tenth of a second or more.
func (e *driver) abilities(ctx context.Context) (abilities, error) {
	e.learn.Do(func() {
		output, err := e.Info(context.WithoutCancel(ctx))
		e.can, e.broken = parseAbilities(output), err
	})
	return e.can, e.broken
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
