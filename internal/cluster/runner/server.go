package runner

import (
	"context"
	"crypto/tls"
	"log/slog"
	"runtime/debug"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/fnpipe/fnpipe/internal/base/fair"
	"github.com/fnpipe/fnpipe/internal/base/tracing"
	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
)

const (
	// maxRequests is how many may be in progress on one port.
	maxRequests = 2048
	// maxConnectionAge spreads callers over replicas that came later. It interrupts no call.
	maxConnectionAge = 5 * time.Minute
	// window lets a ResourceList of a usual size arrive without waiting for flow control.
	window = 4 << 20
)

// Front is what the runner's ports share.
type Front struct {
	Engine *Engine
	Health *health.Server
}

// NewServer returns a server of both APIs, for callers whom admit accepts.
func (f Front) NewServer(config *tls.Config, admit func(context.Context) error) *grpc.Server {
	server, g := f.newServer(admit, grpc.Creds(credentials.NewTLS(config)))
	server.RegisterService(&grpc.ServiceDesc{ServiceName: runnerapi.Service, Streams: []grpc.StreamDesc{
		method(g, runnerapi.ResolveMethod, f.Engine.Resolve),
		method(g, runnerapi.RunMethod, f.Engine.Run),
	}}, nil)
	return server
}

// NewPorchServer returns a server of Porch's API alone, in plain text and for anyone.
func (f Front) NewPorchServer() *grpc.Server {
	server, _ := f.newServer(func(context.Context) error { return nil })
	return server
}

func (f Front) newServer(admit func(context.Context) error, options ...grpc.ServerOption) (*grpc.Server, gate) {
	server := grpc.NewServer(append(options,
		grpc.MaxRecvMsgSize(runnerapi.MaxMessage), grpc.InitialWindowSize(window), grpc.InitialConnWindowSize(4*window),
		grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionAge: maxConnectionAge, Time: time.Minute}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}))...)
	g := gate{admit: admit, places: make(chan struct{}, maxRequests)}
	grpc_health_v1.RegisterHealthServer(server, f.Health)
	server.RegisterService(&grpc.ServiceDesc{ServiceName: runnerapi.PorchService, Streams: []grpc.StreamDesc{
		method(g, runnerapi.EvaluateMethod, f.Engine.Evaluate),
	}}, nil)
	return server, g
}

// gate is what every request passes.
type gate struct {
	admit  func(context.Context) error
	places chan struct{}
}

// method serves a unary call as a stream, which is the same on the wire. gRPC would
// otherwise read all of a request before its caller has been admitted.
func method[Req, Rsp any](g gate, fullName string, handle func(context.Context, *Req) (*Rsp, error)) grpc.StreamDesc {
	name := fullName[strings.LastIndexByte(fullName, '/')+1:]
	serve := func(ctx context.Context, stream grpc.ServerStream) error {
		req := new(Req)
		if err := stream.RecvMsg(req); err != nil {
			return err
		}
		rsp, err := handle(ctx, req)
		if err != nil {
			return err
		}
		return stream.SendMsg(rsp)
	}
	return grpc.StreamDesc{StreamName: name, Handler: func(_ any, stream grpc.ServerStream) error {
		err := g.pass(stream.Context(), fullName[1:], func(ctx context.Context) error { return serve(ctx, stream) })
		requests.WithLabelValues(name, status.Code(err).String()).Inc()
		return err
	}}
}

func (g gate) pass(ctx context.Context, name string, serve func(context.Context) error) (err error) {
	select {
	case g.places <- struct{}{}:
		defer func() { <-g.places }()
	default:
		return status.Errorf(codes.ResourceExhausted, "%d requests are in progress", maxRequests)
	}
	if err := g.admit(ctx); err != nil {
		return err
	}
	ctx, end := tracing.Start(tracing.Continue(ctx, header(ctx, tracing.Header)), tracing.Server, name)
	defer func() {
		if fault := recover(); fault != nil {
			slog.Error("a request crashed", "method", name, "fault", fault, "stack", string(debug.Stack()))
			err = status.Errorf(codes.Internal, "the runner crashed on this request: %v", fault)
		}
		end(err)
	}()
	return serve(fair.WithTenant(ctx, tenantOf(ctx)))
}

// tenantOf tells callers apart by their connection, since all users of the CLI have one
// ServiceAccount. The controller adds the namespace for which it calls.
func tenantOf(ctx context.Context) string {
	tenant := header(ctx, runnerapi.TenantHeader)
	if caller, ok := peer.FromContext(ctx); ok {
		tenant += "@" + caller.Addr.String()
	}
	return tenant
}

func header(ctx context.Context, key string) string {
	if values := metadata.ValueFromIncomingContext(ctx, key); len(values) > 0 {
		return values[0]
	}
	return ""
}
