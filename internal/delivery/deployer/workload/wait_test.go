package workload

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fnpipe/fnpipe/deploy"
)

func TestAwaitOutlastsAnOutage(t *testing.T) {
	refused := errors.New("connection refused")
	for _, c := range []struct {
		failure  error
		failures int
		want     string
	}{
		{refused, 1, ""},
		{apierrors.NewServiceUnavailable("etcd has no leader"), 2, ""},
		{refused, 1000, "is not ready (context deadline exceeded): connection refused"},
		{apierrors.NewForbidden(schema.GroupResource{}, "", refused), 1, "forbidden"},
		{deploy.ErrNotFound, 1, deploy.ErrNotFound.Error()},
	} {
		t.Run(c.failure.Error(), func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			err := await(ctx, deploy.Request{}, &deploy.Result{}, func() (state State, _ error) {
				if c.failures--; c.failures >= 0 {
					return state, c.failure
				}
				state.Ready = true
				return state, nil
			})
			if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}
