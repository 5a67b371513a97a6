// Package xfntest runs tables of requests through a composition builtin.
package xfntest

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/fieldpath"
)

// Absent is the wanted value of a field that must not be there.
const Absent = "<absent>"

// Want maps field paths in a response's JSON form to their values, as YAML.
type Want map[string]string

// Case is one request and what must come of it.
type Case struct {
	Name string
	// From and Before bound the releases that the case holds for. It runs on each of them.
	From, Before builtin.Release
	// Input and Request are YAML; Request has the request's other fields.
	Input, Request string
	Want           Want
	// Warnings has a part of each warning, in order.
	Warnings []string
	// Fatal is a part of the fatal result, if one is wanted.
	Fatal string
}

// Run runs each case on every release that it holds for.
func Run(t *testing.T, definition builtin.Definition, cases []Case) {
	t.Helper()
	for _, c := range cases {
		releases := slices.DeleteFunc(slices.Clone(definition.Releases), func(r builtin.Release) bool {
			return !r.AtLeast(cmp.Or(c.From, r)) || (c.Before != "" && r.AtLeast(c.Before))
		})
		if len(releases) == 0 {
			t.Errorf("%s: holds for no release", c.Name)
		}
		for _, release := range releases {
			t.Run(c.Name+"/"+string(release), func(t *testing.T) {
				c.check(t, call(t, definition, release, Request(t, c.Input, c.Request)))
			})
		}
	}
}

// call runs a request twice, which shows any change to it or to the cached input.
func call(t *testing.T, definition builtin.Definition, release builtin.Release, req *fnv1.RunFunctionRequest) *fnv1.RunFunctionResponse {
	t.Helper()
	f, original := definition.Composition(release), proto.Clone(req)
	first, firstErr := f.RunFunction(t.Context(), req)
	second, secondErr := f.RunFunction(t.Context(), req)
	if err := errors.Join(firstErr, secondErr); err != nil {
		t.Fatal(err)
	}
	if !proto.Equal(req, original) {
		t.Errorf("the request was changed to %v", req)
	}
	if !proto.Equal(first, second) {
		t.Errorf("the first response is %v, but the second is %v", first, second)
	}
	return first
}

func (c Case) check(t *testing.T, rsp *fnv1.RunFunctionResponse) {
	t.Helper()
	wanted := slices.Clone(c.Warnings)
	if c.Fatal != "" {
		wanted = append(wanted, c.Fatal)
	}
	if len(rsp.GetResults()) != len(wanted) {
		t.Fatalf("results are %v, want %q", rsp.GetResults(), wanted)
	}
	for i, result := range rsp.GetResults() {
		fatal := result.GetSeverity() == fnv1.Severity_SEVERITY_FATAL
		if fatal != (i == len(c.Warnings)) || !strings.Contains(result.GetMessage(), wanted[i]) {
			t.Errorf("result %d is %v, want %q", i, result, wanted[i])
		}
	}
	fields := &structpb.Struct{}
	recode(t, rsp, fields)
	for path, want := range c.Want {
		got, err := fieldpath.Parse(path).Get(fields)
		if want == Absent && errors.Is(err, fieldpath.ErrNotFound) {
			continue
		}
		if err != nil || !proto.Equal(got, Value(t, want)) {
			t.Errorf("%s is %v (%v), want %s", path, protojson.Format(got), err, want)
		}
	}
}

// Request builds a request from its input and its other fields, both as YAML.
func Request(t testing.TB, input, rest string) *fnv1.RunFunctionRequest {
	t.Helper()
	req := &fnv1.RunFunctionRequest{}
	recode(t, object.OrEmpty(Value(t, rest).GetStructValue()), req)
	req.Input = Value(t, input).GetStructValue()
	return req
}

// Value parses YAML.
func Value(t testing.TB, text string) *structpb.Value {
	t.Helper()
	var data any
	if err := yaml.Unmarshal([]byte(text), &data); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	value, err := object.FromGo(data)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func recode(t testing.TB, from, to proto.Message) {
	t.Helper()
	encoded, err := protojson.Marshal(from)
	if err = errors.Join(err, protojson.Unmarshal(encoded, to)); err != nil {
		t.Fatal(err)
	}
}
