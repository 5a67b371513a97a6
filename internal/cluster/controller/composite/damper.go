package composite

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
	"github.com/fnpipe/fnpipe/internal/xr"
)

const (
	// A resource may change burst times at once, and once a second from then on.
	burst = 50
	// dampedInterval is how long the changes of one that goes past that are held.
	dampedInterval = 10 * time.Second
	// calmAfter ends the damping. It is longer than dampedInterval, so a
	// loop that our own passes drive stays damped.
	calmAfter = 20 * time.Second
)

// The two things that are counted like a resource.
const (
	// churn is the list of composed resources, whose members may have a new name each time.
	churn = "the set of composed resources"
	// itself is the XR, whose status a function may make differ each time.
	itself = "its own status"
)

// damper slows down the resources that change without end. It counts each on its
// own, so one of them does not delay an XR's answer to the others.
type damper struct {
	mu      sync.Mutex
	buckets map[string]bucket
}

type bucket struct {
	used   float64
	last   time.Time
	damped bool
	// version is that of the last change, of which an XR hears once for each time it read the resource.
	version string
}

func (b bucket) at(now time.Time) bucket {
	quiet := now.Sub(b.last)
	if b.damped && quiet >= calmAfter {
		return bucket{}
	}
	b.used = max(0, b.used-quiet.Seconds())
	return b
}

// note counts a change, and reports whether it must wait.
func (d *damper) note(resource, version string, now time.Time) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.buckets == nil {
		d.buckets = map[string]bucket{}
	}
	b := d.buckets[resource].at(now)
	if b.version != version {
		b.used, b.last, b.version = b.used+1, now, version
		b.damped = b.damped || b.used > burst
		d.buckets[resource] = b
		// A change elsewhere is a good reason for one of the status.
		if own, counted := d.buckets[itself]; counted && resource != itself && !b.damped {
			own.used--
			d.buckets[itself] = own
		}
	}
	return b.damped || d.buckets[churn].at(now).damped
}

// damped lists the resources that are damped, and forgets those at rest.
func (d *damper) damped(now time.Time) (resources []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.buckets, func(resource string, b bucket) bool {
		if b = b.at(now); b.damped {
			resources = append(resources, resource)
		}
		return !b.damped && b.used == 0
	})
	slices.Sort(resources)
	return resources
}

// whyDamped is empty if nothing is.
func whyDamped(damped []string) string {
	if len(damped) == 0 {
		return ""
	}
	return "Changing too often, so looked at every " + dampedInterval.String() + ": " + strings.Join(xr.Bounded(damped), ", ")
}

// mustWait counts a change. A user's edit of the XR, or its deletion, never waits.
func (k *kind) mustWait(m *memory, request reconcile.Request, change watch.Change) bool {
	changed := change.New
	if changed == nil {
		changed = change.Old
	}
	if changed == nil {
		return false
	}
	resource, version := identify(changed).String(), changed.GetResourceVersion()
	if change.New == nil {
		version += " deleted"
	}
	if change.Source.Kind == k.gvk && requestFor(changed) == request {
		before, after := change.Old, change.New
		switch {
		case before == nil || after == nil:
			return false
		case !reflect.DeepEqual(k.recordedRefs(before), k.recordedRefs(after)):
			resource = churn
		case before.GetGeneration() != after.GetGeneration() || !maps.Equal(before.GetAnnotations(), after.GetAnnotations()):
			return false
		default:
			resource = itself
		}
	}
	return m.damper.note(resource, version, time.Now())
}

func (k *kind) recordedRefs(composite *unstructured.Unstructured) []any {
	field, _, _ := unstructured.NestedFieldNoCopy(composite.Object, k.definition.Setting("resourceRefs")...)
	refs, _ := field.([]any)
	return refs
}
