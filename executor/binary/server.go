package binary

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/process"
	"github.com/fnpipe/fnpipe/internal/xfnrpc"
)

const (
	// exitGrace is how long a broken connection may precede its process's exit.
	exitGrace = time.Second
	// logLines is how much of a server's log an error quotes.
	logLines = 40
)

// servers keeps composition functions running. Its zero value is ready for use.
type servers struct {
	mu      sync.Mutex
	running map[string]*server
}

// open returns a program's function, and launches it if it is not running.
func (s *servers) open(ctx context.Context, p program) (function.Composition, error) {
	p.limits.Timeout = 0 // which is each call's own
	key := fmt.Sprintf("%#v", p)
	s.mu.Lock()
	defer s.mu.Unlock()
	if running, ok := s.running[key]; ok {
		return running, nil
	}
	started, err := startServer(ctx, p)
	if err != nil {
		return nil, err
	}
	if s.running == nil {
		s.running = map[string]*server{}
	}
	s.running[key] = started
	return started, nil
}

// close stops every process and waits for it.
func (s *servers) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var errs []error
	for _, running := range s.running {
		errs = append(errs, running.client.Close())
		running.stop()
	}
	s.running = nil
	return errors.Join(errs...)
}

// server is one composition function's process.
type server struct {
	client *xfnrpc.Client
	log    process.Log
	kill   context.CancelFunc
	// end says how the process ended, once exited is closed.
	exited chan struct{}
	end    error
}

func startServer(ctx context.Context, p program) (*server, error) {
	address, err := freeLoopbackAddress(ctx)
	if err != nil {
		return nil, err
	}
	life, kill := context.WithCancel(context.WithoutCancel(ctx))
	s := &server{kill: kill, exited: make(chan struct{})}
	go func() {
		defer close(s.exited)
		s.end = s.run(life, p, address.Address)
	}()
	if s.client, err = xfnrpc.Await(ctx, address.Dial, s.exited); err != nil {
		s.stop()
		if errors.Is(err, xfnrpc.ErrExited) {
			err = fmt.Errorf("%w: %w", err, s.end)
		}
		return nil, s.withLog(err)
	}
	return s, nil
}

func (s *server) run(life context.Context, p program, address string) error {
	listen, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	r := p.prepare(life, "--insecure", "--address="+address)
	defer r.release()
	r.cmd.Stdout, r.cmd.Stderr = &s.log, &s.log
	if err := r.start(listen.Port()); err != nil {
		return err
	}
	err = r.cmd.Wait()
	_ = r.cmd.Cancel() // whatever it left running
	if r.cmd.ProcessState == nil {
		return err
	}
	return r.explain(&function.ExitError{Code: process.ExitCode(r.cmd.ProcessState)}, s.log.String())
}

func (s *server) stop() {
	s.kill()
	<-s.exited
}

func (s *server) RunFunction(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	rsp, err := s.client.RunFunction(ctx, req)
	if errors.Is(err, xfnrpc.ErrConnectionLost) {
		select {
		case <-s.exited:
			err = fmt.Errorf("the function exited: %w", s.end)
		case <-time.After(exitGrace):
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

// freeLoopbackAddress asks the kernel for a port, since Crossplane's SDKs can
// neither inherit a listener nor say which port they took.
func freeLoopbackAddress(ctx context.Context) (xfnrpc.Address, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return xfnrpc.Address{}, fmt.Errorf("cannot find a loopback port for the function: %w", err)
	}
	return xfnrpc.Address{Network: "tcp", Address: listener.Addr().String()}, listener.Close()
}
