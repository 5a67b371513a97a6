package live

import (
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/schema"
)

func TestPredict(t *testing.T) {
	const a, b = `'k:{"name":"a"}': {.: {}, "f:name": {}}`, `'k:{"name":"b"}': {.: {}, "f:name": {}}`
	for name, c := range map[string]struct {
		current, own, others, desired, want string
		unsure                              bool
	}{
		"defaults stay":          {`{x: 1, d: 2}`, `{"f:x": {}}`, `{}`, `{x: 3}`, `{x: 3, d: 2}`, false},
		"what is left out goes":  {`{x: 1, m: {z: 1, default: 2}}`, `{"f:x": {}, "f:m": {"f:z": {}}}`, `{}`, `{}`, `{}`, false},
		"what is shared stays":   {`{x: 1, m: {a: 1, b: 2}}`, `{"f:x": {}, "f:m": {"f:a": {}}}`, `{"f:x": {}, "f:m": {"f:b": {}}}`, `{}`, `{x: 1, m: {b: 2}}`, false},
		"an atomic map":          {`{m: {a: 1, b: 2}}`, `{"f:m": {}}`, `{}`, `{m: {a: 1}}`, `{m: {a: 1}}`, false},
		"an emptied map":         {`{m: {a: 1}}`, `{"f:m": {}}`, `{}`, `{m: {}}`, `{m: {a: 1}}`, true},
		"a map that was empty":   {`{m: {a: 1}}`, `{"f:m": {}}`, `{"f:m": {"f:a": {}}}`, `{m: {b: 2}}`, `{m: {a: 1, b: 2}}`, false},
		"an omitted empty value": {`{}`, `{"f:x": {}}`, `{}`, `{x: false, z: false}`, `{z: false}`, false},
		"an atomic list":         {`{l: [1, 2]}`, `{"f:l": {}}`, `{}`, `{l: [2]}`, `{l: [2]}`, false},
		"another's item":         {`{l: [{name: b}, {name: a, d: 1}]}`, `{"f:l": {` + a + `}}`, `{"f:l": {` + b + `}}`, `{l: [{name: a}]}`, `{l: [{name: b}, {name: a, d: 1}]}`, false},
		"an item goes":           {`{l: [{name: a}, {name: b}]}`, `{"f:l": {` + a + `, ` + b + `}}`, `{}`, `{l: [{name: b}]}`, `{l: [{name: b}]}`, false},
		"items change places":    {`{l: [{name: a}, {name: b}]}`, `{"f:l": {` + a + `, ` + b + `}}`, `{}`, `{l: [{name: b}, {name: a}]}`, `{l: [{name: b}, {name: a}]}`, false},
		"a port's protocol": {
			`{l: [{port: 80, protocol: TCP}]}`, `{"f:l": {'k:{"port":80,"protocol":"TCP"}': {.: {}, "f:port": {}}}}`, `{}`,
			`{l: [{port: 80}]}`, `{l: [{port: 80, protocol: TCP}]}`, false,
		},
		"an XR's references": {
			`{spec: {crossplane: {resourceRefs: [1], x: 1}}}`, `{"f:spec": {"f:crossplane": {"f:x": {}}}}`, `{}`, `{}`, `{spec: {crossplane: {resourceRefs: [1]}}}`, false,
		},
	} {
		parse := func(text string) *structpb.Struct {
			value, err := manifest.ParseValue([]byte(text))
			if err != nil {
				t.Fatal(name, err)
			}
			return value.GetStructValue()
		}
		got, unsure := Predict(t.Context(), &schema.Store{}, parse(c.current), parse(c.desired), Ownership{parse(c.own), parse(c.others)})
		if !proto.Equal(got, parse(c.want)) || unsure != c.unsure {
			t.Errorf("%s: got %v (unsure: %t), want %s", name, got.AsMap(), unsure, c.want)
		}
	}
}
