package yamltree

import (
	"fmt"
	"strings"
	"testing"
)

func reconciled(t testing.TB, source, output string) string {
	t.Helper()
	doc := parseOne(t, source)
	got, err := doc.Render(ReconcileReencoded(doc.Root, parseOne(t, output).Root))
	if err != nil {
		t.Fatal(err)
	}
	return got
}

// The outputs are those of PyYAML, as YAML or JSON.
func TestATripThroughYAML11ChangesNothing(t *testing.T) {
	for source, output := range map[string]string{
		`commit: "1234e56"`:                "commit: 1234e56",
		`account: '012345678901'`:          "account: 012345678901",
		`mode: "0o17"`:                     "mode: 0o17",
		"ports: [22:22, -1:30, 1:30.5]":    "ports: [1342, -90, 90.5]",
		"on: push # when\nno: 1\nz: 2":     "z: 2\nfalse: 1\ntrue: push",
		"0x10: a\n~: b\nOff: {k: 1.0}":     `{"16": a, "null": b, "false": {k: 1}}`,
		"at: 2001-12-14t21:59:43.10-05:00": "at: 2001-12-14 21:59:43.100000-05:00",
		"key: !!binary aGVsbG8=":           "key: !!binary |\n  aGVsbG8=\n",
	} {
		if got := reconciled(t, source, output); got != source {
			t.Errorf("%q became %q", source, got)
		}
	}
}

func TestAnEditIsNotTakenForARespelling(t *testing.T) {
	for source, output := range map[string]string{
		`a: "5"`:    "a: 5",
		`a: "1.5"`:  "a: 1.5",
		`a: "0644"`: "a: 0644",
		`a: "true"`: "a: true",
		"a: 22:22":  "a: 1343",
		"a: yes":    "a: false",
		"on: 1":     "false: 1",
		`"on": 1`:   "true: 1",
	} {
		if got := reconciled(t, source, output); strings.TrimSpace(got) != output {
			t.Errorf("%q edited to %q became %q", source, output, got)
		}
	}
}

func TestANewCommentMayBeTheStartOfAnOldOne(t *testing.T) {
	const source, output = "a: 1\n# step 10\nb: 2\n", "a: 1\n# step 10\nb: 2\n# step 1\nc: 3\n"
	if got := reconciled(t, source, output); got != output {
		t.Errorf("got %q", got)
	}
}

// The time for each entry should not grow with their number.
func BenchmarkNewComments(b *testing.B) {
	for _, entries := range []int{1000, 10000} {
		var text strings.Builder
		for i := range entries {
			fmt.Fprintf(&text, "# old %d\nk%d: v # old\n", i, i)
		}
		output := strings.ReplaceAll(text.String(), "old", "new")
		b.Run(fmt.Sprint(entries), func(b *testing.B) {
			for b.Loop() {
				reconciled(b, text.String(), output)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*entries), "ns/entry")
		})
	}
}
