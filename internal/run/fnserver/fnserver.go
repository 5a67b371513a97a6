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
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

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

// errExited marks a call whose process ended before it answered.
var errExited = errors.New("the function exited")

// server is one process of a function.
type server struct {
	log  process.Log
	kill context.CancelFunc

	// Once started is closed, either client or startErr is set.
	started  chan struct{}
	client   *xfnrpc.Client
	startErr error

	// Once exited is closed, end says how the process ended.
	exited chan struct{}
	end    error
}

// start launches a process in the background.
func start(ctx context.Context, launch Launcher) *server {
	life, kill := context.WithCancel(ctx)
	s := &server{kill: kill, started: make(chan struct{}), exited: make(chan struct{})}
	go func() {
		defer kill()
		if err := s.connect(life, launch); err != nil {
			s.startErr = s.withLog(err)
			close(s.started)
			return
		}
		close(s.started)
		<-s.exited
		_ = s.client.Close()
	}()
	return s
}

// connect returns when the process listens, or when there is none any more.
func (s *server) connect(life context.Context, launch Launcher) error {
	launched, err := launch(life, &s.log)
	if err != nil {
		close(s.exited)
		return fmt.Errorf("cannot start the function: %w", err)
	}
	go func() {
		defer close(s.exited)
		s.end = launched.Wait()
	}()
	if s.client, err = xfnrpc.Await(life, launched.Dial, s.exited); err == nil {
		return nil
	}
	s.kill()
	<-s.exited
	if errors.Is(err, xfnrpc.ErrExited) {
		return fmt.Errorf("%w: %w", err, s.end)
	}
	return err
}

func (s *server) hasExited() bool {
	select {
	case <-s.exited:
		return true
	default:
		return false
	}
}

func (s *server) call(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	rsp, err := s.client.RunFunction(ctx, req)
	if err == nil {
		return rsp, nil
	}
	if errors.Is(err, xfnrpc.ErrConnectionLost) {
		select {
		case <-s.exited:
		case <-time.After(exitGrace):
		case <-ctx.Done():
		}
	}
	if s.hasExited() {
		err = fmt.Errorf("%w: %w", errExited, s.end)
	}
	return nil, s.withLog(err)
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
