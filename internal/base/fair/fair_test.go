package fair

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
)

// line records who has been granted what, in order.
type line struct {
	*Semaphore
	granted chan string
	release chan func()
}

func newLine(size, each int64) line {
	return line{NewSemaphore(size, each), make(chan string, 100), make(chan func(), 100)}
}

func (l line) ask(ctx context.Context, tenant string, amount int64, times int) {
	for range times {
		go func() {
			if release, err := l.Acquire(WithTenant(ctx, tenant), amount); err == nil {
				l.granted <- tenant
				l.release <- release
			}
		}()
		synctest.Wait()
	}
}

func (l line) releaseOldest() {
	(<-l.release)()
	synctest.Wait()
}

func (l line) expect(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for len(l.granted) > 0 {
		got = append(got, <-l.granted)
	}
	if !slices.Equal(got, want) {
		t.Errorf("granted to %q, want %q", got, want)
	}
}

func TestEachTenantLeavesRoomForTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLine(8, 8)
		for _, tenant := range []string{"a", "b", "c", "d", "e"} {
			l.ask(t.Context(), tenant, 1, 10)
		}
		l.expect(t, "a", "a", "a", "a", "b", "b", "c", "d")
		l.releaseOldest()
		l.expect(t, "e")

		l = newLine(8, 2)
		l.ask(t.Context(), "a", 1, 10)
		l.expect(t, "a", "a")
	})
}

func TestTenantsTakeTurnsAndALargeAmountIsNotPassed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLine(10, 10)
		l.ask(t.Context(), "a", 3, 1)
		l.ask(t.Context(), "large", 10, 2)
		l.ask(t.Context(), "b", 1, 1)
		l.expect(t, "a")
		for _, next := range []string{"large", "b", "large"} {
			l.releaseOldest()
			l.expect(t, next)
		}
		if l.releaseOldest(); l.Used() != 0 || len(l.tenants) != 0 {
			t.Errorf("%d is still lent to %d tenants", l.Used(), len(l.tenants))
		}
	})
}

func TestAWaiterThatLeavesHoldsUpNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLine(4, 4)
		ctx, leave := context.WithCancel(t.Context())
		l.ask(t.Context(), "a", 1, 1)
		l.ask(ctx, "large", 4, 1)
		l.ask(t.Context(), "b", 1, 1)
		leave()
		synctest.Wait()
		l.expect(t, "a", "b")
	})
}
