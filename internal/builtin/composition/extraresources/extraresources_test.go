package extraresources

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/xfntest"
)

const (
	lists     = "context[apiextensions.crossplane.io/extra-resources]"
	reference = "ref: {name: m}"
	composite = "observed: {composite: {resource: {spec: {team: a, size: 3}}}}\n"
)

func fetching(source, more string) string {
	return "spec: {extraResources: [{into: r, apiVersion: v1, kind: A, " + source + "}], " + more + "}"
}

func selecting(labels, more string) string {
	return fetching("type: Selector, selector: {matchLabels: ["+labels+"], "+more+"}", "")
}

// answer serves both protocols, so that it suits every release.
func answer(resources ...string) string {
	var items string
	for _, r := range resources {
		items += "{resource: " + r + "},"
	}
	return fmt.Sprintf("extraResources: {r: {items: [%[1]s]}}\nrequiredResources: {r: {items: [%[1]s]}}", items)
}

func TestRequirements(t *testing.T) {
	const byName = "{r: {apiVersion: v1, kind: A, matchName: m}}"
	labels := selecting(`{key: p, type: Value, value: v}, {key: q, valueFromFieldPath: spec.team},
  {key: absent, valueFromFieldPath: spec.nope, fromFieldPathPolicy: Optional}, {key: number, valueFromFieldPath: spec.size, fromFieldPathPolicy: Optional}`, "")
	xfntest.Run(t, Definition, []xfntest.Case{
		{Name: "by name", Before: "v0.3.0", Input: fetching(reference, ""), Want: xfntest.Want{"requirements": "{extraResources: " + byName + "}", "context": xfntest.Absent}},
		{Name: "by name", From: "v0.4.1", Input: fetching(reference, ""), Want: xfntest.Want{"requirements": "{extraResources: " + byName + "}"}},
		{Name: "by name", From: "v0.3.0", Before: "v0.4.1", Input: fetching(reference, ""), Want: xfntest.Want{"requirements": "{resources: " + byName + "}", "context": xfntest.Absent}},
		{Name: "namespace", Before: "v0.2.0", Input: fetching(reference+", namespace: ns", ""), Fatal: "needs release v0.2.0"},
		{Name: "namespace", From: "v0.3.0", Before: "v0.4.1", Input: fetching(reference+", namespace: ns", ""), Want: xfntest.Want{"requirements.resources.r.namespace": "ns"}},
		{Name: "by labels", From: "v0.3.0", Before: "v0.4.1", Input: labels, Request: composite, Want: xfntest.Want{"requirements.resources.r.matchLabels.labels": "{p: v, q: a}"}},
		{Name: "no labels", Input: selecting("", ""), Want: xfntest.Want{"requirements": "{}"}, Warnings: []string{"has no labels"}},
		{
			Name: "no labels, but other answers", Input: selecting("", ""), Request: strings.ReplaceAll(answer(), "r:", "other:"),
			Warnings: []string{"has no labels"}, Fatal: "nothing was asked for",
		},
		{Name: "missing label", Input: selecting("{key: k, valueFromFieldPath: spec.nope}", ""), Request: composite, Fatal: "spec.nope not found"},
		{Name: "numeric label", Input: selecting("{key: k, valueFromFieldPath: spec.size}", ""), Request: composite, Fatal: "is a number"},
		{Name: "no ref", Input: fetching("", ""), Fatal: "spec.extraResources[0].ref is required"},
		{Name: "no selector", Input: fetching("type: Selector", ""), Fatal: "selector is required"},
		{Name: "no value", Input: selecting("{key: k, type: Value}", ""), Fatal: "matchLabels[0].value is required"},
		{Name: "no path", Input: selecting("{key: k, value: v}", ""), Fatal: "matchLabels[0].valueFromFieldPath is required"},
	})
}

func TestAnswers(t *testing.T) {
	const (
		label   = "{key: k, type: Value, value: v}"
		a, b, c = "{metadata: {name: a}, n: 10, t: true}", "{metadata: {name: b}, n: 9, t: false, s: x}", "{metadata: {name: c}, s: 1}"
	)
	xfntest.Run(t, Definition, []xfntest.Case{
		{
			Name: "replaces its key", Input: fetching(reference, ""), Request: answer(a) + "\ncontext: {other: 1, apiextensions.crossplane.io/extra-resources: {old: []}}",
			Want: xfntest.Want{lists: "{r: [" + a + "]}", "context.other": "1"},
		},
		{Name: "own key", From: "v0.3.0", Input: fetching(reference, "context: {key: mine}"), Request: answer(a), Want: xfntest.Want{"context": "{mine: {r: [" + a + "]}}"}},
		{Name: "required", Input: fetching(reference, ""), Request: answer(), Fatal: `A "m" not found`},
		{Name: "optional", Input: fetching(reference, "policy: {resolution: Optional}"), Request: answer(), Want: xfntest.Want{lists: "{}"}},
		{Name: "another namespace", From: "v0.4.1", Input: fetching(reference+", namespace: ns", ""), Request: answer(a), Fatal: "not found"},
		{Name: "ambiguous", Input: fetching(reference, ""), Request: answer(a, b), Fatal: "want one"},
		{Name: "no match", Before: "v0.3.0", Input: selecting(label, ""), Request: answer(), Want: xfntest.Want{lists: "{}"}},
		{Name: "no match", From: "v0.3.0", Input: selecting(label, ""), Request: answer(), Want: xfntest.Want{lists: "{r: []}"}},
		{Name: "too few", Input: selecting(label, "minMatch: 2"), Request: answer(a), Fatal: "minMatch is 2"},
		{Name: "negative", Input: selecting(label, "minMatch: -1"), Fatal: "must not be negative"},
		{Name: "by name", Input: selecting(label, "maxMatch: 2"), Request: answer(c, b, a), Want: xfntest.Want{lists + ".r": "[" + a + "," + b + "]"}},
		{Name: "by number", Input: selecting(label, "sortByFieldPath: n"), Request: answer(a, b, c), Want: xfntest.Want{lists + ".r": "[" + c + "," + b + "," + a + "]"}},
		{Name: "by nothing", Input: selecting(label, "sortByFieldPath: nope"), Request: answer(b, a), Want: xfntest.Want{lists + ".r": "[" + b + "," + a + "]"}},
		{Name: "by mixed types", Input: selecting(label, "sortByFieldPath: s"), Request: answer(b, c), Fatal: "a string in one resource and a number in another"},
		{Name: "by a boolean", Input: selecting(label, "sortByFieldPath: t"), Request: answer(a, b), Fatal: "is a boolean"},
	})
}
