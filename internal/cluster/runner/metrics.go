package runner

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/fnpipe/fnpipe/internal/base/tracing"
	"github.com/fnpipe/fnpipe/internal/run/pool"
	"github.com/fnpipe/fnpipe/plan"
)

var (
	requests = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "fnpipe_runner_requests_total", Help: "gRPC requests, by their status code.",
	}, []string{"method", "code"})
	calls = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "fnpipe_runner_calls_total", Help: "Calls of functions: ok, failed, overloaded or canceled.",
	}, []string{"function", "executor", "outcome"})
	callSeconds = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "fnpipe_runner_call_seconds", Help: "Time that a call took, with any wait for a pod.",
		Buckets: prometheus.ExponentialBuckets(0.0005, 3, 12),
	}, []string{"function", "executor"})
)

func init() { metrics.Registry.MustRegister(requests, calls, callSeconds) }

// observe counts and logs a call. It logs no error's text, which may quote the caller's resources.
func observe(ctx context.Context, choice plan.Choice, err error, took time.Duration) {
	outcome, level := "failed", slog.LevelInfo
	switch {
	case err == nil:
		outcome, level = "ok", slog.LevelDebug
	case ctx.Err() != nil:
		outcome, level = "canceled", slog.LevelDebug
	case errors.Is(err, pool.ErrFull):
		outcome, level = "overloaded", slog.LevelDebug
	}
	calls.WithLabelValues(choice.Step.Label(), choice.Executor, outcome).Inc()
	callSeconds.WithLabelValues(choice.Step.Label(), choice.Executor).Observe(took.Seconds())
	slog.Log(ctx, level, "called a function", "function", choice.Step.Function.String(), "version", choice.Version(),
		"executor", choice.Executor, "outcome", outcome, "seconds", took.Seconds(), tracing.Header, tracing.Parent(ctx))
}
