//go:build unix

package runner

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"sigs.k8s.io/yaml"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/executor/remote"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/functionconfig"
	"github.com/fnpipe/fnpipe/internal/base/keypair"
	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
	"github.com/fnpipe/fnpipe/resource"
)

const resourceList = `apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: shop # kept
    annotations:
      internal.config.kubernetes.io/path: shop.yaml
      internal.config.kubernetes.io/id: "41"
functionConfig: {apiVersion: v1, kind: ConfigMap, metadata: {name: config}, data: {team: blue}}
`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("want %q in:\n%.2000v", part, got)
		}
	}
}

// fixture is a runner without pods, on loopback.
type fixture struct {
	Front
	t     *testing.T
	dir   string
	porch *grpc.Server
	conn  *grpc.ClientConn
	// signatures is the caller's trust policy.
	signatures oci.Signatures
}

func listen(t *testing.T, server *grpc.Server) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, dir: t.TempDir()}
	f.Front = Front{Engine: NewEngine(f.dir, function.KRMCatalog, nil), Health: health.NewServer()}
	f.Engine.Configure(nil)
	f.porch = f.NewPorchServer()
	var err error
	f.conn, err = grpc.NewClient(listen(t, f.porch), grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(runnerapi.MaxMessage)))
	check(t, err)
	t.Cleanup(func() { f.conn.Close() })
	return f
}

func object(t *testing.T, spec string) (o functionconfig.Object) {
	check(t, yaml.UnmarshalStrict([]byte("{name: config, spec: "+spec+"}"), &o))
	return o
}

// script makes a shell script the function "script".
func (f *fixture) script(text string) {
	check(f.t, os.WriteFile(filepath.Join(f.dir, "script"), []byte("#!/bin/sh\n"+text), 0o700))
	configs, _ := functionconfig.New("", object(f.t, "{image: script, binaryExecutor: {tags: [v1.0.0], path: script}}"))
	f.Engine.Configure(configs)
}

func (f *fixture) evaluate(req *runnerapi.EvaluateFunctionRequest) (string, error) {
	if req.ResourceList == nil {
		req.ResourceList = []byte(resourceList)
	}
	rsp := &runnerapi.EvaluateFunctionResponse{}
	err := f.conn.Invoke(f.t.Context(), "/evaluator.FunctionEvaluator/EvaluateFunction", req, rsp)
	return string(rsp.ResourceList) + string(rsp.Log), err
}

type request = runnerapi.EvaluateFunctionRequest

func TestPorchsContract(t *testing.T) {
	f := newFixture(t)
	f.script(`cat >/dev/null; echo 'kind: ResourceList
results: [{severity: error, message: too big, resourceRef: {kind: ConfigMap, name: shop}}]'; printf 'bad \377 byte' >&2; exit 3`)
	for _, test := range []struct {
		req  *request
		want []string
	}{
		{&request{Image: "set-labels:v0.2.0"}, []string{"team: blue", "# kept", "path: shop.yaml", `id: "41"`}},
		{&request{Image: function.KRMCatalog + "/set-labels@sha256:" + strings.Repeat("0", 64), Tag: "~0.2"}, []string{"team: blue"}},
		{&request{Image: "set-labels:v0.2.0", ResourceList: []byte(strings.Replace(resourceList, "items:", "items: []\nothers:", 1))}, []string{"items: []"}},
		{&request{Image: function.KRMCatalog + "-other/set-labels:v0.2.0"}, []string{"NotFound"}},
		{&request{Image: "unknown:v1", ExecPath: filepath.Join(f.dir, "script")}, []string{"NotFound", "no builtin unknown"}},
		{&request{Image: "script:v1.0.0"}, []string{"Internal", "exit code 3", "[error] ConfigMap/shop: too big", "bad \ufffd byte"}},
		{&request{Image: "starlark:v0.5"}, []string{"Internal", "source"}},
		{&request{Image: "Not An Image"}, []string{"InvalidArgument"}},
		{&request{Image: "set-labels:v0.2.0", ResourceList: []byte("[")}, []string{"InvalidArgument"}},
		{&request{Image: "set-labels:v0.2.0", ResourceList: make([]byte, runnerapi.MaxMessage)}, []string{"ResourceExhausted"}},
	} {
		output, err := f.evaluate(test.req)
		wantText(t, fmt.Sprint(output, err), test.want...)
	}
	wantText(t, f.conn.Invoke(t.Context(), runnerapi.RunMethod, &runnerapi.RunRequest{}, &runnerapi.RunResponse{}), "Unimplemented")
}

