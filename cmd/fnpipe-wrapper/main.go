// Command fnpipe-wrapper is the server inside a function's pod. The runner starts it.
//
//	fnpipe-wrapper install DIR
//	fnpipe-wrapper krm|krm-in-turn|composition RUNNER_FINGERPRINT COMMAND...
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/fnpipe/fnpipe/internal/base/tracing"
	"github.com/fnpipe/fnpipe/internal/cluster/wrapper"
)

func main() {
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	err := run(os.Args[1:])
	if exit, ok := errors.AsType[wrapper.ExitError](err); ok && exit != 0 {
		os.Exit(int(exit))
	}
	if err != nil {
		slog.Error(err.Error())
		os.Exit(1)
	}
}

func run(args []string) error {
	self, err := os.Executable()
	switch {
	case err != nil:
		return err
	case len(args) == 2 && args[0] == wrapper.ModeInstall:
		fingerprint, err := wrapper.Install(self, args[1])
		if err != nil {
			return err
		}
		// The kubelet copies this file into the pod's status, where the runner reads it.
		return os.WriteFile("/dev/termination-log", []byte(fingerprint), 0o644)
	case len(args) > 2 && (args[0] == wrapper.ModeKRM || args[0] == wrapper.ModeKRMInTurn || args[0] == wrapper.ModeComposition):
		return serve(wrapper.Server{Dir: filepath.Dir(self), Mode: args[0], Runner: args[1], Command: args[2:]})
	default:
		return errors.New("usage: fnpipe-wrapper install DIR, or fnpipe-wrapper krm|krm-in-turn|composition RUNNER_FINGERPRINT COMMAND")
	}
}

func serve(server wrapper.Server) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	flush := tracing.Export("fnpipe-wrapper", func(err error) { slog.Warn(err.Error()) })
	defer flush()
	server.Log = os.Stderr
	return server.Run(ctx, func() (net.Listener, error) { return net.Listen("tcp", fmt.Sprint(":", wrapper.Port)) })
}
