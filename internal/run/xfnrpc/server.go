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
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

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
		server.RegisterService(&grpc.ServiceDesc{ServiceName: name, Methods: []grpc.MethodDesc{{MethodName: "RunFunction", Handler: handlerOf(fn)}}}, nil)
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

// handlerOf takes a request as fields that are not known, to measure it before decoding it.
func handlerOf(fn function.Composition) grpc.MethodHandler {
	return func(_ any, ctx context.Context, receive func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		encoded, req := &emptypb.Empty{}, &fnv1.RunFunctionRequest{}
		if err := receive(encoded); err != nil {
			return nil, err
		}
		if err := Decode(encoded.ProtoReflect().GetUnknown(), req); err != nil {
			return nil, status.Error(codes.InvalidArgument, err.Error())
		}
		return fn.RunFunction(ctx, req)
	}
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
