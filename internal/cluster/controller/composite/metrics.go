package composite

import (
	"context"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr"
)

// In each metric, kind is that of the XR, as KIND.GROUP.
var (
	deletions = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "fnpipe_xr_deletions_total", Help: "Composed resources that were deleted.",
	}, []string{"kind", "reason"})
	heldResources = prometheus.NewDesc("fnpipe_xr_held_resources", "Composed resources whose deletion waits for approval.", []string{"kind"}, nil)
	composites    = prometheus.NewDesc("fnpipe_xrs", "Composite resources, by the status of each condition.", []string{"kind", "condition", "status"}, nil)
)

func init() { metrics.Registry.MustRegister(deletions) }

// counted are the conditions that the controller itself sets. A function could make up any number of others.
var counted = []string{"Synced", "Ready", "Responsive", xr.HeldCondition}

// standing is what the gauges count of an XR.
type standing struct {
	conditions [][2]string
	held       int
}

// startCounters makes each series exist before its first deletion, so that an alert sees that one too.
func (k *kind) startCounters() {
	for _, reason := range []xr.Verdict{xr.SpecChanged, xr.Approved, xr.GracePeriodOver, xr.Automatic, xr.XRDeleted} {
		deletions.WithLabelValues(k.gvk.GroupKind().String(), string(reason))
	}
}

// account logs and counts what a pass deleted, however it ended, and notes how it left the XR.
func (p *pass) account(ctx context.Context, result *xr.Result) {
	for _, r := range slices.Concat(result.Deleted, result.Replaced) {
		deletions.WithLabelValues(p.gvk.GroupKind().String(), string(r.Verdict)).Inc()
		details := []any{"resource", r.ID.String(), "apiVersion", r.ID.APIVersion, "reason", r.Verdict}
		if r.Wrapper != nil {
			log.FromContext(ctx).Info("had an Object delete its resource", append(details, "object", r.Wrapper.ID.Name)...)
		} else {
			log.FromContext(ctx).Info("deleted a composed resource", append(details, "uid", object.UID(r.Live))...)
		}
	}
	now := &standing{}
	conditions, _ := object.Conditions(result.Composite)
	for _, c := range conditions {
		if slices.Contains(counted, c.Type) {
			now.conditions = append(now.conditions, [2]string{c.Type, c.Status})
		}
	}
	for _, item := range object.Items(result.Composite, "status", xr.RecordField, "undesired") {
		if object.Field(item.GetStructValue(), "held").GetBoolValue() {
			now.held++
		}
	}
	p.standing.Store(now)
}

// Describe implements [prometheus.Collector].
func (e *Engine) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- heldResources
	descriptions <- composites
}

// Collect counts the XRs as their last passes left them.
func (e *Engine) Collect(samples chan<- prometheus.Metric) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, k := range e.kinds {
		held, counts := 0, map[[2]string]int{}
		for _, condition := range []string{"Synced", "Ready"} {
			counts[[2]string{condition, "True"}], counts[[2]string{condition, "False"}] = 0, 0
		}
		for _, m := range k.memories.Range {
			if last := m.(*memory).standing.Load(); last != nil {
				held += last.held
				for _, c := range last.conditions {
					counts[c]++
				}
			}
		}
		name := k.gvk.GroupKind().String()
		samples <- prometheus.MustNewConstMetric(heldResources, prometheus.GaugeValue, float64(held), name)
		for c, count := range counts {
			samples <- prometheus.MustNewConstMetric(composites, prometheus.GaugeValue, float64(count), name, c[0], c[1])
		}
	}
}
