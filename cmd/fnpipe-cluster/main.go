// Command fnpipe-cluster is the part of fnpipe that runs in Kubernetes.
package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	_ "golang.org/x/crypto/x509roots/fallback" // the image has no other authorities
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/fnpipe/fnpipe/executor/builtin"
)

func main() {
	builtin.Init()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		slog.Error(err.Error())
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	var level slog.Level
	root := &cobra.Command{
		Use:              "fnpipe-cluster",
		Short:            "Run fnpipe's servers in Kubernetes",
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { logAsJSON(level) },
	}
	root.PersistentFlags().TextVar(&level, "log-level", slog.LevelInfo, "log at this `level` and above: debug, info, warn or error")
	root.AddCommand(
		runnerCommand(),
		controllerCommand(),
	)
	return root
}

// logAsJSON sends our own logs and those of Kubernetes' libraries through one handler.
func logAsJSON(level slog.Level) {
	handler := slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level})
	slog.SetDefault(slog.New(handler))
	log.SetLogger(logr.FromSlogHandler(handler))
	klog.SetLogger(logr.FromSlogHandler(handler))
}
