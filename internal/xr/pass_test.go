package xr_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr"
)

func TestTheOrderOfWrites(t *testing.T) {
	for _, c := range []struct {
		name, next, own, crossplane string
		orphaned                    int
	}{
		{"at rest", "a=ConfigMap/a", "apply ConfigMap/a", "apply ConfigMap/a", 0},
		{"replaced", "b=ConfigMap/b", "patch, apply ConfigMap/b, delete ConfigMap/a, status", "delete ConfigMap/a, patch, apply ConfigMap/b", 0},
		{"renamed in the pipeline", "b=ConfigMap/a", "patch, apply ConfigMap/a", "delete ConfigMap/a, apply ConfigMap/a", 0},
		{"of a new kind", "a=Secret/a", "patch, apply Secret/a, delete ConfigMap/a, status", "patch, apply Secret/a", 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			for dialect, want := range map[xr.Dialect]string{xr.Own: c.own, xr.Crossplane: c.crossplane} {
				r := newRig(t, dialect, "a=ConfigMap/a")
				r.expectWrites("patch, apply ConfigMap/a, status")
				r.desired = []string{c.next}
				if got := len(r.expectWrites(want).Orphaned); dialect == xr.Own && got > 0 || dialect == xr.Crossplane && got != c.orphaned {
					t.Errorf("%d are orphaned in %+v", got, dialect)
				}
			}
		})
	}
}

// The names differ on every pass, so only the references can find what was made.
func TestACrashAtAnyWriteLeaksAndDuplicatesNothing(t *testing.T) {
	for _, dialect := range []xr.Dialect{xr.Own, xr.Crossplane} {
		for writes, crashed := 0, true; crashed; writes++ {
			r := newRig(t, dialect, "old=ConfigMap/old")
			r.pass()
			crashed = false
			r.desired, r.fail = []string{"a=ConfigMap/a1", "b=ConfigMap/b1"}, func(string) error {
				if crashed = crashed || len(r.log) == writes; crashed {
					return errCrash
				}
				return nil
			}
			r.pass()
			made := r.log
			r.desired, r.fail = []string{"a=ConfigMap/a2", "b=ConfigMap/b2"}, nil
			r.pass()
			r.pass()

			var existing, recorded []string
			all, _ := r.List(t.Context(), xr.Query{Identity: configMap("")})
			for _, o := range all {
				existing = append(existing, short(o))
			}
			for _, ref := range xr.Refs(r.get(app), nil) {
				recorded = append(recorded, ref.Kind+"/"+ref.Name)
			}
			if slices.Sort(existing); len(existing) != 2 || !slices.Equal(existing, recorded) {
				t.Errorf("after %q: %q exist, and %q are recorded", made, existing, recorded)
			}
			for _, write := range made {
				if name, applied := strings.CutPrefix(write, "apply "); applied && !slices.Contains(existing, name) {
					t.Errorf("after %q: %s was replaced", made, name)
				}
			}
		}
	}
}

func refusing(refused string, err error) func(string) error {
	return func(write string) error {
		if write == refused {
			return err
		}
		return nil
	}
}

func TestFailures(t *testing.T) {
	r := newRig(t, xr.Own, "a=ConfigMap/a")
	r.pass()
	r.desired = []string{"b=ConfigMap/b", "c=ConfigMap/c"}

	r.respond = func(_ *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse) {
		rsp.Results = []*fnv1.Result{{Severity: fnv1.Severity_SEVERITY_FATAL}}
	}
	r.expectWrites("status")
	r.respond, r.fail = nil, refusing("patch", xr.ErrStale)
	if result := r.expectWrites(""); !errors.Is(result.Failure, xr.ErrStale) {
		t.Errorf("a stale XR gives %v", result.Failure)
	}
	// One failed apply does not stop the other, but stops the deletion.
	r.fail = refusing("apply ConfigMap/b", errCrash)
	r.expectWrites("patch, apply ConfigMap/c, status")
	// What has changed since it was read may be another's by now.
	r.fail = refusing("delete ConfigMap/a", xr.ErrStale)
	if result := r.expectWrites("apply ConfigMap/b, apply ConfigMap/c, status"); result.Failure != nil || len(result.Deleted) > 0 {
		t.Errorf("a stale deletion gives %v, and deletes %v", result.Failure, result.Deleted)
	}
}

