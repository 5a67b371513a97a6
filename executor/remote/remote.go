// Package remote is the executor of composition functions that are already
// listening, as under Crossplane's Development runtime.
package remote

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
)

// Executor calls the address that a step names. Its zero value is ready for use.
type Executor struct {
	// AllowNetwork lets a step name an address on another machine.
	AllowNetwork bool

	mu      sync.Mutex
	clients []*xfnrpc.Client
}

// Name returns "remote".
func (*Executor) Name() string { return "remote" }

// Offers offers whatever listens at the step's address.
func (e *Executor) Offers(_ context.Context, req executor.Request) ([]executor.Offer, error) {
	target := req.Function.Address
	if target == "" {
		return nil, executor.Unconcerned("the step names no address")
	}
	address, err := xfnrpc.ParseTarget(target)
	if err != nil {
		return nil, err
	}
	if !address.IsLoopback() && !e.AllowNetwork {
		return nil, fmt.Errorf("%s is not a loopback address, so calling it needs --allow-network", target)
	}
	return []executor.Offer{{
		Origin:       target,
		NeedsNetwork: !address.IsLoopback(),
		Remote:       true,
		Composition:  func(ctx context.Context) (function.Composition, error) { return e.connect(ctx, address) },
	}}, nil
}

func (e *Executor) connect(ctx context.Context, address xfnrpc.Address) (function.Composition, error) {
	client, err := xfnrpc.Connect(ctx, address.Dial)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the function: %w; start it there with --insecure", err)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.clients = append(e.clients, client)
	return client, nil
}

// Close ends the connections.
func (e *Executor) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	var errs []error
	for _, client := range e.clients {
		errs = append(errs, client.Close())
	}
	e.clients = nil
	return errors.Join(errs...)
}
