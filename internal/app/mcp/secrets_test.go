package mcp

import (
	"strings"
	"testing"
)

func TestMask(t *testing.T) {
	for name, test := range map[string]struct{ text, want string }{
		"short and equal values": {
			"kind: Secret # mine\nstringData: {a: x, b: y, c: x, empty: ''}\n---\nkind: ConfigMap\ndata: {a: x}\n",
			"kind: Secret # mine\nstringData: {a: '[redacted 1]', b: '[redacted 2]', c: '[redacted 1]', empty: ''}\n---\nkind: ConfigMap\ndata: {a: x}\n",
		},
		"block": {"kind: Secret\nstringData:\n  a: >\n    x\n    y\nz: 1\n", "kind: Secret\nstringData:\n  a: >-\n    [redacted 1]\nz: 1\n"},
		"alias": {
			"first: &v \"x\"\nkind: Secret\ndata: {a: *v, b: *v}\n",
			"first: &v \"[redacted 1]\"\nkind: Secret\ndata: {a: *v, b: *v}\n",
		},
		"nested JSON": {`{"items": [{"kind": "Secret", "data": {"a": 12}}]}`, `{"items": [{"kind": "Secret", "data": {"a": "[redacted 1]"}}]}`},
		"last applied": {
			`{"kind": "Secret", "metadata": {"annotations": {"` + lastAppliedAnnotation + `": "x"}}}`,
			`{"kind": "Secret", "metadata": {"annotations": {"` + lastAppliedAnnotation + `": "[redacted 1]"}}}`,
		},
		"connection details":   {`{"connectionDetails": {"a": "eA=="}}`, `{"connectionDetails": {"a": "[redacted 1]"}}`},
		"how they are derived": {"connectionDetails: [{name: a}]\n", "connectionDetails: [{name: a}]\n"},
		"no YAML":              {"a: b: [", "a: b: ["},
	} {
		got := newSecrets().mask(test.text)
		if unquoted := strings.NewReplacer(`'`, `"`); unquoted.Replace(got) != unquoted.Replace(test.want) {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, test.want)
		}
	}
}

func TestMaskWithARepeatedKey(t *testing.T) {
	if got := newSecrets().mask("kind: Secret\ndata:\n  a: xyz\n  a: xyz\ndata: {b: xyz}\n"); strings.Contains(got, "xyz") {
		t.Error(got)
	}
}

func TestHide(t *testing.T) {
	t.Setenv("SOME_TOKEN", "t0ken-value")
	t.Setenv("SOME_MONKEY", "capuchin")
	const begin, line = "-----BEGIN EC PRIVATE KEY-----", "\n+  MHcCAQEEIBase64Base64Base64"
	for text, want := range map[string]string{
		"t0ken-value for a capuchin":                       "[redacted] for a capuchin",
		"get https://me:p@ss@example.com:443/a@b":          "get https://me:[redacted]@example.com:443/a@b",
		"http://127.0.0.1:5000/fn@sha256:0a":               "http://127.0.0.1:5000/fn@sha256:0a",
		`"authorization": "Bearer a.b-c", next`:            `"authorization": "Bearer [redacted]", next`,
		begin + line + "\n+  end=\n-----END EC ...\nnext":  begin + "[redacted]-----END EC ...\nnext",
		begin + line + line + "\n@@ -9 +9 @@\n+next: hunk": begin + "[redacted]\n@@ -9 +9 @@\n+next: hunk",
	} {
		s := newSecrets()
		if got := s.hide(text); got != want || s.hide(got) != want {
			t.Errorf("got %q, then %q; want %q", got, s.hide(got), want)
		}
	}
}