func TestARefusalShowsNoSecret(t *testing.T) {
	const password = "correct-horse"
	refusal := apierrors.NewInvalid(schema.GroupKind{Kind: "Any"}, password, nil)
	for _, refused := range []string{"apply ConfigMap/a", "status"} {
		r := newRig(t, xr.Own, "a=ConfigMap/a")
		r.respond = func(_ *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse) {
			rsp.Desired.Composite = &fnv1.Resource{ConnectionDetails: map[string][]byte{"password": []byte(password)}}
		}
		r.fail = func(write string) error {
			if write != refused {
				return nil
			}
			r.fail = nil
			return refusal
		}
		result := r.pass()
		if told := fmt.Sprint(result.Failure, result.Composite.AsMap()); strings.Count(told, "is invalid") != 2 || strings.Contains(told, password) {
			t.Errorf("a refused %s gives %s", refused, told)
		}
	}
}

func TestAReferenceGivesNoRight(t *testing.T) {
	const meta = `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %s, annotations: {crossplane.io/composition-resource-name: %[2]s}%s}}`
	for _, dialect := range []xr.Dialect{xr.Own, xr.Crossplane} {
		r := newRig(t, dialect)
		r.Put(r.parse(fmt.Sprintf(meta, "shop", "theirs", ", ownerReferences: [{uid: u-2, controller: true}]")))
		r.Put(r.parse(fmt.Sprintf(meta, "shop", "loose", "")))
		r.Put(r.parse(fmt.Sprintf(meta, "bank", "far", ", ownerReferences: [{uid: u-1, controller: true}]")))
		r.edit(app, `spec: {crossplane: {resourceRefs: [{apiVersion: v1, kind: ConfigMap, name: theirs},
  {apiVersion: v1, kind: ConfigMap, name: loose}, {apiVersion: v1, kind: ConfigMap, namespace: bank, name: far}]}}`)
		r.respond = func(req *fnv1.RunFunctionRequest, _ *fnv1.RunFunctionResponse) {
			if seen := req.GetObserved().GetResources(); dialect == xr.Own && len(seen) > 0 || dialect == xr.Crossplane && (len(seen) != 1 || seen["loose"] == nil) {
				t.Errorf("the function sees %v", seen)
			}
		}
		r.expectWrites("patch, status")
	}
}

