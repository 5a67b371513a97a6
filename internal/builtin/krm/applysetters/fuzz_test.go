package applysetters

import (
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// FuzzPattern holds that a comment is filled in whole or not at all.
func FuzzPattern(f *testing.F) {
	f.Add("${image}:${tag}", "v2", "nginx:v1")
	f.Add("${tag}${tag}.(*", "${other}", "")
	f.Add("${tag}\xff${}", "a", "a\xffb")
	f.Fuzz(func(t *testing.T, comment, value, current string) {
		setters := yamltree.Map()
		setters.Add("tag", yamltree.String(value))
		p := newPattern(comment, setters)
		if !p.applies || p.err != nil {
			return
		}
		text, err := p.expand(current)
		if err == nil && (reference().MatchString(text) || !strings.ContainsAny(value, "${}") && strings.Count(comment, "$") == 1 && !strings.Contains(text, value)) {
			t.Errorf("%q with the value %q turns %q into %q", comment, value, current, text)
		}
	})
}
