package mcp

import (
	"context"
	"fmt"
	"net/netip"
	"path/filepath"
	"sync"

	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/project"
)

// instance is a function that run started.
type instance struct {
	*project.Instance
	log *callLog
	// secrets are those that it was given, whatever func.yaml says by now.
	secrets *secrets
}

// instances are keyed by their projects' folders.
type instances struct{ byDir sync.Map }

// put stops the instance that it replaces.
func (all *instances) put(dir string, i *instance) {
	if old, replaced := all.byDir.Swap(dir, i); replaced {
		old.(*instance).Stop()
	}
}

func (all *instances) get(dir string) *instance {
	found, _ := all.byDir.Load(dir)
	i, _ := found.(*instance)
	return i
}

func (all *instances) stop(dir string) *instance {
	i := all.get(dir)
	if i != nil {
		i.Stop()
		all.byDir.CompareAndDelete(dir, i)
	}
	return i
}

func (all *instances) stopAll() {
	var stopping sync.WaitGroup
	for _, i := range all.byDir.Range {
		stopping.Go(i.(*instance).Stop)
	}
	stopping.Wait()
}

// instanceKey needs no func.yaml, so that a function can be stopped when that is broken or gone.
func (c *call) instanceKey(given string) (string, error) {
	dir, err := c.folder.path(given)
	return paths.RealSoFar(filepath.Join(string(c.folder), dir)), err
}

func notRunning(dir string) error {
	return fmt.Errorf("this server has not started the function in %s", dir)
}

// runInput has no variables, since one such as NODE_OPTIONS is as good as a command.
type runInput struct {
	projectInput
	Port uint16 `json:"port,omitempty" jsonschema:"the port on 127.0.0.1; the default is any that is free"`
}

type runOutput struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

func runFunction(ctx context.Context, c *call, in runInput) (*runOutput, error) {
	p, err := c.openSource(in.Path)
	if err != nil {
		return nil, err
	}
	key, err := c.instanceKey(in.Path)
	if err != nil {
		return nil, err
	}
	c.running.stop(key)
	c.log.Busy("starting " + p.Name)
	started, err := p.Start(ctx, project.RunOptions{Address: fmt.Sprintf("127.0.0.1:%d", in.Port), Offline: c.Planning.Offline, Log: c.log})
	if err != nil {
		return nil, err
	}
	i := &instance{started, c.log, c.secrets}
	go func() {
		if err := i.Wait(); err != nil {
			i.log.Printf("%v", err)
		}
	}()
	c.running.put(key, i)
	return &runOutput{Name: p.Name, URL: started.URL}, nil
}

// localTarget returns the function as its source is now. It starts an outdated one again if it
// is this server's own, and refuses to call another's.
func (c *call) localTarget(ctx context.Context, in projectInput, p *project.Project) (*project.Target, error) {
	options := project.RunOptions{Offline: c.Planning.Offline, Log: c.log}
	target, err := p.Local(ctx, options)
	if err != nil || !target.Outdated {
		return target, err
	}
	target.Close()
	key, err := c.instanceKey(in.Path)
	if err != nil {
		return nil, err
	}
	own := c.running.get(key)
	if own == nil || own.URL != target.URL {
		return nil, fmt.Errorf("%s has changed since another process started it at %s; start the new code with the tool run", p.Name, target.URL)
	}
	address, err := netip.ParseAddrPort(own.Address)
	if err != nil {
		return nil, err
	}
	c.log.Printf("note: %s has changed since it was started, so it is started again", p.Name)
	if _, err := runFunction(ctx, c, runInput{projectInput: in, Port: address.Port()}); err != nil {
		return nil, err
	}
	return p.Local(ctx, options)
}

func stopFunction(_ context.Context, c *call, in projectInput) (*logsOutput, error) {
	key, err := c.instanceKey(in.Path)
	if err != nil {
		return nil, err
	}
	i := c.running.stop(key)
	if i == nil {
		return nil, notRunning(key)
	}
	return newLogsOutput(i.secrets, i.log.String()), nil
}
