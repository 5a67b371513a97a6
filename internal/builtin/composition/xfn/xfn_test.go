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

func TestRedact(t *testing.T) {
	credentials := map[string]*fnv1.Credentials{"c": {Source: &fnv1.Credentials_CredentialData{CredentialData: &fnv1.CredentialData{
		Data: map[string][]byte{"short": []byte("pass"), "long": []byte("pass\"<word\n"), "key": []byte("first line\nsecond line"), "empty": nil},
	}}}}
	for message, want := range map[string]string{
		`pass"<word and pass`:       "[redacted] and [redacted]",
		`"pass\"<word"`:             `"[redacted]"`,
		`"pass\"\u003cword"`:        `"[redacted]"`,
		"cGFzcw== [112 97 115 115]": "[redacted] [[redacted]]",
		"first line\n  second line": "[redacted]\n  [redacted]",
		"nothing secret":            "nothing secret",
	} {
		if got := withoutCredentials(message, credentials); got != want {
			t.Errorf("%q gives %q, want %q", message, got, want)
		}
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
