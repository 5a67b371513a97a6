package fieldpath_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object/fieldpath"
)

const document = `{"a": {"b.c": 1, "0": 2, "z": null}, "l": [{"v": 3}, null, {}], "s": "x"}`

func parse(t *testing.T, text string) *structpb.Value {
	t.Helper()
	value := &structpb.Value{}
	if err := protojson.Unmarshal([]byte(text), value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestMalformedPathsFailWhenUsed(t *testing.T) {
	for _, text := range []string{".a", "a.", "a..b", "a.[0]", "a[", "a[]", "a[b[c]", "a]"} {
		p := fieldpath.Parse(text)
		_, getErr := p.Get(nil)
		_, setErr := p.Set(nil, structpb.NewNullValue())
		_, expandErr := p.Expand(nil)
		for _, err := range []error{getErr, setErr, expandErr} {
			if err == nil || !strings.Contains(err.Error(), "unexpected") {
				t.Errorf("%s gives %v", text, err)
			}
		}
	}
}

func TestGet(t *testing.T) {
	tests := []struct {
		path, want, err string
		notFound        bool
	}{
		{path: "a[b.c]", want: "1"},
		{path: "a['b.c']", want: "1"},
		{path: "a.0", want: "2"},
		{path: "a['0']", want: "2"},
		{path: "l[0]v", want: "3"},
		{path: "a.z", want: "null"},
		{path: "", want: "null"},
		{path: "a[x.y].b", err: "a[x.y] not found", notFound: true},
		{path: "l[3]", err: "l[3] not found", notFound: true},
		{path: "a.z.b", err: "a.z is null", notFound: true},
		{path: "a.z[0]", err: "a.z is not an array"},
		{path: "a[0]", err: "a is not an array"},
		{path: "[0]", err: "the root is not an array"},
		{path: "l.v", err: "l is not an object"},
	}
	for _, test := range tests {
		got, err := fieldpath.Parse(test.path).Get(parse(t, document).GetStructValue())
		if test.err == "" {
			if err != nil || !proto.Equal(got, parse(t, test.want)) {
				t.Errorf("%s gives %v, %v, want %s", test.path, got, err, test.want)
			}
		} else if err == nil || !strings.HasPrefix(err.Error(), test.err) || errors.Is(err, fieldpath.ErrNotFound) != test.notFound {
			t.Errorf("%s gives %v, want %s", test.path, err, test.err)
		}
	}
}

func TestSet(t *testing.T) {
	tests := []struct{ path, field, want, err string }{
		{path: "n.m[1][0]", field: "n", want: `{"m": [null, [true]]}`},
		{path: "l[1].v", field: "l", want: `[{"v": 3}, {"v": true}, {}]`},
		{path: "l[4]", field: "l", want: `[{"v": 3}, null, {}, null, true]`},
		{path: "a.z", field: "a", want: `{"b.c": 1, "0": 2, "z": true}`},
		{path: "a.z.b", err: "a.z is not an object"},
		{path: "s[0]", err: "s is not an array"},
		{path: "l[1025]", err: "limit of 1024"},
	}
	for _, test := range tests {
		root := parse(t, document).GetStructValue()
		got, err := fieldpath.Parse(test.path).Set(root, structpb.NewBoolValue(true))
		if !proto.Equal(root, parse(t, document).GetStructValue()) {
			t.Errorf("%s changed its argument to %v", test.path, root)
		}
		if test.err == "" {
			if root.Fields[test.field] = parse(t, test.want); err != nil || !proto.Equal(got, root) {
				t.Errorf("%s gives %v, %v, want %v", test.path, got, err, root)
			}
		} else if err == nil || !strings.Contains(err.Error(), test.err) {
			t.Errorf("%s gives %v, want %s", test.path, err, test.err)
		}
	}
}

func TestExpand(t *testing.T) {
	root := parse(t, `{"m": {"p": [{"v": 1}, {}, null], "*": [{"v": 2}]}, "z": null, "s": "x"}`).GetStructValue()
	paths, err := fieldpath.Parse("m[*][*].v").Expand(root)
	var got []float64
	for _, path := range paths {
		value, getErr := path.Get(root)
		got, err = append(got, value.GetNumberValue()), errors.Join(err, getErr)
	}
	if want := []float64{2, 1}; err != nil || !slices.Equal(got, want) {
		t.Errorf("reached %v, %v, want %v", got, err, want)
	}
	if _, err := fieldpath.Parse("z[*]").Expand(root); !errors.Is(err, fieldpath.ErrNull) {
		t.Errorf("a null gives %v", err)
	}
	if _, err := fieldpath.Parse("s[*]").Expand(root); err == nil || errors.Is(err, fieldpath.ErrNotFound) {
		t.Errorf("a string gives %v", err)
	}
}
