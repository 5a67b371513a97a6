package fieldpath

import (
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
)

// FuzzPath holds that what is set at a path is read there, and that the original is left as it was.
func FuzzPath(f *testing.F) {
	for _, text := range []string{"a.b[1].c", "a[example.org/x]", `a["b"][*]`, "[0]", "a..b", "new[3][4]"} {
		f.Add(text)
	}
	root, err := structpb.NewStruct(map[string]any{"a": map[string]any{"b": []any{nil, map[string]any{"c": 1}}}})
	if err != nil {
		f.Fatal(err)
	}
	original, value := proto.Clone(root), structpb.NewStringValue("set")
	f.Fuzz(func(t *testing.T, text string) {
		path := Parse(text)
		changed, err := path.Set(root, value)
		if !proto.Equal(root, original) {
			t.Fatalf("%q changed the original", text)
		}
		if err != nil || text == "" {
			return
		}
		if got, err := path.Get(changed); got != value {
			t.Errorf("%q reads %v, %v", text, got, err)
		}
	})
}
