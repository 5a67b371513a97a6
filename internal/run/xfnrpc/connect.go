package xfnrpc

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials/insecure"
)

const (
	// connectPatience covers a function that was started in the background a moment ago.
	connectPatience = 3 * time.Second
	// startPatience covers an interpreter's imports, or "go run".
	startPatience = 2 * time.Minute
)

// ErrExited is the failure of [Await] when the process ends first.
var ErrExited = errors.New("the function exited before it listened")

// Dialer opens a connection to a function.
type Dialer func(context.Context) (net.Conn, error)

// Connect reaches a function that should be listening already, or fails within seconds.
func Connect(ctx context.Context, dial Dialer) (*Client, error) {
	return connect(ctx, dial, connectPatience)
}

// Await reaches a function whose process has just started. exited is closed when
// that process ends. It waits for a gRPC handshake, since a forwarded port
// accepts connections before anything listens behind it.
func Await(ctx context.Context, dial Dialer, exited <-chan struct{}) (*Client, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-exited:
			cancel(ErrExited)
		case <-ctx.Done():
		}
	}()
	return connect(ctx, dial, startPatience)
}

func connect(ctx context.Context, dial Dialer, patience time.Duration) (*Client, error) {
	var lastDial atomic.Pointer[error]
	conn, err := grpc.NewClient("passthrough:///localhost",
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			conn, err := dial(ctx)
			lastDial.Store(&err)
			return conn, err
		}),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 5 * time.Millisecond, Multiplier: 1.3, MaxDelay: 100 * time.Millisecond},
			MinConnectTimeout: patience,
		}))
	if err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if becomesReady(limited, conn) {
		return &Client{conn: conn}, nil
	}
	last := lastDial.Load()
	_ = conn.Close()
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case last == nil:
		return nil, fmt.Errorf("no answer in %s", patience)
	case *last != nil:
		return nil, fmt.Errorf("no answer in %s: %w", patience, *last)
	default:
		return nil, errors.New("what listens there does not speak gRPC without TLS")
	}
}

func becomesReady(ctx context.Context, conn *grpc.ClientConn) bool {
	for state := conn.GetState(); state != connectivity.Ready; state = conn.GetState() {
		conn.Connect()
		if !conn.WaitForStateChange(ctx, state) {
			return false
		}
	}
	return true
}
