package pod

import (
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/fnpipe/fnpipe/internal/run/pool"
)

var (
	pods = prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "fnpipe_runner_pods", Help: "Function pods of this replica.",
	}, []string{"state"})
	podCalls = prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "fnpipe_runner_pod_calls", Help: "Calls that are running in a pod, or waiting for one.",
	}, []string{"state"})
	startSeconds = prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "fnpipe_runner_pod_start_seconds", Help: "Time from creating a pod to its first answer.",
		Buckets: prometheus.ExponentialBuckets(0.5, 2, 10),
	})
	startFailures = prometheus.NewCounter(prometheus.CounterOpts{
		Name: "fnpipe_runner_pod_start_failures_total", Help: "Pods that never answered.",
	})
	retries = prometheus.NewCounter(prometheus.CounterOpts{
		Name: "fnpipe_runner_pod_retries_total", Help: "Attempts that lost their pod.",
	})
)

func init() { metrics.Registry.MustRegister(pods, podCalls, startSeconds, startFailures, retries) }

func record(total pool.Stats) {
	pods.WithLabelValues("ready").Set(float64(total.Ready))
	pods.WithLabelValues("starting").Set(float64(total.Starting))
	podCalls.WithLabelValues("running").Set(float64(total.Busy))
	podCalls.WithLabelValues("waiting").Set(float64(total.Waiting))
}
