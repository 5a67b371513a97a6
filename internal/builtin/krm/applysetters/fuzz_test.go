package applysetters

import (
	"strings"
	"testing"
)

// FuzzSplits holds that each split, put back into its pattern, is found in the value.
func FuzzSplits(f *testing.F) {
	f.Add("${image}:${tag}", "nginx:v1")
	f.Add("${tag}${tag}.(*", "ab.(*")
	f.Add("${tag}\xff${}", "a\xffb")
	f.Add("a-${x}-${y}-a", "a-a-a-a-a")
	f.Fuzz(func(t *testing.T, comment, value string) {
		p := newPattern(comment, values{})
		if len(p.setters) == 0 {
			return
		}
		p.splits(value, func(parts []string) {
			if text := p.fill(parts); !strings.Contains(value, text) {
				t.Fatalf("%q splits %q into %q, which give %q", comment, value, parts, text)
			}
		})
	})
}
