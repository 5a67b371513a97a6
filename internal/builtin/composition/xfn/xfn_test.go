package xfn

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
)

func TestEachInputIsCompiledOnce(t *testing.T) {
	compilations := 0
	f := New(Schema{}, func(in *Header) (Program, error) {
		compilations++
		return func(context.Context, *Call) error { return errors.New(in.Kind) }, nil
	})
	input := func(kind string) *structpb.Struct { return object.With(nil, "kind", structpb.NewStringValue(kind)) }
	same := input("A")
	for _, in := range []*structpb.Struct{same, same, input("B"), input("A"), input("B")} {
		rsp, err := f.RunFunction(t.Context(), &fnv1.RunFunctionRequest{Input: in})
		if err != nil || rsp.GetResults()[0].GetMessage() != object.Text(in, "kind") {
			t.Errorf("%v gives %v, %v", in, rsp, err)
		}
	}
	if compilations != 2 {
		t.Errorf("compiled %d times, want 2", compilations)
	}
}

func TestCacheIsBounded(t *testing.T) {
	for _, padding := range []int{0, 1 << 20} {
		var c Cache[int]
		for i := range maxCacheEntries + 10 {
			if got := c.Get(strconv.Itoa(i)+strings.Repeat(" ", padding), func() int { return i }); got != i {
				t.Fatalf("key %d gives %d", i, got)
			}
		}
		if len(c.entries) > maxCacheEntries || len(c.entries)*padding > maxCacheKeyBytes || len(c.entries) < 10 {
			t.Errorf("%d entries are left of keys with %d bytes", len(c.entries), padding)
		}
	}
}

func TestResultsShowNoSecret(t *testing.T) {
	secret := strings.Repeat("correct-horse", 4)
	call := newCall(&fnv1.RunFunctionRequest{Observed: &fnv1.State{Composite: &fnv1.Resource{ConnectionDetails: map[string][]byte{"k": []byte(secret)}}}})
	// The message is cut where the secret is.
	call.Warnf("%s%s%s", strings.Repeat(".", maxMessageBytes/2-len(secret)/2), secret, strings.Repeat(".", maxMessageBytes))
	if got := call.Response.GetResults()[0].GetMessage(); strings.Contains(got, "horse") || !strings.Contains(got, "[redacted]") {
		t.Error(strings.Trim(got, "."))
	}
}

func TestFormatFault(t *testing.T) {
	for text, want := range map[string]string{
		"a-%!d(float64=7)":     "%!d(float64=...)",
		"%!s(<nil>)":           "%!s(<nil>)",
		"%!s(MISSING)":         "%!s(MISSING)",
		"5%!%!(EXTRA int64=1)": "%!(EXTRA int64=...)",
		"100%! (sure)":         "",
		"%!":                   "",
	} {
		if got, ok := FormatFault(text); got != want || ok != (want != "") {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
