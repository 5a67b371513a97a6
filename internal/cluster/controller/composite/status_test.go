package composite

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/fnpipe/fnpipe/compose"
)

func TestMergeConditions(t *testing.T) {
	is := func(conditionType, status, reason string) compose.Condition {
		return compose.Condition{Type: conditionType, Status: status, Reason: reason}
	}
	stored := mergeConditions(nil, []compose.Condition{is("Same", "True", "A"), is("Flips", "True", "A"), is("Other", "True", "A"), is("Held", "True", "A")},
		nil, 1, time.Unix(0, 0))
	before := digestOf(stored)
	merged := mergeConditions(stored, []compose.Condition{is("Same", "False", "Overridden"), is("Same", "True", "B"), is("Flips", "False", "B")},
		[]string{"Held"}, 2, time.Unix(60, 0))
	got, _ := json.Marshal(merged)
	const want = `[{"lastTransitionTime":"1970-01-01T00:00:00Z","observedGeneration":2,"reason":"B","status":"True","type":"Same"},` +
		`{"lastTransitionTime":"1970-01-01T00:01:00Z","observedGeneration":2,"reason":"B","status":"False","type":"Flips"},` +
		`{"lastTransitionTime":"1970-01-01T00:00:00Z","observedGeneration":1,"reason":"A","status":"True","type":"Other"}]`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if digestOf(stored) != before {
		t.Error("the stored list, which is the cache's, was changed")
	}
}

func TestShortenCutsBetweenCharacters(t *testing.T) {
	got := shorten(strings.Repeat("€", maxMessage))
	if !utf8.ValidString(got) || len(got) > maxMessage+len("…") || !strings.HasSuffix(got, "€…") {
		t.Errorf("%d bytes, ending in %q", len(got), got[len(got)-8:])
	}
}
