package cli

import (
	"strings"
	"testing"
)

// FuzzSplitFlags holds that splitting a flag's value loses nothing but separators and their escapes.
func FuzzSplitFlags(f *testing.F) {
	for _, flag := range []string{"a/b=c,d,e/f=g", `a={"b": "c;d=e"};f=1`, `a=b\;c=d`, ";,"} {
		f.Add(flag)
	}
	f.Fuzz(func(t *testing.T, flag string) {
		if pairs := splitAnnotations([]string{flag}); strings.Join(pairs, ",") != flag {
			t.Errorf("the annotations %q are split into %q", flag, pairs)
		}
		if pairs := splitContext([]string{flag}); strings.Join(pairs, ";") != strings.ReplaceAll(flag, `\;`, ";") {
			t.Errorf("the context %q is split into %q", flag, pairs)
		}
	})
}
