package yamltree

import (
	"fmt"
	"reflect"
	"testing"
)

func TestRepeat(t *testing.T) {
	many := ""
	for i := range 100 {
		many += fmt.Sprintf("k%d: v\n", i)
	}
	for text, want := range map[string]*Repeat{
		"a: 1\nb: {a: 1}\nc: [a, b, a]\n":     nil,
		"a: &a {x: 1}\nb: {<<: *a, <<: *a}\n": nil,
		"a: 1\na: 2\nb:\n  c: 1\n  c: 2\n":    {"a", 2, 1},
		"{\"a\": 1,\n\"b\": 2,\n\"a\": 3}":    {"a", 3, 1},
		many:                                  nil,
		many + "k7: again\n":                  {"k7", 101, 8},
	} {
		docs, err := Parse(text)
		if err != nil || !reflect.DeepEqual(docs[0].Repeat(), want) {
			t.Errorf("%.40q: got %+v, %v, want %+v", text, docs[0].Repeat(), err, want)
		}
	}
}
