package mcp

import "testing"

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