func TestWhatCannotBeTheXRs(t *testing.T) {
	for desired, want := range map[string]string{
		"a=ConfigMap/theirs": "it is controlled by App y",
		"a=Namespace/wide":   "cannot compose a cluster-scoped kind",
	} {
		for _, dialect := range []xr.Dialect{xr.Own, xr.Crossplane} {
			r := newRig(t, dialect, desired)
			r.Put(r.parse(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: theirs, ownerReferences: [{kind: App, name: "y", uid: u-2, controller: true}]}}`))
			if dialect == xr.Crossplane {
				if result := r.pass(); result.Failure != nil || !strings.Contains(fmt.Sprint(result.Desired[0].Doubt), want) {
					t.Errorf("%s: failure %v, doubt %v", desired, result.Failure, result.Desired[0].Doubt)
				}
			} else if result := r.expectWrites("patch, status"); !strings.Contains(fmt.Sprint(result.Failure), want) || len(xr.Refs(result.Composite, nil)) > 0 {
				t.Errorf("%s: failure %v, references %v", desired, result.Failure, xr.Refs(result.Composite, nil))
			}
		}
	}
}

func TestAnApprovalIsForOneObjectOnly(t *testing.T) {
	r := newRig(t, xr.Own, "a=ConfigMap/a", "b=ConfigMap/b")
	r.composition.Spec.ResourceRemoval = "RequireApproval"
	r.pass()
	r.desired = nil
	if held := r.expectWrites("status").Held; len(held) != 2 {
		t.Fatalf("%v are held", held)
	}
	r.edit(configMap("a"), `metadata: {uid: first-a}`)
	r.edit(app, `metadata: {annotations: {fnpipe.dev/approve-deletion: "other, first-a"}}`)
	r.expectWrites("delete ConfigMap/a, status")

	r.desired = []string{"a=ConfigMap/a"}
	r.pass()
	r.desired = nil
	r.expectWrites("status")
	r.edit(app, `metadata: {deletionTimestamp: "2024-01-01T00:00:00Z"}`)
	r.expectWrites("delete ConfigMap/a, delete ConfigMap/b, status")
}

func TestDeletingAnXR(t *testing.T) {
	for _, c := range []struct {
		dialect    xr.Dialect
		finalizers string
		passes     []string
	}{
		{xr.Own, xr.Own.Finalizer, []string{"delete ConfigMap/a, status", "patch"}},
		{xr.Own, xr.Own.Finalizer + ", orphan", []string{"patch", ""}},
		{xr.Own, "example.org/other", []string{""}},
		{xr.Crossplane, xr.Crossplane.Finalizer, []string{"delete ConfigMap/a, patch"}},
	} {
		r := newRig(t, c.dialect, "a=ConfigMap/a")
		r.pass()
		r.respond = func(*fnv1.RunFunctionRequest, *fnv1.RunFunctionResponse) { t.Error("a function ran") }
		r.edit(app, `metadata: {deletionTimestamp: "2024-01-01T00:00:00Z", finalizers: [`+c.finalizers+`]}`)
		for _, want := range c.passes {
			r.expectWrites(want)
		}
		if left := object.Finalizers(r.get(app)); slices.Contains(left, c.dialect.Finalizer) {
			t.Errorf("of %s, %q are left", c.finalizers, left)
		}
	}
}

func TestAConditionKeepsItsTimeWhileItKeepsItsStatus(t *testing.T) {
	r := newRig(t, xr.Own)
	respondWith := func(conditions ...*fnv1.Condition) {
		r.respond = func(_ *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse) { rsp.Conditions = conditions }
		r.pass()
	}
	const yes, no = fnv1.Status_STATUS_CONDITION_TRUE, fnv1.Status_STATUS_CONDITION_FALSE
	respondWith(&fnv1.Condition{Type: "Same", Status: yes}, &fnv1.Condition{Type: "Flips", Status: yes}, &fnv1.Condition{Type: "Other", Status: yes})
	r.edit(app, `metadata: {generation: 2}`)
	r.reconciler.Now = r.reconciler.Now.Add(time.Minute)
	respondWith(&fnv1.Condition{Type: "Same", Status: no}, &fnv1.Condition{Type: "Same", Status: yes, Reason: "New"}, &fnv1.Condition{Type: "Flips", Status: no})

	var got []string
	conditions, _ := object.Conditions(r.get(app))
	for _, c := range conditions {
		got = append(got, fmt.Sprint(c.Type, " ", c.Status, " ", c.LastTransitionTime[11:16], " ", c.ObservedGeneration))
	}
	want := []string{"Responsive True 00:00 2", "Same True 00:00 2", "Flips False 00:01 2", "Other True 00:00 1", "Synced True 00:00 2", "Ready True 00:00 2"}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestShortenCutsBetweenCharacters(t *testing.T) {
	if got := xr.Shorten(strings.Repeat("€", 4096)); !utf8.ValidString(got) || len(got) > 4096+len("…") || !strings.HasSuffix(got, "€…") {
		t.Errorf("%d bytes, ending in %q", len(got), got[len(got)-8:])
	}
}
