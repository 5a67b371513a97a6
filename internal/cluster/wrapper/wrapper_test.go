//go:build unix

package wrapper

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/fnpipe/fnpipe/internal/base/keypair"
	"github.com/fnpipe/fnpipe/internal/run/process"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newKey(t *testing.T) tls.Certificate {
	certificate, key, err := keypair.New("test")
	check(t, err)
	pair, err := tls.X509KeyPair(certificate, key)
	check(t, err)
	return pair
}

type fixture struct {
	runner               tls.Certificate
	address, fingerprint string
	stop                 func()
	ended                chan error
}

func serve(t *testing.T, mode string, command ...string) *fixture {
	f, dir := &fixture{runner: newKey(t), ended: make(chan error, 1)}, t.TempDir()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	f.fingerprint, err = Install("wrapper.go", dir)
	check(t, err)
	ctx, stop := context.WithCancel(t.Context())
	f.address, f.stop = listener.Addr().String(), stop
	server := Server{Dir: dir, Mode: mode, Runner: keypair.Fingerprint(f.runner.Leaf), Command: command, Log: io.Discard}
	go func() { f.ended <- server.Run(ctx, func() (net.Listener, error) { return listener, nil }) }()
	return f
}

func (f *fixture) callWith(ctx context.Context, config *tls.Config, input string) (Outcome, error) {
	transport := &http.Transport{ForceAttemptHTTP2: true, DialTLSContext: func(context.Context, string, string) (net.Conn, error) {
		return tls.Dial("tcp", f.address, config)
	}}
	defer transport.CloseIdleConnections()
	return CallKRM(ctx, transport, []byte(input))
}

func (f *fixture) call(ctx context.Context, input string) (Outcome, error) {
	return f.callWith(ctx, keypair.Pinned(f.runner, f.fingerprint), input)
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func TestEachCallGetsItsOwnOutputLogAndExitCode(t *testing.T) {
	f := serve(t, ModeKRM, "sh", "-c", `read n; echo "out $n"; echo "log $n" >&2; exit $n`)
	var callers sync.WaitGroup
	for n := range 16 {
		callers.Go(func() {
			got, err := f.call(t.Context(), fmt.Sprintln(n))
			if err != nil || got.ExitCode != n || string(got.Output) != fmt.Sprintln("out", n) || string(got.Log) != fmt.Sprintln("log", n) {
				t.Errorf("call %d got %+v, %v", n, got, err)
			}
		})
	}
	callers.Wait()
}

func TestCallsInTurnNeverOverlap(t *testing.T) {
	f := serve(t, ModeKRMInTurn, "sh", "-c", `mkdir "$0" && sleep 0.02 && rmdir "$0"`, filepath.Join(t.TempDir(), "busy"))
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if got, err := f.call(t.Context(), ""); err != nil || got.ExitCode != 0 {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
	callers.Wait()
}

func TestEachEndAcceptsOnlyTheOthersKey(t *testing.T) {
	f := serve(t, ModeKRM, "cat")
	anonymous := keypair.Pinned(f.runner, f.fingerprint)
	anonymous.Certificates = nil
	for name, config := range map[string]*tls.Config{
		"a caller with no key":      anonymous,
		"a caller with another key": keypair.Pinned(newKey(t), f.fingerprint),
		"another pod at this IP":    keypair.Pinned(f.runner, keypair.Fingerprint(newKey(t).Leaf)),
	} {
		if got, err := f.callWith(t.Context(), config, "x"); err == nil {
			t.Errorf("%s got %+v", name, got)
		}
	}
	if got, err := f.call(t.Context(), "x"); err != nil || string(got.Output) != "x" {
		t.Errorf("the runner got %+v, %v", got, err)
	}
}

func TestFaults(t *testing.T) {
	for want, command := range map[string][]string{
		"printed over 64 MiB":       {"cat", "/dev/zero"},
		"cannot start the function": {"/no/such/program"},
	} {
		if got, err := serve(t, ModeKRM, command...).call(t.Context(), ""); err != nil || !strings.Contains(got.Fault, want) || len(got.Output) > 0 {
			t.Errorf("%q got %q, %v; want %q", command, got.Fault, err, want)
		}
	}
	got, err := serve(t, ModeKRM, "sh", "-c", "head -c 5000000 /dev/zero >&2; printf end >&2; kill -9 $$").call(t.Context(), "")
	if err != nil || len(got.Log) != process.MaxLog || !strings.HasSuffix(string(got.Log), "end") || got.ExitCode != process.ExitKilled {
		t.Errorf("got %d bytes of log, the exit code %d and %v", len(got.Log), got.ExitCode, err)
	}
}

func TestACallerWhoLeavesKillsTheFunction(t *testing.T) {
	file := filepath.Join(t.TempDir(), "pid")
	f := serve(t, ModeKRM, "sh", "-c", `echo $$ >"$0"; exec sleep 600`, file)
	ctx, leave := context.WithCancel(t.Context())
	go func() { _, _ = f.call(ctx, "") }()
	var pid int
	await(t, "the function", func() bool {
		text, _ := os.ReadFile(file)
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	})
	process, err := os.FindProcess(pid)
	check(t, err)
	leave()
	await(t, "its end", func() bool { return process.Signal(syscall.Signal(0)) != nil })
}

func TestStoppingLetsACallFinish(t *testing.T) {
	file := filepath.Join(t.TempDir(), "started")
	f := serve(t, ModeKRM, "sh", "-c", `touch "$0"; while [ -e "$0" ]; do sleep 0.01; done; cat`, file)
	answer := make(chan string)
	go func() {
		got, err := f.call(t.Context(), "whole")
		answer <- fmt.Sprint(string(got.Output), err)
	}()
	await(t, "the function", func() bool { _, err := os.Stat(file); return err == nil })
	f.stop()
	await(t, "the port to close", func() bool {
		conn, err := net.Dial("tcp", f.address)
		return err != nil || conn.Close() != nil
	})
	check(t, os.Remove(file))
	if got, err := <-answer, <-f.ended; got != "whole<nil>" || err != nil {
		t.Errorf("the caller got %q, and the server %v", got, err)
	}
}

func TestACompositionFunctionThatExitsEndsTheWrapper(t *testing.T) {
	if err := <-serve(t, ModeComposition, "sh", "-c", "exit 3").ended; !errors.Is(err, ExitError(3)) {
		t.Errorf("got %v", err)
	}
}
