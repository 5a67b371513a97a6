package xfnrpc

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/crossplane/function-sdk-go/proto/v1beta1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"

	"github.com/fnpipe/fnpipe/function"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func listen(t *testing.T) (net.Listener, Address) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	return listener, Address{"tcp", listener.Addr().String()}
}

func tagged(tag string) *fnv1.RunFunctionRequest {
	return &fnv1.RunFunctionRequest{Meta: &fnv1.RequestMeta{Tag: tag}}
}

// serveDoubler starts a function that answers with its request's tag twice.
func serveDoubler(t *testing.T, config *tls.Config, maxMessage int) Address {
	listener, address := listen(t)
	fn := function.CompositionFunc(func(_ context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
		return &fnv1.RunFunctionResponse{Meta: &fnv1.ResponseMeta{Tag: strings.Repeat(req.GetMeta().GetTag(), 2)}}, nil
	})
	stopped := make(chan error)
	go func() { stopped <- Serve(t.Context(), listener, fn, config, maxMessage) }()
	t.Cleanup(func() {
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	return address
}

type betaOnly struct {
	v1beta1.UnimplementedFunctionRunnerServiceServer
}

func (betaOnly) RunFunction(_ context.Context, req *v1beta1.RunFunctionRequest) (*v1beta1.RunFunctionResponse, error) {
	return &v1beta1.RunFunctionResponse{Meta: &v1beta1.ResponseMeta{Tag: req.GetMeta().GetTag()}}, nil
}

func TestFallbackIsRemembered(t *testing.T) {
	listener, address := listen(t)
	var misses atomic.Int32
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(any, grpc.ServerStream) error {
		misses.Add(1)
		return status.Error(codes.Unimplemented, "no such service")
	}))
	v1beta1.RegisterFunctionRunnerServiceServer(server, betaOnly{})
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	client := must(Connect(t.Context(), address.Dial))
	defer client.Close()
	for range 3 {
		if rsp, err := client.RunFunction(t.Context(), tagged("t")); err != nil || rsp.GetMeta().GetTag() != "t" {
			t.Fatalf("got %v, %v", rsp, err)
		}
	}
	if misses.Load() != 1 {
		t.Errorf("v1 was tried %d times", misses.Load())
	}
	server.Stop()
	if _, err := client.RunFunction(t.Context(), tagged("t")); !errors.Is(err, ErrConnectionLost) {
		t.Errorf("after the server stopped: %v", err)
	}
}

func TestMessageLimits(t *testing.T) {
	client := must(Connect(t.Context(), serveDoubler(t, nil, 6<<20).Dial))
	defer client.Close()
	if _, err := client.RunFunction(t.Context(), tagged(strings.Repeat("x", 5<<20))); err != nil {
		t.Errorf("past gRPC's own 4 MiB: %v", err)
	}
	for _, c := range []struct {
		size, limit int
		want        string
	}{{2 << 20, 3 << 20, "raise --max-message-size"}, {2 << 20, 1 << 20, "raise --max-message-size"}, {7 << 20, 20 << 20, "the function's own limit"}} {
		_, err := client.RunFunction(WithMaxMessage(t.Context(), c.limit), tagged(strings.Repeat("x", c.size)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%d bytes under a limit of %d: %v", c.size, c.limit, err)
		}
	}
}

func TestUnreachable(t *testing.T) {
	_, silent := listen(t)
	if _, err := connect(t.Context(), silent.Dial, 200*time.Millisecond); err == nil {
		t.Error("a port that never answers counts as a function")
	}
	absent := Address{"unix", filepath.Join(t.TempDir(), "absent")}
	exited := make(chan struct{})
	close(exited)
	if _, err := Await(t.Context(), absent.Dial, exited); !errors.Is(err, ErrExited) {
		t.Errorf("after the process ended: %v", err)
	}
}

func TestParseTarget(t *testing.T) {
	for target, want := range map[string]string{
		"localhost:1": "loopback", "dns:///127.0.0.2:1": "loopback", "passthrough:///[::1]:1": "loopback", "unix:///run/fn": "loopback",
		"example.org:1": "remote", "localhost.example.org:1": "remote", "0.0.0.0:1": "remote", ":1": "remote",
		"localhost": "invalid", "http://localhost:1": "invalid", "dns://192.0.2.1/localhost:1": "invalid", "localhost:port": "invalid",
	} {
		address, err := ParseTarget(target)
		got := "remote"
		if err != nil {
			got = "invalid"
		} else if address.IsLoopback() {
			got = "loopback"
		}
		if got != want {
			t.Errorf("%s is %s, want %s", target, got, want)
		}
	}
}

// writeCertificate makes a certificate that is its own authority, for a server and its clients.
func writeCertificate(t *testing.T, dir string) tls.Certificate {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, public, private))})
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))})
	for name, data := range map[string][]byte{"tls.crt": certificate, "ca.crt": certificate, "tls.key": key} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return must(tls.X509KeyPair(certificate, key))
}

func TestMutualTLS(t *testing.T) {
	dir := t.TempDir()
	first := writeCertificate(t, dir)
	address := serveDoubler(t, must(MutualTLS(dir)), DefaultMaxMessage)
	call := func(server tls.Certificate, client ...tls.Certificate) error {
		config := &tls.Config{RootCAs: x509.NewCertPool(), Certificates: client}
		config.RootCAs.AddCert(server.Leaf)
		conn := must(grpc.NewClient(address.Address, grpc.WithTransportCredentials(credentials.NewTLS(config))))
		defer conn.Close()
		_, err := fnv1.NewFunctionRunnerServiceClient(conn).RunFunction(t.Context(), tagged("t"))
		_, betaErr := v1beta1.NewFunctionRunnerServiceClient(conn).RunFunction(t.Context(), &v1beta1.RunFunctionRequest{})
		return errors.Join(err, betaErr)
	}
	if err := call(first, first); err != nil {
		t.Errorf("a trusted client: %v", err)
	}
	if call(first) == nil || call(first, writeCertificate(t, t.TempDir())) == nil {
		t.Error("a client with no trusted certificate was served")
	}
	rotated := writeCertificate(t, dir)
	if err := call(rotated, rotated); err != nil {
		t.Errorf("after rotation: %v", err)
	}
}
