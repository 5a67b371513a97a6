//go:build go1.21

// This program serves a function. fnpipe writes it anew for every build.
package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"
)

// Kubernetes kills a pod 30 seconds after it asks it to stop.
const stopTimeout = 25 * time.Second

func main() {
	if err := serve(load()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// serve takes the value that may have hooks, and the function's Handle.
func serve(instance, handle any) error {
	handler, err := adapt(handle)
	if err != nil {
		return err
	}
	ctx, restoreSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer restoreSignals()
	listener, err := net.Listen("tcp", address())
	if err != nil {
		return err
	}

	failed := make(chan error, 2)
	if starter, ok := instance.(interface {
		Start(context.Context, map[string]string) error
	}); ok {
		started := make(chan struct{})
		go func() {
			if err := starter.Start(ctx, environment()); err != nil && ctx.Err() == nil {
				failed <- fmt.Errorf("the function did not start: %w", err)
				return
			}
			close(started)
		}()
		// Start may run for the function's whole life, so serving cannot wait for it long.
		select {
		case <-started:
		case <-time.After(time.Second):
		case err := <-failed:
			return err
		}
	}
	server := &http.Server{Handler: withHealth(instance, handler), ReadHeaderTimeout: 10 * time.Second}
	go func() { failed <- server.Serve(listener) }()

	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	restoreSignals()
	stopping, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	err = errors.Join(err, server.Shutdown(stopping))
	if stopper, ok := instance.(interface{ Stop(context.Context) error }); ok {
		err = errors.Join(err, stopper.Stop(stopping))
	}
	return err
}

func address() string {
	if address := os.Getenv("LISTEN_ADDRESS"); address != "" {
		return address
	}
	port := os.Getenv("PORT")
	if port == "" {
		port = "8080"
	}
	return net.JoinHostPort(os.Getenv("ADDRESS"), port)
}

func environment() map[string]string {
	env := map[string]string{}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	return env
}

func withHealth(instance any, handler http.HandlerFunc) http.HandlerFunc {
	ready := func(context.Context) (bool, error) { return true, nil }
	alive := ready
	if hook, ok := instance.(interface {
		Ready(context.Context) (bool, error)
	}); ok {
		ready = hook.Ready
	}
	if hook, ok := instance.(interface {
		Alive(context.Context) (bool, error)
	}); ok {
		alive = hook.Alive
	}
	return func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/health/readiness":
			probe(w, r, ready, "READY")
		case "/health/liveness":
			probe(w, r, alive, "ALIVE")
		default:
			handler(w, r)
		}
	}
}

func probe(w http.ResponseWriter, r *http.Request, check func(context.Context) (bool, error), state string) {
	switch ok, err := check(r.Context()); {
	case err != nil:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	case !ok:
		http.Error(w, "NOT "+state, http.StatusServiceUnavailable)
	default:
		fmt.Fprint(w, state)
	}
}