func TestAMessageMayHave64MiB(t *testing.T) {
	padding := strings.Repeat("x", runnerapi.MaxPayload-2*len(resourceList))
	input := strings.Replace(resourceList, "  metadata:", "  data: {big: "+padding+"}\n  metadata:", 1)
	if output, err := newFixture(t).evaluate(&request{Image: "set-labels:v0.2.0", ResourceList: []byte(input)}); err != nil || len(output) < len(padding) {
		t.Errorf("got %d bytes and %v", len(output), err)
	}
}

func TestARemovedConfigLeavesNothingAndChangesDoNotRaceWithCalls(t *testing.T) {
	f := newFixture(t)
	configs, _ := functionconfig.New("", object(t, "{image: alias, goExecutor: {tags: [v1], id: set-labels}}"))
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for range 20 {
				f.Engine.Configure(configs)
				output, err := f.evaluate(&request{Image: "alias:v1"})
				wantText(t, fmt.Sprint(output, err), "team: blue")
			}
		})
	}
	callers.Wait()
	f.Engine.Configure(nil)
	_, err := f.evaluate(&request{Image: "alias:v1"})
	wantText(t, err, "NotFound")
}

func TestCheck(t *testing.T) {
	f := newFixture(t)
	f.script("")
	for executors, want := range map[string]string{
		"goExecutor: {tags: [v1]}":                      "there is no builtin a",
		"goExecutor: {tags: [v1], id: starlark}":        "<nil>",
		"binaryExecutor: {tags: [v1], path: script}":    "<nil>",
		"binaryExecutor: {tags: [v1], path: missing}":   "no such file",
		"binaryExecutor: {tags: [v1], path: ../script}": "leads out of",
	} {
		wantText(t, f.Engine.Check(object(t, "{image: a, "+executors+"}")), want)
	}
}

// held is an executor whose one call waits, between two rendezvous.
type held chan struct{}

func (held) Name() string { return "held" }

func (h held) Offers(context.Context, executor.Request) ([]executor.Offer, error) {
	fn := function.KRMFunc(func(context.Context, *function.ResourceList) error {
		h <- struct{}{}
		h <- struct{}{}
		return nil
	})
	return []executor.Offer{{Aliases: []string{"latest"}, KRM: func(context.Context) (function.KRM, error) { return fn, nil }}}, nil
}

// starting is an executor whose function says that it has begun to start, and never finishes.
type starting chan struct{}

func (starting) Name() string { return "starting" }

func (s starting) Offers(context.Context, executor.Request) ([]executor.Offer, error) {
	return []executor.Offer{{Aliases: []string{"latest"}, KRM: func(ctx context.Context) (function.KRM, error) {
		s <- struct{}{}
		<-ctx.Done()
		return nil, ctx.Err()
	}}}, nil
}

func TestCallersOfASlowFunctionLeaveRoomForOthers(t *testing.T) {
	f, slow := newFixture(t), make(starting)
	f.Engine.pods = slow
	f.Engine.Configure(nil)
	run := func(ctx context.Context, id string) error {
		step := runnerapi.NewStep(runnerapi.Request{Function: function.Reference{ID: id}, Protocol: function.ProtocolKRM})
		_, err := f.Engine.Run(ctx, &runnerapi.RunRequest{Step: step, Input: []byte("{apiVersion: config.kubernetes.io/v1, kind: ResourceList, items: []}")})
		return err
	}
	for range slotsEach() + 1 {
		go func() { _ = run(t.Context(), "slow") }()
		<-slow
	}
	check(t, run(t.Context(), "set-labels"))
}

