package dotpath

import (
	"testing"

	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// FuzzPath holds that a path finds the field that it has created, and that reading changes nothing.
func FuzzPath(f *testing.F) {
	for _, text := range []string{"a.[name=x].b", "a.0.name", "a.-", "m.[example.com/k]", `m.k\.l`, "n.[=v]", "a.[name=x.y"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		root, _ := yamltree.ParseValue("a: [&x {name: x}, *x]\nm: {k: v}\n")
		original := root.Clone()
		if many, err := Parse(Split(text), Multiple); err == nil {
			_, _ = many.Find(root, Read)
			if !yamltree.Equal(root, original) {
				t.Fatalf("reading %q changed the tree", text)
			}
		}
		path, err := Parse(Split(text), Single)
		if err != nil {
			return
		}
		created, err := path.Find(root, Create)
		if err != nil || len(created) == 0 {
			return
		}
		if found, err := path.Find(root, Read); len(created) != 1 || len(found) != 1 || found[0].Node != created[0].Node {
			t.Errorf("%q creates %d fields, and then finds %d, %v in\n%s", text, len(created), len(found), err, yamltree.Encode(root))
		}
	})
}
