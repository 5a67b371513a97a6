package composite

import (
	"crypto/rand"
	"slices"
	"testing"
	"time"
)

// change notes a new version twice, as for a resource that a pass read twice.
func change(d *damper, resource string, now time.Time) bool {
	version := rand.Text()
	d.note(resource, version, now)
	return d.note(resource, version, now)
}

func TestOnlyAStatusThatChangesByItselfIsDamped(t *testing.T) {
	var d damper
	now := time.Unix(0, 0)
	for range 10 * burst {
		if change(&d, rand.Text(), now) || change(&d, itself, now) {
			t.Fatal("a status that follows other resources is damped")
		}
	}
	for range burst {
		change(&d, itself, now)
	}
	if !change(&d, itself, now) {
		t.Error("a status that feeds on itself is not damped")
	}
}

func TestDamper(t *testing.T) {
	var d damper
	now := time.Unix(0, 0)
	for range 10 * burst {
		if now = now.Add(time.Second); change(&d, "heartbeat", now) {
			t.Fatal("one change a second is damped")
		}
	}
	for i := range burst {
		if change(&d, "restless", now) {
			t.Fatalf("change %d of a burst is damped", i+1)
		}
	}
	if !change(&d, "restless", now) || change(&d, "heartbeat", now) {
		t.Fatal("past the burst, that resource and no other must be damped")
	}
	// Each damped pass changes it once more.
	for range 100 {
		if now = now.Add(dampedInterval); !change(&d, "restless", now) {
			t.Fatal("a loop that the passes drive came free")
		}
	}
	if got := d.damped(now); !slices.Equal(got, []string{"restless"}) {
		t.Fatalf("damped: %q", got)
	}
	if got := d.damped(now.Add(calmAfter)); len(got) > 0 || len(d.buckets) > 0 {
		t.Fatalf("after a rest %q are damped, and %d remembered", got, len(d.buckets))
	}
}

func TestChurnDampsEveryResource(t *testing.T) {
	var d damper
	now := time.Unix(0, 0)
	for range burst + 1 {
		change(&d, churn, now)
	}
	if !change(&d, "a new name", now) {
		t.Error("a resource with a new name escapes")
	}
}
