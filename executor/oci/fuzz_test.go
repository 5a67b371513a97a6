package oci

import (
	"fmt"
	"path"
	"testing"
)

// FuzzParseMount holds that a mount is below the root, and reads back as itself.
func FuzzParseMount(f *testing.F) {
	for _, text := range []string{"type=bind,src=/,dst=/a/../b,rw", "type=tmpfs,target=/t/", "type=volume,source=v,dst=/v,rw=false", "src=/,dst=/.."} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := ParseMount(text)
		if err != nil {
			return
		}
		if m.Target == "/" || path.Join("/", m.Target) != m.Target {
			t.Errorf("%q has the target %q", text, m.Target)
		}
		if again, err := ParseMount(fmt.Sprintf("type=%s,src=%s,dst=%s,rw=%t", m.Type, m.Source, m.Target, m.Writable)); err != nil || again != m {
			t.Errorf("%q reads as %+v, and then as %+v, %v", text, m, again, err)
		}
	})
}
