// Package xfnrpc carries Crossplane's RunFunction protocol over gRPC.
package xfnrpc

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/fnpipe/fnpipe/internal/base/fair"
)

// DefaultMaxMessage is the size in bytes of the largest request or response.
const DefaultMaxMessage = 64 << 20

// The two versions of the service have the same messages on the wire, so the
// types of v1 serve both.
const (
	serviceV1      = "apiextensions.fn.proto.v1.FunctionRunnerService"
	serviceV1beta1 = "apiextensions.fn.proto.v1beta1.FunctionRunnerService"
)

// ErrConnectionLost marks a call that failed because the function went away.
var ErrConnectionLost = errors.New("lost the connection to the function")

type maxMessageKey struct{}

// WithMaxMessage replaces [DefaultMaxMessage] for the calls made under the
// returned context, whichever executor makes them.
func WithMaxMessage(ctx context.Context, bytes int) context.Context {
	return context.WithValue(ctx, maxMessageKey{}, bytes)
}

// Client calls one function. It is safe for concurrent use.
type Client struct {
	conn *grpc.ClientConn
	// beta remembers that the function has no v1 service.
	beta atomic.Bool
}

// RunFunction calls the function's v1 service or, if it has none, v1beta1.
func (c *Client) RunFunction(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	limit, ok := ctx.Value(maxMessageKey{}).(int)
	if !ok {
		limit = DefaultMaxMessage
	}
	// The answer is taken as fields that are not known, to measure it before decoding it.
	answer := &emptypb.Empty{}
	call := func(service string) error {
		return c.conn.Invoke(ctx, "/"+service+"/RunFunction", req, answer, grpc.MaxCallRecvMsgSize(limit), grpc.MaxCallSendMsgSize(limit))
	}
	var err error
	beta := c.beta.Load()
	if !beta {
		err = call(serviceV1)
	}
	if beta || status.Code(err) == codes.Unimplemented {
		if err = call(serviceV1beta1); err == nil {
			c.beta.Store(true)
		}
	}
	if err != nil {
		return nil, explain(status.Convert(err), limit)
	}
	encoded := answer.ProtoReflect().GetUnknown()
	if _, inServer := fair.Tenant(ctx); inServer {
		return DecodeResponse(req, encoded)
	}
	rsp := &fnv1.RunFunctionResponse{}
	if err := Decode(encoded, rsp); err != nil {
		return nil, err
	}
	return rsp, nil
}

// Close ends the connection.
func (c *Client) Close() error { return c.conn.Close() }

func explain(s *status.Status, limit int) error {
	tooLarge := s.Code() == codes.ResourceExhausted && strings.Contains(s.Message(), "larger than max")
	switch {
	case tooLarge && strings.Contains(s.Message(), fmt.Sprintf("vs. %d)", limit)):
		return fmt.Errorf("a message is over the limit of %d bytes; raise --max-message-size (%s)", limit, s.Message())
	case tooLarge:
		return fmt.Errorf("a message is over the function's own limit; most take --max-recv-message-size (%s)", s.Message())
	case s.Code() == codes.Unavailable:
		return fmt.Errorf("%w: %s", ErrConnectionLost, s.Message())
	case s.Code() == codes.Unimplemented:
		return fmt.Errorf("the server is not a composition function: %s", s.Message())
	default:
		return fmt.Errorf("the function failed (%s): %s", s.Code(), s.Message())
	}
}
