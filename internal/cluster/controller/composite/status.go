package composite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/object"
)

// maxMessage bounds the bytes of a condition's or an event's message.
const maxMessage = 4096

// report is what a pass has to tell.
type report struct {
	// status replaces all of the XR's status but its conditions. If it is nil, that stays.
	status     map[string]any
	conditions []compose.Condition
	// cleared are the types of condition to remove.
	cleared []string
	events  []compose.Event
	paused  bool
	// created is set if the pass made a resource, which is sure to start another.
	created bool
	requeue time.Duration
}

func (r *report) take(xr *unstructured.Unstructured, outcome *compose.Outcome, targets []*target) {
	r.status = object.ToMap(outcome.Status, object.Integers)
	for _, item := range object.Items(outcome.Status, "conditions") {
		text := func(key string) string { return object.Text(item.GetStructValue(), key) }
		if text("type") != "" {
			c := compose.Condition{Type: text("type"), Status: cmp.Or(text("status"), "Unknown"), Reason: text("reason"), Message: text("message")}
			r.conditions = slices.Insert(r.conditions, 0, c)
		}
	}
	ready := outcome.Ready
	for _, t := range targets {
		r.created = r.created || t.live == nil && t.err == nil
		if t.err != nil && ready.Status == "True" && (t.live == nil || !metav1.IsControlledBy(t.live, xr)) {
			ready = compose.Condition{Type: "Ready", Status: "False", Reason: "Creating", Message: "Not created: " + t.String()}
		}
	}
	r.conditions = append(r.conditions, ready)
}

func (r *report) requeueWithin(delay time.Duration) {
	r.requeue = min(cmp.Or(r.requeue, delay), delay)
}

// finish writes the status and the events of a pass that ended with failure, which may be nil.
func (p *pass) finish(ctx context.Context, failure error) error {
	if errors.Is(failure, errStale) || ctx.Err() != nil {
		return failure
	}
	damped := p.damper.damped(time.Now())
	if len(damped) > 0 {
		p.report.requeueWithin(dampedInterval)
	}
	p.report.conditions = append(p.report.conditions, responsiveness(damped))

	// The very first status would be out of date as it was written, so it is left to the next pass.
	var err error
	if first := !p.started && p.xr.Object["status"] == nil; !first || !p.report.created || failure != nil {
		err = p.writeStatus(ctx, p.report.status, failure)
	}
	p.started = true
	if apierrors.IsInvalid(err) && p.report.status != nil {
		failure = errors.Join(failure, fmt.Errorf("the functions' status is refused: %w", err))
		err = p.writeStatus(ctx, nil, failure)
	}
	if failure != nil {
		p.report.events = append(p.report.events, compose.Event{Warning: true, Reason: compose.ReasonCompose, Message: failure.Error()})
	}
	p.announce()
	return cmp.Or(failure, err)
}

func (p *pass) synced(failure error) compose.Condition {
	switch {
	case failure != nil:
		return compose.Condition{Type: "Synced", Status: "False", Reason: "ReconcileError", Message: p.redactor.Text(failure.Error())}
	case p.report.paused:
		return compose.Condition{
			Type: "Synced", Status: "False", Reason: "ReconcilePaused",
			Message: "Reconciliation (including deletion) is paused via the pause annotation",
		}
	default:
		return compose.Condition{Type: "Synced", Status: "True", Reason: "ReconcileSuccess"}
	}
}

// writeStatus writes only if that would change something.
func (p *pass) writeStatus(ctx context.Context, fields map[string]any, failure error) error {
	old, _ := p.xr.Object["status"].(map[string]any)
	if fields == nil {
		fields = old
	}
	status := maps.Collect(maps.All(fields))
	conditions, _ := old["conditions"].([]any)
	status["conditions"] = mergeConditions(conditions, append(p.report.conditions, p.synced(failure)), p.report.cleared, p.xr.GetGeneration(), time.Now())
	if reflect.DeepEqual(status, old) {
		return nil
	}
	sent := digestOf(status)
	if p.status.sent == sent && p.status.stored == digestOf(old) {
		return nil
	}
	xr := &unstructured.Unstructured{Object: maps.Clone(p.xr.Object)}
	xr.Object["status"] = status
	if err := p.wrote(p.client.Namespace(xr.GetNamespace()).UpdateStatus(ctx, xr, metav1.UpdateOptions{FieldManager: xrManager})); err != nil {
		return err
	}
	p.status = receipt{sent: sent, stored: digestOf(p.xr.Object["status"])}
	return nil
}

// mergeConditions sets conditions in a copy of a stored list, where the last of a
// type wins. A condition keeps its time for as long as it keeps its status.
func mergeConditions(stored []any, set []compose.Condition, cleared []string, generation int64, now time.Time) []any {
	field := func(item any, key string) string {
		fields, _ := item.(map[string]any)
		text, _ := fields[key].(string)
		return text
	}
	find := func(list []any, conditionType string) int {
		return slices.IndexFunc(list, func(item any) bool { return field(item, "type") == conditionType })
	}
	merged := slices.Clone(stored)
	for _, c := range set {
		since := now.UTC().Format(time.RFC3339)
		if i := find(stored, c.Type); i >= 0 && field(stored[i], "status") == c.Status {
			since = field(stored[i], "lastTransitionTime")
		}
		item := map[string]any{"type": c.Type, "status": c.Status, "reason": c.Reason, "lastTransitionTime": since, "observedGeneration": generation}
		if c.Message != "" {
			item["message"] = shorten(c.Message)
		}
		if i := find(merged, c.Type); i >= 0 {
			merged[i] = item
		} else {
			merged = append(merged, item)
		}
	}
	return slices.DeleteFunc(merged, func(item any) bool { return slices.Contains(cleared, field(item, "type")) })
}

func shorten(message string) string {
	if len(message) > maxMessage {
		message = message[:maxMessage] + "…"
	}
	return strings.ToValidUTF8(message, "")
}

// announce sends the events that the last pass did not have.
func (p *pass) announce() {
	for _, event := range p.report.events {
		if slices.Contains(p.announced, event) {
			continue
		}
		severity := corev1.EventTypeNormal
		if event.Warning {
			severity = corev1.EventTypeWarning
		}
		p.events.Event(p.xr, severity, event.Reason, shorten(p.redactor.Text(event.Message)))
	}
	p.announced = p.report.events
}
