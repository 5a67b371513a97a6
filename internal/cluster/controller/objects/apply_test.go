package objects

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
)

func TestFingerprintIgnoresWhatAnApplyCannotChange(t *testing.T) {
	const applied = `{"kind": "Job", "metadata": {"uid": "u1", "resourceVersion": "5", "labels": {"a": "one"}}, "spec": {"n": 1}, "status": {"active": 1}}`
	parse := func(text string) *unstructured.Unstructured {
		o := &unstructured.Unstructured{}
		if err := o.UnmarshalJSON([]byte(text)); err != nil {
			t.Fatal(err)
		}
		return o
	}
	desired := parse(`{"kind": "Job", "spec": {"n": 1}}`)
	for _, c := range []struct {
		from, to string
		same     bool
	}{
		{`"5"`, `"6"`, true},
		{`"active": 1`, `"active": 0`, true},
		{`"n": 1`, `"n": 2`, false},
		{`"one"`, `"two"`, false},
		{`"u1"`, `"u2"`, false},
	} {
		changed := parse(strings.Replace(applied, c.from, c.to, 1))
		if same := fingerprintOf(desired, changed) == fingerprintOf(desired, parse(applied)); same != c.same {
			t.Errorf("%s to %s: same is %t", c.from, c.to, same)
		}
	}
}

func TestFieldManagersOfLongNamesFitAndDiffer(t *testing.T) {
	managerOf := func(name string) string {
		object := &cluster.Object{}
		object.Namespace, object.Name = "shop", name
		return (&run{object: object}).fieldManager()
	}
	long := strings.Repeat("x", 252)
	if a, b := managerOf(long+"a"), managerOf(long+"b"); a == b || len(a) > maxFieldManager {
		t.Errorf("got %q and %q", a, b)
	}
	if got := managerOf("web"); got != "fnpipe.dev/object/shop/web" {
		t.Errorf("got %q", got)
	}
}
