package oci

import (
	"strings"
	"testing"
)

func TestParseMount(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for text, want := range map[string]Mount{
		"type=bind,src=.,dst=/a/../b":          {Bind, dir, "/b", false},
		"source=.,target=/b,rw=true":           {Bind, dir, "/b", true},
		"type=tmpfs,dst=/b":                    {Tmpfs, "", "/b", true},
		"type=volume,src=data,dst=/b,rw=false": {Volume, "data", "/b", false},
	} {
		if got, err := ParseMount(text); got != want || err != nil {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"/a:/b":                    "unknown key",
		"type=nfs,src=.,dst=/b":    "type must be",
		"src=.,dst=b":              "absolute path",
		"src=.,dst=/":              "absolute path",
		"dst=/b":                   "needs a src",
		"src=.,dst=/b,rw=perhaps":  "rw must be",
		"src=no-such-thing,dst=/b": "no-such-thing",
	} {
		if _, err := ParseMount(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
