package objects

import (
	"strings"
	"testing"
)

func TestQuery(t *testing.T) {
	many := make([]any, 500)
	for i := range many {
		many[i] = map[string]any{"n": int64(i)}
	}
	object := map[string]any{
		"metadata": map[string]any{"name": "web"},
		"spec":     map[string]any{"replicas": int64(2), "ratio": 0.5, "many": many},
		"status":   map[string]any{"ready": int64(2), "conditions": []any{map[string]any{"type": "Up", "status": "True"}}},
	}
	for _, c := range []struct {
		text    string
		holds   bool
		failure string
	}{
		{text: `object.status.ready == object.spec.replicas`, holds: true},
		{text: `object.status.conditions.all(c, c.status == "True" && c.type in ["Up", "Down"])`, holds: true},
		{text: `object.spec.ratio < 1 && object.metadata.name.matches("^w")`, holds: true},
		{text: `object.spec.many.filter(m, m.n % 2 == 0).map(m, m.n + 1).size() == 250`, holds: true},
		{text: `object.?status.phase.orValue("") == "Running"`},
		{text: `has(object.status.phase)`},
		{text: `object.status.phase == "Running"`, failure: "no such key: phase"},
		{text: `object.metadata.name`, failure: "is a string, not a bool"},
		{text: `object.status ==`, failure: "Syntax error"},
		{text: `object.spec.many.all(a, object.spec.many.all(b, object.spec.many.all(c, true)))`, failure: "cost limit"},
		{text: `object.spec.many.all(a, object == object)`, failure: "cost limit"},
		{text: `object.spec.many.all(a, a in object.spec.many)`, failure: "cost limit"},
		{text: `[object.metadata.name]` + strings.Repeat(`.map(x, x + x)`, 24) + `.size() == 1`, failure: "cost limit"},
		{text: `[object.spec.many]` + strings.Repeat(`.map(x, x + x)`, 24) + `.size() == 1`, failure: "cost limit"},
		{text: `[object]` + strings.Repeat(`.map(x, [x, x])`, 5) + `.size() == 1`, failure: "10 items that are not constants"},
	} {
		holds, err := compile(c.text).holds(t.Context(), object)
		if holds != c.holds || (err != nil) != (c.failure != "") || err != nil && !strings.Contains(err.Error(), c.failure) {
			t.Errorf("%.80s: got %t, %v; want %t, %q", c.text, holds, err, c.holds, c.failure)
		}
	}
}
