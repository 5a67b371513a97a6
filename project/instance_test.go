//go:build unix

package project

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"
)

// serving is a host whose program is a handler in this process.
func serving(handler http.HandlerFunc) RunOptions {
	return RunOptions{Address: ":0", Host: func(_ context.Context, _ *Project, options RunOptions) (Program, error) {
		return func(ctx context.Context, _ io.Reader, _, stderr io.Writer) error {
			listener, err := net.Listen("tcp", options.Address)
			if err != nil {
				return err
			}
			defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
			fmt.Fprintln(stderr, "warming up")
			return http.Serve(listener, handler)
		}, nil
	}}
}

func TestInstancesOutliveTheirStart(t *testing.T) {
	p := must(Open(folder(t, "func.yaml", minimal)))
	var instances []*Instance
	for _, name := range []string{"older", "newer"} {
		ctx, cancel := context.WithCancel(t.Context())
		instance := must(p.Start(ctx, serving(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, name) })))
		defer instance.Stop()
		cancel()
		instances = append(instances, instance)
	}
	for i, want := range []string{"newer", "older"} {
		if reply := must(must(p.Local(t.Context(), RunOptions{})).Invoke(t.Context(), Message{})); string(reply.Body) != want {
			t.Errorf("%s answered, not %s", reply.Body, want)
		}
		instances[1-i].Stop()
		check(t, instances[1-i].Wait())
	}
	if _, err := p.newestRecord(t.Context()); !errors.Is(err, ErrNotRunning) {
		t.Errorf("after both were stopped: %v", err)
	}
}

func TestStartSaysWhyItIsNotReady(t *testing.T) {
	p := must(Open(folder(t, "func.yaml", minimal+"run: {startTimeout: 1s}\ndeploy: {healthEndpoints: {readiness: /up}}")))
	_, err := p.Start(t.Context(), serving(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	wantError(t, err, "orders was not ready within its run.startTimeout of 1s")
	wantError(t, err, "/up answers 503 Service Unavailable\nwarming up")
}

func TestTheRecordOfADeadProcessIsIgnored(t *testing.T) {
	p := must(Open(folder(t, "func.yaml", minimal)))
	stranger := must(net.Listen("tcp", "127.0.0.1:0"))
	defer stranger.Close()
	stale := p.recordOf(&Instance{URL: "http://" + stranger.Addr().String()}, "")
	stale.PID = 1<<31 - 1
	check(t, stale.write())
	if found, err := p.newestRecord(t.Context()); !errors.Is(err, ErrNotRunning) {
		t.Errorf("found %q, %v", found.URL, err)
	}
}
