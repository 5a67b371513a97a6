package sensitive

import (
	"reflect"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/fnpipe/fnpipe/internal/base/textdiff"
)

var sameQuotes = strings.NewReplacer(`'`, `"`)

func TestMask(t *testing.T) {
	const applied = `{metadata: {annotations: {` + lastAppliedAnnotation + `: `
	for name, test := range map[string]struct{ text, want string }{
		"documents": {
			"kind: Secret # mine\nstringData: {a: x, empty: ''}\n---\nkind: ConfigMap\ndata: {a: x}\n",
			"kind: Secret # mine\nstringData: {a: '***', empty: ''}\n---\nkind: ConfigMap\ndata: {a: x}\n",
		},
		"block":   {"kind: Secret\nstringData:\n  a: >\n    x\n    y\nz: 1\n", "kind: Secret\nstringData:\n  a: >-\n    ***\nz: 1\n"},
		"CRLF":    {"\ufeffkind: Secret\r\ndata:\r\n  a: eA==\r\n", "\ufeffkind: Secret\r\ndata:\r\n  a: '***'\r\n"},
		"comment": {"kind: Secret\ndata:\n  a: YmFy # bar\n", "kind: Secret\ndata:\n  a: '***' # ***\n"},
		"alias":   {"first: &v \"x\"\nkind: Secret\ndata: {a: *v, b: *v}\n", "first: &v '***'\nkind: Secret\ndata: {a: *v, b: *v}\n"},
		"merge":   {"base: &b {a: x}\nkind: Secret\ndata: {<<: *b}\n", "base: &b {a: '***'}\nkind: Secret\ndata: {<<: *b}\n"},
		"repeats": {"kind: Secret\ndata: {a: x, a: z}\ndata: {b: x}\n", "kind: Secret\ndata: {a: '***', a: '***'}\ndata: {b: '***'}\n"},
		"List":    {`{"items": [{"kind": "Secret", "data": {"a": 12}}]}`, `{"items": [{"kind": "Secret", "data": {"a": "***"}}]}`},
		"SecretList": {
			"{kind: SecretList, items: [{data: {a: x}}]}", "{kind: SecretList, items: [{data: {a: '***'}}]}",
		},
		"Object": {
			"{kind: Object, spec: {manifest: {kind: Secret, data: {a: x}}}}", "{kind: Object, spec: {manifest: {kind: Secret, data: {a: '***'}}}}",
		},
		"last applied": {applied + `x}}, kind: Secret}`, applied + `'***'}}, kind: Secret}`},
		"last applied to an Object": {
			applied + `'{"spec":{"kind":"Secret","data":{"a":"x"}}}'}}, kind: Object}`, applied + `'***'}}, kind: Object}`,
		},
		"last applied with a reference": {
			applied + `'{"ref":{"kind":"Secret"}}'}}, kind: Gateway}`, applied + `'{"ref":{"kind":"Secret"}}'}}, kind: Gateway}`,
		},
		"request": {
			`{"observed": {"composite": {"connectionDetails": {"a": "eA=="}}}, "credentials": {"c": {"credentialData": {"data": {"a": "eA=="}}}}}`,
			`{"observed": {"composite": {"connectionDetails": {"a": "***"}}}, "credentials": {"c": {"credentialData": {"data": {"a": "***"}}}}}`,
		},
		"schema":          {"{kind: X, connectionDetails: {type: array}}", "{kind: X, connectionDetails: {type: array}}"},
		"no YAML":         {"a: b: [", "a: b: ["},
		"a broken Secret": {"kind: Secret\ndata: {a: x", withheld},
	} {
		if got, _ := Mask(test.text); sameQuotes.Replace(got) != sameQuotes.Replace(test.want) {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, test.want)
		}
	}
}

