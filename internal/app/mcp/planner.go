package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/image/modulecache"
	"github.com/fnpipe/fnpipe/internal/xr/xdiff"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/project"
)

// planChoices are the options of a plan that a client may set. They can only narrow the user's.
type planChoices struct {
	Prefer    string   `json:"prefer,omitempty" jsonschema:"fastest or newest: how to choose among the ways to run each step"`
	Executors []string `json:"executors,omitempty" jsonschema:"use only these of builtin, binary, sandbox, container and remote"`
	Locked    bool     `json:"locked,omitempty" jsonschema:"fail if fnpipe.lock is missing or stale"`
}

// planner returns one that keeps to the call's effect. The caller closes it.
func (c *call) planner(choices planChoices, s frontend.Subject) (*plan.Planner, error) {
	options := c.Planning
	options.Prefer, options.Locked = cmp.Or(options.Prefer, choices.Prefer), options.Locked || choices.Locked
	for _, name := range choices.Executors {
		if len(c.Planning.Executors) > 0 && !slices.Contains(c.Planning.Executors, name) {
			return nil, fmt.Errorf("the server's --executor leaves out %s", name)
		}
		options.Executors = choices.Executors
	}
	if dir := modulecache.DefaultDir(); !c.granted.allows(runsAnywhere) && dir != "" && c.folder.wouldContain(dir) {
		options.NoModules = fmt.Errorf("fetching it writes to %s, which is inside the folder of a read-only server", dir)
	}
	options.AdmitFolder = c.admitFolder
	planner, err := options.Planner(c.log, s)
	if err == nil && !c.granted.allows(runsAnywhere) {
		for i, e := range planner.Executors {
			planner.Executors[i] = c.readOnly(e)
		}
	}
	return planner, err
}

func (c *call) planners(choices planChoices) frontend.NewPlanner {
	return func(s frontend.Subject) (*plan.Planner, error) { return c.planner(choices, s) }
}

// admitFolder holds a step's folder to the rules of a project that a tool builds, and learns its secrets.
func (c *call) admitFolder(dir string) error {
	if xdiff.InBaseCopy(dir) {
		return nil
	}
	_, err := c.openSource(dir)
	if errors.Is(err, project.ErrNoProject) {
		_, err = c.folder.tree(dir)
	}
	return err
}

// readOnly lets an executor do only what it states to change nothing.
func (c *call) readOnly(e executor.Executor) executor.Executor {
	local, ok := e.(executor.Local)
	if !ok {
		return declining{e, errors.New("a read-only server does not use it; that needs --allow-write")}
	}
	for _, dir := range local.Folders() {
		if c.folder.wouldContain(dir) {
			return declining{e, fmt.Errorf("it writes to %s, which is inside the folder of a read-only server", dir)}
		}
	}
	return containedOnly{e}
}

// declining does not even ask for offers, which may run an engine or call a cluster.
type declining struct {
	executor.Executor
	reason error
}

func (d declining) Offers(context.Context, executor.Request) ([]executor.Offer, error) {
	return nil, d.reason
}

// containedOnly starts only contained functions. It still offers the others, so that
// no other release quietly runs in place of the user's own.
type containedOnly struct{ executor.Executor }

func (c containedOnly) Offers(ctx context.Context, req executor.Request) ([]executor.Offer, error) {
	offers, err := c.Executor.Offers(ctx, req)
	refusal := errors.New(`it is a program of this machine, which a read-only server does not run; that needs --allow-write, or use its image with the executors ["builtin", "sandbox"]`)
	for i := range offers {
		switch offer := &offers[i]; {
		case offer.Contained:
		case offer.KRM != nil:
			offer.KRM = func(context.Context) (function.KRM, error) { return nil, refusal }
		default:
			offer.Composition = func(context.Context) (function.Composition, error) { return nil, refusal }
		}
	}
	return offers, err
}

// Close stops what the executor has started.
func (c containedOnly) Close() error {
	if closer, ok := c.Executor.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
