// Package fnserver keeps composition functions running as child processes.
package fnserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/process"
	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
)

const (
	// DefaultPort is where Crossplane expects a function to listen.
	DefaultPort = 9443
	// exitGrace is how long a broken connection may precede its process's exit.
	exitGrace = 3 * time.Second
	// logLines is how much of each end of a log an error quotes.
	logLines = 40
)

// Process is a function that has been started.
type Process struct {
	Dial xfnrpc.Dialer
	// Wait returns how it ended, once all that it held is freed.
	Wait func() error
}

// Launcher starts a function that writes to log, and is killed when life ends.
type Launcher func(life context.Context, log io.Writer) (Process, error)

// Pool starts each function once. Its zero value is ready for use.
type Pool struct {
	mu      sync.Mutex
	running map[string]*server
}

// Open returns the function that key identifies, and launches it if it is not running.
func (p *Pool) Open(ctx context.Context, key string, launch Launcher) (function.Composition, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if running, ok := p.running[key]; ok {
		return running, nil
	}
	started, err := start(ctx, launch)
	if err != nil {
		return nil, err
	}
	if p.running == nil {
		p.running = map[string]*server{}
	}
	p.running[key] = started
	return started, nil
}

// Close stops every process and waits for it.
func (p *Pool) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var errs []error
	for _, running := range p.running {
		errs = append(errs, running.client.Close())
		running.kill()
	}
	for _, running := range p.running {
		<-running.exited
	}
	p.running = nil
	return errors.Join(errs...)
}

type server struct {
	client *xfnrpc.Client
	log    process.Log
	kill   context.CancelFunc
	// end says how the process ended, once exited is closed.
	exited chan struct{}
	end    error
}

func start(ctx context.Context, launch Launcher) (*server, error) {
	life, kill := context.WithCancel(context.WithoutCancel(ctx))
	s := &server{kill: kill, exited: make(chan struct{})}
	started, err := launch(life, &s.log)
	if err != nil {
		kill()
		return nil, s.withLog(fmt.Errorf("cannot start the function: %w", err))
	}
	go func() {
		defer close(s.exited)
		s.end = started.Wait()
	}()
	if s.client, err = xfnrpc.Await(ctx, started.Dial, s.exited); err != nil {
		kill()
		if <-s.exited; errors.Is(err, xfnrpc.ErrExited) {
			err = fmt.Errorf("%w: %w", err, s.end)
		}
		return nil, s.withLog(err)
	}
	return s, nil
}

func (s *server) RunFunction(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	rsp, err := s.client.RunFunction(ctx, req)
	if errors.Is(err, xfnrpc.ErrConnectionLost) {
		select {
		case <-s.exited:
			err = fmt.Errorf("the function exited: %w", s.end)
		case <-time.After(exitGrace):
		case <-ctx.Done():
		}
	}
	if err != nil {
		return nil, s.withLog(err)
	}
	return rsp, nil
}

// withLog keeps both ends of a long log: Go puts a crash's cause first, and Python last.
func (s *server) withLog(err error) error {
	log := strings.TrimSpace(s.log.String())
	if log == "" {
		return err
	}
	lines := strings.Split(log, "\n")
	if len(lines) > 2*logLines {
		lines = append(append(lines[:logLines], "..."), lines[len(lines)-logLines:]...)
	}
	return fmt.Errorf("%w\n  %s", err, strings.Join(lines, "\n  "))
}

// FreeAddress asks the kernel for a loopback port, since Crossplane's SDKs can
// neither inherit a listener nor say which port they took.
func FreeAddress(ctx context.Context) (netip.AddrPort, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("cannot find a loopback port for the function: %w", err)
	}
	defer listener.Close()
	return netip.ParseAddrPort(listener.Addr().String())
}
