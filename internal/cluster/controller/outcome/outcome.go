// Package outcome turns the end of a reconcile of an Object or a collection
// into conditions, and into the decision whether to try again.
package outcome

import (
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/xr"
)

// The types of condition.
const (
	Synced = "Synced"
	Ready  = "Ready"
)

// The reasons for Synced=False that Objects and collections share.
const (
	AccessDenied = "AccessDenied"
	BadConfig    = "ProviderConfigUnusable"
	InvalidSpec  = "InvalidSpec"
	Paused       = "ReconcilePaused"
	Unreachable  = "Unreachable"
	Waiting      = "Waiting"
)

// conflictDelay lets a cache catch up with the write that won.
const conflictDelay = 200 * time.Millisecond

type problem struct {
	error
	reason  string
	blocked bool
}

func (p problem) Unwrap() error { return p.error }

// Blocked returns an error that only a change to something already read can
// end. The change wakes the reconciler, so there is no retry.
func Blocked(reason, format string, args ...any) error {
	return problem{fmt.Errorf(format, args...), reason, true}
}

// Because gives a reason to an error that is retried.
func Because(reason string, err error) error { return problem{err, reason, false} }

// Settled reports whether err is nil or from [Blocked].
func Settled(err error) bool {
	var p problem
	return err == nil || errors.As(err, &p) && p.blocked
}

// Reason returns the reason of the condition Synced.
func Reason(err error) string {
	var p problem
	switch {
	case err == nil:
		return "ReconcileSuccess"
	case errors.As(err, &p):
		return p.reason
	case apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
		return "Forbidden"
	case meta.IsNoMatchError(err):
		return "UnknownKind"
	default:
		return "ReconcileError"
	}
}

// CheckPause returns an error if the object has the pause annotation.
func CheckPause(object metav1.Object) error {
	if object.GetAnnotations()[crossplane.PausedAnnotation] == "true" {
		return Blocked(Paused, "the annotation %s is true", crossplane.PausedAnnotation)
	}
	return nil
}

// Conditions edits the conditions of one generation of an object.
type Conditions struct {
	List       *[]metav1.Condition
	Generation int64
}

// Set sets a condition, and cuts a long message.
func (c Conditions) Set(kind string, holds bool, reason, message string) {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(c.List, metav1.Condition{
		Type: kind, Status: status, Reason: reason, Message: xr.Shorten(message), ObservedGeneration: c.Generation,
	})
}

// Holds reports whether a condition is true of this generation.
func (c Conditions) Holds(kind string) bool {
	found := meta.FindStatusCondition(*c.List, kind)
	return found != nil && found.Status == metav1.ConditionTrue && found.ObservedGeneration == c.Generation
}

// Conclude sets Synced. A failure leaves Ready as it was last known.
func (c Conditions) Conclude(err error) {
	var message string
	if err != nil {
		message = err.Error()
	}
	c.Set(Synced, err == nil, Reason(err), message)
	if meta.FindStatusCondition(*c.List, Ready) == nil {
		c.Set(Ready, false, "Unavailable", "")
	}
}

// Result returns what a reconcile that ended with err should return.
func Result(err error) (reconcile.Result, error) {
	switch {
	case Settled(err):
		return reconcile.Result{}, nil
	case apierrors.IsConflict(err):
		return reconcile.Result{RequeueAfter: conflictDelay}, nil
	default:
		return reconcile.Result{}, err
	}
}

// Options returns a controller's options, which bound a pass and the wait before a retry.
func Options(workers int) controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: workers,
		ReconciliationTimeout:   2 * time.Minute,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](250*time.Millisecond, 30*time.Second),
	}
}
