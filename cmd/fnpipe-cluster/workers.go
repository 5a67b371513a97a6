package main

import (
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/worker"
)

// setUpWorkers gives the workers their budget, and counts their restarts.
func setUpWorkers(budget worker.Budget) error {
	restarts := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "fnpipe_worker_restarts_total", Help: "Workers for templates, Starlark and KCL that had to be replaced.",
	}, []string{"reason"})
	for _, reason := range worker.Reasons() {
		restarts.WithLabelValues(string(reason))
	}
	worker.Shared().SetBudget(budget, func(reason worker.Reason) { restarts.WithLabelValues(string(reason)).Inc() })
	slog.Info("set the workers' memory", "all", function.FormatMemory(budget.Bytes()), "oneCall", function.FormatMemory(worker.Shared().MostMemory()))
	return metrics.Registry.Register(restarts)
}
