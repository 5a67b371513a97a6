package fieldpath

import (
	"encoding/json"
	"fmt"
	"testing"
)

func plainRoot() map[string]any {
	return map[string]any{"big": int64(9007199254740993), "list": []any{"a"}, "none": nil}
}

func TestLookup(t *testing.T) {
	for path, want := range map[string]string{
		"big":      "9007199254740993 <nil>",
		"list[0]":  "a <nil>",
		"list[1]":  "<nil> list[1] not found",
		"gone.x":   "<nil> gone not found",
		"none.x":   "<nil> none is null, so its fields are not found",
		"list.x":   "<nil> list is not an object",
		"big[0]":   "<nil> big is not an array",
		"list[0]]": `<nil> field path "list[0]]": unexpected ']' at offset 7`,
	} {
		value, err := Parse(path).Lookup(plainRoot())
		if got := fmt.Sprintf("%v %v", value, err); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestStore(t *testing.T) {
	for path, want := range map[string]string{
		"list[2].x":  `{"big":9007199254740993,"list":["a",null,{"x":1}],"none":null}`,
		"none[a.b]":  `{"big":9007199254740993,"list":["a"],"none":{"a.b":1}}`,
		"big.x":      "big is not an object",
		"[0]":        "the root is not an array",
		"list[1025]": `field path "list[1025]": index 1025 is over the limit of 1024`,
	} {
		root := plainRoot()
		err := Parse(path).Store(root, 1)
		got, _ := json.Marshal(root)
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}
