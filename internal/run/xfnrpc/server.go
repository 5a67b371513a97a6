package xfnrpc

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"path/filepath"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/keypair"
)

// drainTime is how long calls in progress may run once a server is told to stop.
const drainTime = 10 * time.Second

// Serve offers fn as both versions of the service until ctx ends. Without a TLS
// configuration it speaks plain text.
func Serve(ctx context.Context, listener net.Listener, fn function.Composition, config *tls.Config, maxMessage int) error {
	options := []grpc.ServerOption{grpc.MaxRecvMsgSize(maxMessage)}
	if config != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(config)))
	}
	server := grpc.NewServer(options...)
	for _, name := range []string{serviceV1, serviceV1beta1} {
		description := fnv1.FunctionRunnerService_ServiceDesc
		description.ServiceName = name
		server.RegisterService(&description, service{fn: fn})
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		defer time.AfterFunc(drainTime, server.Stop).Stop()
		server.GracefulStop()
		return nil
	}
}

type service struct {
	fnv1.UnimplementedFunctionRunnerServiceServer
	fn function.Composition
}

func (s service) RunFunction(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	return s.fn.RunFunction(ctx, req)
}

// MutualTLS reads tls.crt, tls.key and ca.crt from dir, as Crossplane mounts them
// for a function. Each handshake reads them again, so they can be rotated.
func MutualTLS(dir string) (*tls.Config, error) {
	load := func(*tls.ClientHelloInfo) (*tls.Config, error) {
		certificate, err := tls.LoadX509KeyPair(filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key"))
		if err != nil {
			return nil, fmt.Errorf("cannot load the certificate in %s: %w", dir, err)
		}
		clients := x509.NewCertPool()
		if err := keypair.AddAuthorities(clients, filepath.Join(dir, "ca.crt")); err != nil {
			return nil, err
		}
		return &tls.Config{
			MinVersion:   tls.VersionTLS12,
			Certificates: []tls.Certificate{certificate},
			ClientAuth:   tls.RequireAndVerifyClientCert,
			ClientCAs:    clients,
		}, nil
	}
	if _, err := load(nil); err != nil {
		return nil, err
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetConfigForClient: load}, nil
}
