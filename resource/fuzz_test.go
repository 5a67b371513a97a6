package resource

import (
	"bytes"
	"testing"
)

// FuzzEncoding holds that a file is written back as the bytes that it was read from.
func FuzzEncoding(f *testing.F) {
	for _, data := range []string{"a: é\r\n", "\ufeffa\rb\r", "\xff\xfea\x00\r\x00\n\x00", "\x00a\xd8\x3d\xde\x00", "a\x00\x00\xd8", "a\x00b"} {
		f.Add([]byte(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if text, e, err := decode(string(data)); err == nil && !bytes.Equal(e.encode(text), data) {
			t.Errorf("%q is read as %q, and written as %q", data, text, e.encode(text))
		}
	})
}

// FuzzAssemble holds that a file whose resources are not edited keeps its text.
func FuzzAssemble(f *testing.F) {
	const a = "apiVersion: v1\nkind: A\nmetadata: {name: a}\n"
	for _, text := range []string{a, "# licence\n---\n" + a + "...\n---\nplain: data\n---\n" + a + "---\n", "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: A, metadata: {name: a}}"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		read := &file{name: "a.yaml", text: text}
		resources, _, err := read.parse(".", read.name)
		if err != nil || len(resources) == 0 {
			return
		}
		if written, err := read.assemble(resources, nil); err != nil || written != text {
			t.Errorf("%q is written as %q, %v", text, written, err)
		}
	})
}
