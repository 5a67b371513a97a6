package wrapper

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"time"

	"github.com/fnpipe/fnpipe/internal/base/poll"
	"github.com/fnpipe/fnpipe/internal/run/fnserver"
	"github.com/fnpipe/fnpipe/internal/run/process"
)

// startComposition starts a gRPC function on loopback, where only this pod can
// reach it, and returns a proxy to it. Its exit is sent on ended.
func (s Server) startComposition(ctx context.Context, ended chan error) (proxy http.Handler, stop func(), err error) {
	free, err := fnserver.FreeAddress(ctx)
	if err != nil {
		return nil, nil, err
	}
	address := free.String()
	life, kill := context.WithCancel(context.WithoutCancel(ctx))
	cmd := process.Command(life, s.Command[0], slices.Concat(s.Command[1:], []string{"--insecure", "--address=" + address})...)
	cmd.Stdout, cmd.Stderr = s.Log, s.Log
	if err := cmd.Start(); err != nil {
		kill()
		return nil, nil, fmt.Errorf("cannot start the function: %w", err)
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		ended <- ExitError(process.Reap(cmd))
	}()
	stop = func() { kill(); <-exited }
	if err := awaitListener(ctx, address, ended); err != nil {
		stop()
		return nil, nil, err
	}
	transport := &http.Transport{Protocols: new(http.Protocols), DisableCompression: true}
	transport.Protocols.SetUnencryptedHTTP2(true)
	return &httputil.ReverseProxy{
		Transport: transport,
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "http", Host: address}) },
		ModifyResponse: func(rsp *http.Response) error {
			// An error may be one frame of headers that also ends the stream. A proxy
			// can send two, so the status has to move to where gRPC then looks for it.
			for _, key := range []string{"Grpc-Status", "Grpc-Message", "Grpc-Status-Details-Bin"} {
				if values := rsp.Header[key]; values != nil {
					if rsp.Trailer == nil {
						rsp.Trailer = http.Header{}
					}
					rsp.Trailer[key] = values
					delete(rsp.Header, key)
				}
			}
			return nil
		},
	}, stop, nil
}

func awaitListener(ctx context.Context, address string, ended <-chan error) error {
	return poll.Until(ctx, 20*time.Millisecond, func() (bool, error) {
		if conn, err := net.Dial("tcp", address); err == nil {
			return true, conn.Close()
		}
		select {
		case err := <-ended:
			return false, err
		default:
			return false, nil
		}
	})
}
