package watch

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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
		if same := Fingerprint(desired, changed) == Fingerprint(desired, parse(applied)); same != c.same {
			t.Errorf("%s to %s: same is %t", c.from, c.to, same)
		}
	}
}
