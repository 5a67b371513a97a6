package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/internal/base/poll"
	"github.com/fnpipe/fnpipe/internal/base/tracing"
	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
)

const (
	// resolvePatience covers a slow registry behind the runner.
	resolvePatience = 2 * time.Minute
	// restartPatience is how long a runner that has answered before may be away.
	restartPatience = time.Minute
	// firstPatience is the same for one that has not, and may not exist.
	firstPatience = time.Second
)

// ErrOverloaded marks a call that the runner turned away because its queue is full.
var ErrOverloaded = errors.New("the runner is overloaded")

// RunnerOptions say how to reach a runner and prove who is calling.
type RunnerOptions struct {
	// Address is HOST:PORT. The runner's certificate must be for HOST.
	Address string
	// TLS returns the settings for each new connection. Nil trusts the system's authorities.
	TLS func(context.Context) (*tls.Config, error)
	// Token returns the bearer token for each call. It is nil for a caller with a client certificate.
	Token func(context.Context) (string, error)
	// Dial, if set, replaces a TCP connection to Address.
	Dial func(context.Context) (net.Conn, error)
	// Signatures, if set, is checked here before the runner is asked to run an image.
	Signatures oci.Signatures
}

// Runner is the executor of functions that a runner in a cluster runs. It is safe for concurrent use.
type Runner struct {
	options RunnerOptions
	conn    *grpc.ClientConn
	// patience is how long a call goes on trying, as a time.Duration.
	patience atomic.Int64
}

// NewRunner returns an executor that connects when it is first asked for something.
func NewRunner(options RunnerOptions) (*Runner, error) {
	if _, _, err := net.SplitHostPort(options.Address); err != nil {
		return nil, fmt.Errorf("%q is not a runner's address: write HOST:PORT", options.Address)
	}
	dialOptions := []grpc.DialOption{
		grpc.WithTransportCredentials(freshTLS{credentials.NewTLS(nil), options.TLS}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(runnerapi.MaxMessage)),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 10 * time.Second}),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.5, Jitter: 0.2, MaxDelay: 2 * time.Second},
			MinConnectTimeout: 10 * time.Second,
		}),
	}
	if options.Dial != nil {
		dialOptions = append(dialOptions, grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return options.Dial(ctx) }))
	}
	conn, err := grpc.NewClient("passthrough:///"+options.Address, dialOptions...)
	if err != nil {
		return nil, err
	}
	r := &Runner{options: options, conn: conn}
	r.patience.Store(int64(firstPatience))
	return r, nil
}

// Close ends the connection.
func (r *Runner) Close() error { return r.conn.Close() }

// invoke repeats a call whose transport failed, which is safe since functions have no side effects.
func (r *Runner) invoke(ctx context.Context, method, label string, req, rsp any) (err error) {
	ctx, end := tracing.Start(ctx, tracing.Client, method[1:], "fnpipe.function", label)
	defer func() { end(err) }()
	if ctx, err = r.withHeaders(ctx); err != nil {
		return err
	}
	var firstFailure time.Time
	_ = poll.Until(ctx, time.Second, func() (done bool, _ error) { // the last call's error says more
		if err = r.conn.Invoke(ctx, method, req, rsp); status.Code(err) != codes.Unavailable {
			r.patience.Store(int64(restartPatience))
			return true, nil
		}
		if firstFailure.IsZero() {
			firstFailure = time.Now()
		}
		if time.Since(firstFailure) < time.Duration(r.patience.Load()) {
			return false, nil
		}
		r.patience.CompareAndSwap(int64(firstPatience), 0) // a plan's other steps need not wait too
		return true, nil
	})
	return r.explain(err)
}

func (r *Runner) withHeaders(ctx context.Context) (context.Context, error) {
	if parent := tracing.Parent(ctx); parent != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, tracing.Header, parent)
	}
	if r.options.Token == nil {
		return ctx, nil
	}
	token, err := r.options.Token(ctx)
	if err != nil {
		return ctx, fmt.Errorf("cannot get a token for the runner: %w", err)
	}
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token), nil
}

func (r *Runner) explain(err error) error {
	switch s := status.Convert(err); s.Code() {
	case codes.OK:
		return nil
	case codes.Unavailable:
		return fmt.Errorf("cannot reach the runner at %s: %s", r.options.Address, s.Message())
	case codes.ResourceExhausted:
		return fmt.Errorf("%w: %s", ErrOverloaded, s.Message())
	default:
		return fmt.Errorf("the runner answered %s: %s", s.Code(), s.Message())
	}
}

// freshTLS asks for its settings at each handshake, so that certificates can be rotated.
type freshTLS struct {
	credentials.TransportCredentials
	load func(context.Context) (*tls.Config, error)
}

func (f freshTLS) ClientHandshake(ctx context.Context, authority string, conn net.Conn) (_ net.Conn, _ credentials.AuthInfo, err error) {
	var config *tls.Config
	if f.load != nil {
		if config, err = f.load(ctx); err != nil {
			return nil, nil, err
		}
	}
	return credentials.NewTLS(config).ClientHandshake(ctx, authority, conn)
}

func (f freshTLS) Clone() credentials.TransportCredentials { return f }
