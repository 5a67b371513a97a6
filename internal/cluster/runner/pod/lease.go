package pod

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
)

// lease shows that a replica lives. It owns the replica's pods, so when another
// replica deletes it for going silent, Kubernetes collects them.
type lease struct {
	Options
	writer client.Writer
	reader client.Reader

	uid atomic.Value // types.UID
	// seen is when each version of another's lease was first listed. No other clock is trusted.
	seen map[string]time.Time
}

func (l *lease) owner() metav1.OwnerReference {
	uid, _ := l.uid.Load().(types.UID)
	return metav1.OwnerReference{APIVersion: "coordination.k8s.io/v1", Kind: "Lease", Name: l.Replica, UID: uid}
}

// hold renews the lease until ctx ends, and then gives it up.
func (l *lease) hold(ctx context.Context) {
	for renewals := time.Tick(l.LeaseDuration / 6); ; {
		select {
		case <-renewals:
			if err := l.renew(ctx); err != nil && ctx.Err() == nil {
				slog.Warn("cannot renew the lease", "error", err)
			}
		case <-ctx.Done():
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
			defer cancel()
			own := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: l.Namespace, Name: l.Replica}}
			if err := l.writer.Delete(ctx, own); client.IgnoreNotFound(err) != nil {
				slog.Warn("cannot give up the lease; another replica will collect the pods", "error", err)
			}
			return
		}
	}
}

// renew also deletes the leases that have expired.
func (l *lease) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, l.LeaseDuration)
	defer cancel()
	var list coordinationv1.LeaseList
	if err := l.reader.List(ctx, &list, client.InNamespace(l.Namespace), client.MatchingLabels{managerLabel: runnerapi.Name}); err != nil {
		l.seen = nil // the others may not have been able to renew either
		return err
	}
	own := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: l.Namespace, Name: l.Replica, Labels: l.ownLabels()}}
	seen := map[string]time.Time{}
	var errs []error
	for _, item := range list.Items {
		since, known := l.seen[item.ResourceVersion]
		switch seconds := item.Spec.LeaseDurationSeconds; {
		case item.Name == l.Replica:
			own = &item
		case !known:
			seen[item.ResourceVersion] = time.Now()
		case seconds != nil && time.Since(since) > time.Duration(*seconds)*time.Second:
			slog.Info("collecting the pods of a replica that is gone", "replica", item.Name)
			errs = append(errs, client.IgnoreNotFound(l.writer.Delete(ctx, &item, client.Preconditions{ResourceVersion: &item.ResourceVersion})))
		default:
			seen[item.ResourceVersion] = since
		}
	}
	l.seen = seen
	return errors.Join(append(errs, l.write(ctx, own))...)
}

func (l *lease) write(ctx context.Context, own *coordinationv1.Lease) (err error) {
	own.Spec = coordinationv1.LeaseSpec{
		HolderIdentity: &l.Replica, LeaseDurationSeconds: new(int32(l.LeaseDuration.Seconds())), RenewTime: new(metav1.NowMicro()),
	}
	if own.UID == "" {
		err = l.writer.Create(ctx, own)
	} else {
		err = l.writer.Update(ctx, own)
	}
	if err == nil {
		l.uid.Store(own.UID)
	}
	return err
}
