package applyreplacements

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// FuzzSelector holds label selectors to Kubernetes' own parser, for all that it accepts.
func FuzzSelector(f *testing.F) {
	for _, text := range []string{"a=b,!c", "a in (b, c), n>1", "a notin (),e==", "n", " a != b "} {
		f.Add(text)
	}
	set := labels.Set{"a": "b", "n": "2", "e": ""}
	mapping, _ := yamltree.ParseValue(`{a: b, n: "2", e: ""}`)
	f.Fuzz(func(t *testing.T, text string) {
		ours, err := parseRequirements(text)
		theirs, theirErr := labels.Parse(text)
		if theirErr != nil || slices.Contains([]byte(text), 0) { // at which Kubernetes stops reading
			return
		}
		if err != nil || ours.metBy(mapping) != theirs.Matches(set) {
			t.Errorf("%q: want %v, got %v, %v", text, theirs.Matches(set), ours.metBy(mapping), err)
		}
	})
}
