package fnserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
)

// fragile is a function that dies of the tag "crash". Its first process never answers the tag "linger".
type fragile struct {
	launches, alive atomic.Int32
	lingering       chan struct{}
}

type fragileProcess struct {
	fnv1.UnimplementedFunctionRunnerServiceServer
	lingering chan struct{}
	log       io.Writer
	die       func()
}

func (p fragileProcess) RunFunction(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	switch tag := req.GetMeta().GetTag(); {
	case tag == "crash":
		fmt.Fprintln(p.log, "last words")
		p.die()
	case tag == "linger" && p.lingering != nil:
		p.lingering <- struct{}{}
	default:
		return &fnv1.RunFunctionResponse{}, nil
	}
	<-ctx.Done()
	return nil, ctx.Err()
}

func (f *fragile) launch(life context.Context, log io.Writer) (Process, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return Process{}, err
	}
	life, die := context.WithCancel(life)
	server, process := grpc.NewServer(), fragileProcess{log: log, die: die}
	if f.launches.Add(1) == 1 {
		process.lingering = f.lingering
	}
	f.alive.Add(1)
	fnv1.RegisterFunctionRunnerServiceServer(server, process)
	context.AfterFunc(life, server.Stop)
	return Process{Dial: xfnrpc.Address{Network: "tcp", Address: listener.Addr().String()}.Dial, Wait: func() error {
		defer f.alive.Add(-1)
		_ = server.Serve(listener)
		return &function.ExitError{Code: 2}
	}}, nil
}

func open(t *testing.T, pool *Pool, key string, launch Launcher) (call func(tag string) error) {
	t.Cleanup(func() { _ = pool.Close() })
	fn, err := pool.Open(t.Context(), key, launch)
	if err != nil {
		t.Fatal(err)
	}
	return func(tag string) error {
		_, err := fn.RunFunction(t.Context(), &fnv1.RunFunctionRequest{Meta: &fnv1.RequestMeta{Tag: tag}})
		return err
	}
}

func TestACrashFailsOnlyTheCallThatCausedIt(t *testing.T) {
	const bystanders = 4
	f, pool := &fragile{lingering: make(chan struct{})}, &Pool{}
	call := open(t, pool, "fragile", f.launch)
	var inProgress sync.WaitGroup
	for range bystanders {
		inProgress.Go(func() {
			if err := call("linger"); err != nil {
				t.Errorf("a call in progress: %v", err)
			}
		})
		<-f.lingering
	}
	for range 2 {
		if got := fmt.Sprint(call("crash")); !strings.Contains(got, "exit code 2") || !strings.Contains(got, "last words") {
			t.Errorf("the crash gives %s", got)
		}
		if err := call("later"); err != nil {
			t.Errorf("a later call: %v", err)
		}
	}
	inProgress.Wait()

	if err := errors.Join(pool.Close(), call("after Close")); !errors.Is(err, errStopped) || f.alive.Load() != 0 {
		t.Errorf("after Close: %v, with %d processes", err, f.alive.Load())
	}
}

func TestASlowStartHoldsUpOnlyItsOwnCallers(t *testing.T) {
	slow, pool := &fragile{}, &Pool{}
	began, proceed := make(chan struct{}), make(chan struct{})
	launchSlowly := func(life context.Context, log io.Writer) (Process, error) {
		close(began)
		<-proceed
		return slow.launch(life, log)
	}
	impatient, giveUp := context.WithCancel(t.Context())
	gaveUp := make(chan error)
	go func() {
		_, err := pool.Open(impatient, "slow", launchSlowly)
		gaveUp <- err
	}()
	<-began
	if err := open(t, pool, "quick", new(fragile).launch)("meanwhile"); err != nil {
		t.Error(err)
	}
	giveUp()
	if err := <-gaveUp; !errors.Is(err, context.Canceled) {
		t.Errorf("the caller that gave up got %v", err)
	}
	close(proceed)
	if err := open(t, pool, "slow", launchSlowly)("at last"); err != nil || slow.launches.Load() != 1 {
		t.Errorf("got %v after %d launches", err, slow.launches.Load())
	}
}

func TestAFailedStartIsTriedAgain(t *testing.T) {
	f, pool, broken := &fragile{}, &Pool{}, true
	launch := func(life context.Context, log io.Writer) (Process, error) {
		if broken {
			return Process{}, errors.New("not today")
		}
		return f.launch(life, log)
	}
	if _, err := pool.Open(t.Context(), "key", launch); !strings.Contains(fmt.Sprint(err), "not today") {
		t.Errorf("got %v", err)
	}
	broken = false
	if err := open(t, pool, "key", launch)("again"); err != nil {
		t.Error(err)
	}
}
