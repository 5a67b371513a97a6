package environmentconfigs

import (
	"fmt"
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/xfntest"
)

const (
	env       = "context[apiextensions.crossplane.io/environment]"
	typed     = "apiVersion: internal.crossplane.io/v1alpha1, kind: Environment"
	reference = "{ref: {name: m}}"
)

func using(sources, more string) string {
	return "spec: {environmentConfigs: [" + sources + "], " + more + "}"
}

func selector(more string) string {
	return "{type: Selector, selector: {matchLabels: [{key: k, type: Value, value: v}], " + more + "}}"
}

func config(name, data string) string {
	return "{resource: {metadata: {name: " + name + "}, data: " + data + "}},"
}

// answers holds the items for each source in turn, under both protocols.
func answers(items ...string) string {
	var all string
	for i, list := range items {
		all += fmt.Sprintf("environment-config-%d: {items: [%s]},", i, list)
	}
	return fmt.Sprintf("extraResources: {%[1]s}\nrequiredResources: {%[1]s}\n", all)
}

func TestRequirements(t *testing.T) {
	asked := func(field, version string) xfntest.Want {
		return xfntest.Want{
			"requirements": "{" + field + ": {environment-config-0: {apiVersion: apiextensions.crossplane.io/" + version + ", kind: EnvironmentConfig, matchName: m}}}",
			"context":      xfntest.Absent,
		}
	}
	unasked := using(reference+", {type: Selector, selector: {matchLabels: [{key: k, valueFromFieldPath: nope, fromFieldPathPolicy: Optional}]}}", "")
	xfntest.Run(t, Definition, []xfntest.Case{
		{Name: "v1alpha1", Before: "v0.3.0", Input: using(reference, ""), Want: asked("extraResources", "v1alpha1")},
		{Name: "v1beta1", From: "v0.3.0", Before: "v0.7.0", Input: using(reference, ""), Want: asked("extraResources", "v1beta1")},
		{Name: "required resources", From: "v0.7.0", Input: using(reference, ""), Want: asked("resources", "v1beta1")},
		{Name: "no input", Want: xfntest.Want{"requirements": xfntest.Absent, "context": xfntest.Absent}},
		{Name: "defaults alone", Input: "spec: {defaultData: {v: 1}}", Want: xfntest.Want{"context": xfntest.Absent}, Warnings: []string{"defaultData is not applied"}},
		{Name: "no labels", Before: "v0.5.0", Input: unasked, Request: answers(config("m", "{v: 1}")), Fatal: "environmentConfigs[1] selects nothing"},
		{Name: "no labels", From: "v0.5.0", Input: unasked, Request: answers(config("m", "{v: 1}")), Want: xfntest.Want{env + ".v": "1"}},
		{Name: "resolve", Before: "v0.0.6", Input: using("", "policy: {resolve: Always}"), Want: xfntest.Want{"requirements": "{}"}},
		{Name: "resolve", From: "v0.0.6", Input: using("", "policy: {resolve: Always}"), Fatal: "release v0.0.6 removed it"},
		{Name: "no ref", Input: using("{}", ""), Fatal: "spec.environmentConfigs[0].ref is required"},
	})
}