func TestDiffShowsWhichKeysChange(t *testing.T) {
	secret := func(name string, entries ...string) string {
		return "---\nkind: Secret\nmetadata: {name: " + name + "}\nstringData:\n  " + strings.Join(entries, "\n  ") + "\n"
	}
	for name, test := range map[string]struct{ before, after, want string }{
		"keys": {
			secret("a", "same: 1", "changed: 1", "gone: 1"), secret("a", "same: 1", "changed: 2", "new: 1"),
			`-changed: "*** (before)"|-gone: "***"|+changed: "*** (after)"|+new: "***"`,
		},
		"swapped": {
			secret("a", "k: 1") + secret("b", "k: 2"), secret("a", "k: 2") + secret("b", "k: 1"),
			`-k: "*** (before)"|+k: "*** (after)"|-k: "*** (before)"|+k: "*** (after)"`,
		},
		"renamed": {
			secret("a", "same: 1", "k: 1"), secret("b", "same: 1", "k: 2"),
			`-metadata: {name: a}|+metadata: {name: b}|-k: "*** (before)"|+k: "*** (after)"`,
		},
		"deleted": {secret("a", "k: 1"), "", `----|-kind: Secret|-metadata: {name: a}|-stringData:|-k: "***"`},
		"copied": {
			"{}\n" + secret("a", "k: correct-horse", "user: admin"), "{url: admin@correct-horse}\n" + secret("a", "k: correct-horse", "user: admin"),
			`-{}|+{url: admin@[redacted]}`,
		},
	} {
		var out strings.Builder
		if err := (Diff{Known: &Values{}}).Write(&out, textdiff.Side{Text: test.before}, textdiff.Side{Text: test.after}); err != nil {
			t.Fatal(err)
		}
		var changed []string
		for _, line := range strings.Split(out.String(), "\n")[2:] {
			if strings.IndexAny(line, "+-") == 0 {
				changed = append(changed, line[:1]+strings.TrimSpace(line[1:]))
			}
		}
		if got := sameQuotes.Replace(strings.Join(changed, "|")); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestValuesOfARequest(t *testing.T) {
	var req fnv1.RunFunctionRequest
	err := protojson.Unmarshal([]byte(`{
		"credentials": {"c": {"credentialData": {"data": {"k": "Y3JlZGVudGlhbA=="}}}},
		"observed": {"resources": {"db": {"connectionDetails": {"k": "b2JzZXJ2ZWQ="}}}},
		"desired": {
			"composite": {"connectionDetails": {"k": "ZGVzaXJlZA=="}},
			"resources": {"o": {"resource": {"spec": {"manifest": {"kind": "Secret", "stringData": {"k": "nested", "pin": "4711"}}}}}}},
		"requiredResources": {"r": {"items": [{"resource": {"kind": "Secret", "data": {"k": "cmVxdWlyZWQ=", "raw": "not-encoded"},
			"metadata": {"annotations": {"copy": "{\"kind\":\"Secret\",\"stringData\":{\"k\":\"earlier\"}}"}}}}]}}}`), &req)
	if err != nil {
		t.Fatal(err)
	}
	var v Values
	v.AddRequest(&req)
	for _, value := range []string{"credential", "observed", "ZGVzaXJlZA==", "nested", "required", "cmVxdWlyZWQ=", "not-encoded", "earlier"} {
		if got := v.Text("a " + value + " b"); got != "a [redacted] b" {
			t.Errorf("%s shows as %q", value, got)
		}
	}
	type object = map[string]any
	got := v.Data(object{"a": []any{"nested!", 4711.0, 1.0, true}, "b": object{"kind": "Secret", "data": object{"k": "x"}}})
	want := object{"a": []any{"[redacted]!", "[redacted]", 1.0, true}, "b": object{"kind": "Secret", "data": object{"k": "[redacted]"}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestNothingIsSearchedWithoutAMessage(t *testing.T) {
	var v Values
	v.Later(func() { t.Error("it was searched") })
	if v.Text("") != "" || v.Error(nil) != nil {
		t.Error("something came of nothing")
	}
}