func TestDrainingFailsTheHealthCheckAndFinishesCalls(t *testing.T) {
	f, call := newFixture(t), make(held)
	f.Engine.pods = call
	f.Engine.Configure(nil)
	var background sync.WaitGroup
	background.Go(func() {
		output, err := f.evaluate(&request{Image: "held"})
		wantText(t, fmt.Sprint(output, err), "name: shop", "<nil>")
	})
	<-call
	background.Go(func() { Options{DrainTimeout: time.Hour}.drain(f.Health, map[string]*grpc.Server{"": f.porch}) })
	for err := error(nil); err == nil; time.Sleep(time.Millisecond) {
		_, err = grpc_health_v1.NewHealthClient(f.conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})
	}
	ready := httptest.NewRecorder()
	operationsHandler(f.Health).ServeHTTP(ready, httptest.NewRequest(http.MethodGet, "/readyz", nil))
	wantText(t, ready.Code, "503")
	<-call
	background.Wait()
}

// process calls a function through the remote executor and the runner's own API.
func (f *fixture) process(id string, timeout time.Duration) (*function.ResourceList, error) {
	certificate, key, err := keypair.New("runner", "localhost")
	check(f.t, err)
	pair, err := tls.X509KeyPair(certificate, key)
	check(f.t, err)
	address := listen(f.t, f.NewServer(&tls.Config{Certificates: []tls.Certificate{pair}}, func(context.Context) error { return nil }))
	trusting := &tls.Config{RootCAs: x509.NewCertPool()}
	trusting.RootCAs.AddCert(pair.Leaf)
	runner, err := remote.NewRunner(remote.RunnerOptions{
		Address:    strings.Replace(address, "127.0.0.1", "localhost", 1),
		Signatures: f.signatures,
		TLS:        func(context.Context) (*tls.Config, error) { return trusting, nil },
	})
	check(f.t, err)
	defer runner.Close()
	offers, err := runner.Offers(f.t.Context(), executor.Request{
		Function: function.Reference{ID: id}, Protocol: function.ProtocolKRM, Limits: function.Limits{Timeout: timeout},
	})
	if err != nil {
		return nil, err
	}
	fn, err := offers[0].KRM(f.t.Context())
	if err != nil {
		return nil, err
	}
	stream, err := resource.ReadStream("input", strings.NewReader(resourceList))
	check(f.t, err)
	list := &function.ResourceList{Items: stream.Resources, Config: stream.Config}
	return list, fn.Process(f.t.Context(), list)
}

// unsigned is an executor of one image, and a trust policy that refuses it.
type unsigned struct{ held }

func (u unsigned) Offers(ctx context.Context, req executor.Request) ([]executor.Offer, error) {
	offers, err := u.held.Offers(ctx, req)
	digest := "sha256:" + strings.Repeat("a", 64)
	offers[0].Origin, offers[0].Digests = "example.com/fn@"+digest, map[string]string{executor.ImageDigest: digest}
	return offers, err
}

func (unsigned) Signers(string) string { return "someone" }

func (unsigned) Verify(_ context.Context, image function.Reference) error {
	return fmt.Errorf("%s is not signed", image)
}

func TestTheCallersTrustPolicyHoldsForTheRunnersImages(t *testing.T) {
	f := newFixture(t)
	f.Engine.pods, f.signatures = unsigned{}, unsigned{}
	f.Engine.Configure(nil)
	_, err := f.process("fn", 0)
	wantText(t, err, "example.com/fn@sha256:aaaa", "is not signed")
	_, err = f.process("set-labels", 0)
	wantText(t, err, "<nil>")
}

func TestFailureIsData(t *testing.T) {
	f := newFixture(t)
	f.script(`cat >/dev/null; echo '{kind: ResourceList, results: [{message: too big}]}'; echo a log >&2; exit 3`)
	list, err := f.process("script", 0)
	if exit, ok := errors.AsType[*function.ExitError](err); !ok || exit.Code != 3 || list.Stderr != "a log\n" || list.Results[0].Message != "too big" {
		t.Errorf("got %+v and %v", list, err)
	}
	f.script("cat >/dev/null; echo 'kind: ResourceList'")
	if _, err := f.process("script", 0); !errors.Is(err, function.ErrNoItems) {
		t.Errorf("a validator's output gives %v", err)
	}
	f.script("sleep 600")
	_, err = f.process("script", 50*time.Millisecond)
	wantText(t, err, "timed out after 50ms")
	_, err = f.process("absent", 0)
	wantText(t, err, "in the runner", "builtin: there is no builtin absent", "binary: ")
}