func TestMerging(t *testing.T) {
	a, b := config("a", "{v: a, p: 1}"), config("b", "{v: b}")
	xfntest.Run(t, Definition, []xfntest.Case{
		{
			Name: "defaults, then the incoming environment, then each config", Input: using(reference+","+selector(""), "defaultData: {m: {d: 0, i: 0, a: 0, b: 0}, l: [0]}"),
			Request: answers(config("a", "{m: {a: 2, b: 2}}"), config("b", "{m: {b: 3}, l: [3]}")) + "context: {apiextensions.crossplane.io/environment: {m: {i: 1, a: 1}}}",
			Want:    xfntest.Want{env: "{" + typed + ", m: {d: 0, i: 1, a: 2, b: 3}, l: [3]}"},
		},
		{Name: "a kind of its own", Input: using(reference, ""), Request: answers(config("a", "{kind: big}")), Want: xfntest.Want{env: "{kind: big}"}},
		{Name: "required", Input: using(reference, ""), Request: answers(""), Fatal: `EnvironmentConfig "m" not found`},
		{Name: "optional", Input: using(reference, "policy: {resolution: Optional}, defaultData: {v: 1}"), Request: answers(""), Want: xfntest.Want{env: "{" + typed + ", v: 1}"}},
		{Name: "single is never optional", Input: using(selector(""), "policy: {resolution: Optional}"), Request: answers(""), Fatal: "exactly one"},
		{Name: "single with two", Input: using(selector("mode: Single"), ""), Request: answers(a + b), Fatal: "matches 2"},
		{Name: "multiple", Input: using(selector("mode: Multiple"), ""), Request: answers(b + a), Want: xfntest.Want{env: "{" + typed + ", v: b, p: 1}"}},
		{Name: "sorted and limited", Input: using(selector("mode: Multiple, maxMatch: 1, sortByFieldPath: data.p"), ""), Request: answers(a + b), Want: xfntest.Want{env: "{" + typed + ", v: b}"}},
		{Name: "too few", Input: using(selector("mode: Multiple, minMatch: 2"), ""), Request: answers(a), Fatal: "minMatch is 2"},
		{Name: "unknown mode", Input: using(selector("mode: All"), ""), Request: answers(a), Fatal: `not "All"`},
		{Name: "no data", Input: using(reference, ""), Request: answers("{resource: {metadata: {name: m}}}"), Fatal: `EnvironmentConfig "m": data not found`},
		{Name: "toFieldPath", From: "v0.0.5", Before: "v0.7.0", Input: using("{ref: {name: m}, toFieldPath: x}", ""), Fatal: "needs release v0.7.0"},
		{
			Name: "toFieldPath", From: "v0.7.0", Input: using("{ref: {name: m}, toFieldPath: x.y},"+reference, ""), Request: answers(b, a),
			Want: xfntest.Want{env: "{" + typed + ", x: {y: {v: b}}, v: a, p: 1}"},
		},
		{
			Name: "overlapping toFieldPaths", From: "v0.7.0", Input: using("{ref: {name: m}, toFieldPath: v},"+reference, ""), Request: answers(b, a),
			Want: xfntest.Want{env + ".v": "a"}, Warnings: []string{"from run to run"},
		},
	})
}

func TestWhatCameAfterV071(t *testing.T) {
	const asked = "requirements.resources.environment-config-1"
	chained := using(reference+", {type: Selector, selector: {matchLabels: [{key: k, type: FromEnvironmentFieldPath, valueFromFieldPath: tier, fromFieldPathPolicy: Optional}]}}", "")
	found := answers(config("m", "{tier: gold}"))
	xfntest.Run(t, Definition, []xfntest.Case{
		{Name: "a label from the environment", From: "v0.7.0", Before: "v0.7.2", Input: chained, Request: found, Want: xfntest.Want{asked: xfntest.Absent}},
		{Name: "a label from the environment", From: "v0.7.2", Before: "v0.9.3", Input: chained, Fatal: "does not know whether"},
		{Name: "a label from the environment", From: "v0.9.3", Input: chained, Request: found, Want: xfntest.Want{asked + ".matchLabels.labels": "{k: gold}"}},
		{Name: "no environment yet", From: "v0.9.3", Input: chained, Want: xfntest.Want{asked: xfntest.Absent}},
		{Name: "ttl", From: "v0.7.2", Before: "v0.9.3", Input: "ttl: 5m", Fatal: "does not know whether"},
		{Name: "ttl", From: "v0.9.3", Input: "ttl: 5m", Want: xfntest.Want{"meta.ttl": "300s"}},
	})
}
