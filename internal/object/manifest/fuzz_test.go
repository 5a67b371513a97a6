package manifest

import (
	"testing"
)

// FuzzParse holds that whatever is accepted is an object.
func FuzzParse(f *testing.F) {
	for _, text := range []string{"kind: A\non: yes\n---\n# note\n---\n{kind: B}", "apiVersion: v1\nkind: List\nitems: [&a {kind: A}, *a]"} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		documents, err := Parse("f", data)
		if err != nil {
			return
		}
		for _, d := range documents {
			if d.Object == nil {
				t.Errorf("%s is no object", d.Position())
			}
		}
	})
}
