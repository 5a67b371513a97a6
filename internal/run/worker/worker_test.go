package worker

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fnpipe/fnpipe/function"
)

type rig struct {
	*testing.T
	pool *Pool
	spec Spec
}

// call returns the worker's process ID and its answer.
func (r rig) call(request string) (pid, answer string) {
	r.Helper()
	output, err := r.pool.Call(r.Context(), r.spec, []byte(request))
	if err != nil {
		r.Errorf("%s: %v", request, err)
	}
	pid, answer, _ = strings.Cut(string(output), " ")
	return pid, answer
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func TestPool(t *testing.T) {
	program := filepath.Join(t.TempDir(), "echo")
	build := exec.Command("go", "build", "-o", program, "./testdata/echo")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for name, test := range map[string]func(rig){
		"calls share a worker": sharesAWorker, "a crash fails one call": survivesACrash, "endless calls make room": makesRoom,
		"memory": limitsMemory, "confinement": confines, "another release": refusesAnotherProtocol,
		"batches": batchesWaitingCalls, "a bad call in a batch": retriesAFailedBatch,
		"a budget": growsWithinTheBudget, "tenants": keepsAWorkerForAnotherTenant,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pool := NewPool(1)
			t.Cleanup(pool.Close)
			test(rig{t, pool, Spec{Args: []string{program}, Protocol: "echo 1"}})
		})
	}
}

func sharesAWorker(r rig) {
	first, _ := r.call("")
	other := r
	other.spec.Env = []string{"A=b"}
	if pid, env := other.call("env"); pid == first || env != "[A=b]" {
		r.Errorf("another spec got worker %s with %s; the first is %s", pid, env, first)
	}
	if pid, env := r.call("env"); pid != first || env != "[]" {
		r.Errorf("the same spec got worker %s with %s; the first is %s", pid, env, first)
	}
}

func survivesACrash(r rig) {
	var calls sync.WaitGroup
	for range 5 {
		calls.Go(func() { r.call("") })
		calls.Go(func() {
			_, err := r.pool.Call(r.Context(), r.spec, []byte("crash"))
			if crash, ok := errors.AsType[*CrashError](err); !ok || *crash != (CrashError{3, "last words"}) {
				r.Errorf("a crash gives %v", err)
			}
		})
	}
	calls.Wait()
}

func makesRoom(r rig) {
	ctx, cancel := context.WithCancelCause(r.Context())
	ended := make(chan error)
	go func() {
		_, err := r.pool.Call(ctx, r.spec, []byte("hang"))
		ended <- err
	}()
	for len(r.pool.cores)+len(r.pool.slow) == 0 {
		time.Sleep(time.Millisecond)
	}
	r.call("")
	cause := errors.New("time is up")
	cancel(cause)
	if err := <-ended; !errors.Is(err, cause) {
		r.Errorf("the endless call gives %v", err)
	}
}

func limitsMemory(r rig) {
	if !EnforcesMemory {
		r.Skip("this system limits no memory")
	}
	r.spec.Memory = 128 << 20
	_, err := r.pool.Call(r.Context(), r.spec, []byte("hog"))
	if full, ok := errors.AsType[*function.OutOfMemoryError](err); !ok || full.Limit != r.spec.Memory {
		r.Errorf("taking 1 GiB gives %v", err)
	}
	workers := map[string]bool{}
	for range 30 { // which leak more than the limit
		pid, _ := r.call("leak")
		workers[pid] = true
	}
	if len(workers) < 5 || len(workers) > 20 {
		r.Errorf("30 leaks of 10 MiB took %d workers", len(workers))
	}
}

func confines(r rig) {
	if !HidesFiles() {
		r.Skip("this system has no Landlock")
	}
	own, secret := filepath.Join(r.TempDir(), "own"), filepath.Join(r.TempDir(), "secret")
	r.must(os.WriteFile(secret, []byte("hidden"), 0o644))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	defer listener.Close()
	r.spec.Read = []string{own}
	for _, text := range []string{"first", "second"} { // the folder is replaced by another of its name
		r.must(errors.Join(os.RemoveAll(own), os.Mkdir(own, 0o755), os.WriteFile(filepath.Join(own, "file"), []byte(text), 0o644)))
		if _, answer := r.call("read " + filepath.Join(own, "file")); answer != text+"<nil>" {
			r.Errorf("reading its own file gives %q, want %q", answer, text)
		}
	}
	for request, want := range map[string]string{
		"read " + secret: "permission denied", "write " + filepath.Join(own, "file"): "permission denied",
		"dial " + listener.Addr().String(): "not permitted",
	} {
		if _, answer := r.call(request); !strings.Contains(answer, want) {
			r.Errorf("%s gives %q, want %q", request, answer, want)
		}
	}
}

func refusesAnotherProtocol(r rig) {
	r.spec.Protocol = "echo 2"
	if _, err := r.pool.Call(r.Context(), r.spec, nil); err == nil || !strings.Contains(err.Error(), "of another release") {
		r.Errorf("the error is %v", err)
	}
}
