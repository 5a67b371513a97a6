// Package wrapper serves a function's program to the runner, over HTTP/2 with
// mutual TLS. It uses only the standard library, since every function pod copies it.
package wrapper

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"

	"github.com/fnpipe/fnpipe/internal/base/keypair"
	"github.com/fnpipe/fnpipe/internal/base/tracing"
)

const (
	// Port is where a wrapper listens.
	Port = 9446
	// Program is the wrapper's file name.
	Program = "fnpipe-wrapper"

	identityFile = "identity.pem"
)

// The first argument of the program.
const (
	ModeInstall     = "install"
	ModeKRM         = "krm"
	ModeComposition = "composition"
	// ModeKRMInTurn is [ModeKRM] with one call at a time.
	ModeKRMInTurn = "krm-in-turn"
)

// Install copies the program into dir, makes a key there for this pod alone, and returns the key's fingerprint.
func Install(program, dir string) (string, error) {
	certificate, key, err := keypair.New(Program)
	if err != nil {
		return "", err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return "", err
	}
	content, err := os.ReadFile(program)
	if err != nil {
		return "", err
	}
	// The function's container may have another user, so both files are for all to read.
	return keypair.Fingerprint(pair.Leaf), errors.Join(
		os.WriteFile(filepath.Join(dir, Program), content, 0o755),
		os.WriteFile(filepath.Join(dir, identityFile), append(certificate, key...), 0o644))
}

// Server serves one function.
type Server struct {
	// Dir is where [Install] put the key.
	Dir string
	// Mode is [ModeKRM], [ModeKRMInTurn] or [ModeComposition].
	Mode string
	// Runner is the fingerprint of the only key that may call.
	Runner  string
	Command []string
	// Log takes the output of a composition function.
	Log io.Writer
}

// ExitError is the exit code of a composition function that ended by itself.
type ExitError int

func (e ExitError) Error() string { return fmt.Sprintf("the function exited with code %d", int(e)) }

// Run serves until ctx ends, and then lets the calls in progress finish. It
// listens only once the function is ready, so a connection is proof of that.
func (s Server) Run(ctx context.Context, listen func() (net.Listener, error)) error {
	identity := filepath.Join(s.Dir, identityFile)
	pair, err := tls.LoadX509KeyPair(identity, identity)
	if err != nil {
		return err
	}
	ended := make(chan error, 2)
	var handler http.Handler = http.HandlerFunc(s.callKRM)
	switch s.Mode {
	case ModeKRMInTurn:
		handler = inTurn(handler)
	case ModeComposition:
		var stop func()
		if handler, stop, err = s.startComposition(ctx, ended); err != nil {
			return err
		}
		defer stop()
	}
	listener, err := listen()
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler:     traced(s.Mode, handler),
		TLSConfig:   keypair.Pinned(pair, s.Runner),
		BaseContext: func(net.Listener) context.Context { return context.WithoutCancel(ctx) },
	}
	go func() { ended <- server.ServeTLS(listener, "", "") }()
	select {
	case err := <-ended:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
		return server.Shutdown(context.WithoutCancel(ctx)) // the pod's grace period bounds this
	}
}

func inTurn(next http.Handler) http.Handler {
	busy := make(chan struct{}, 1)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case busy <- struct{}{}:
			defer func() { <-busy }()
			next.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	})
}

func traced(mode string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, end := tracing.Start(tracing.Continue(r.Context(), r.Header.Get(tracing.Header)), tracing.Server, "call "+mode+" function")
		defer end(nil)
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}
