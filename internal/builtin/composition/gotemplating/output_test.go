package gotemplating

import (
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/xfntest"
)

func TestDocuments(t *testing.T) {
	const asJSON = `{"kind": "A", "metadata": {"annotations": {"` + nameAnnotation + `": "a"}}}`
	annotated := func(more string) string {
		return inline("kind: A\nmetadata: {annotations: {" + nameAnnotation + ": a, " + more + "}}")
	}
	onlyA := xfntest.Want{"desired.resources": "{a: {resource: {kind: A, metadata: {annotations: {}}}}}"}
	xfntest.Run(t, Definition, []xfntest.Case{
		{Name: "empty documents", Input: inline("# top\n---\n--- # note\r\n" + header + "---\nnull\n---"), Want: onlyA},
		{
			Name: "YAML 1.1", Input: inline(header + "v: {a: on, b: 010, c: 2024-01-02, d: 1_000, e: 1, e: 2, y: ~, 3: 1e3}"),
			Want: xfntest.Want{composed + ".resource.v": "{a: true, b: 8, c: '2024-01-02', d: 1000, e: 2, 'true': null, '3': 1000}"},
		},
		{Name: "a last block keeps its line end", Input: inline(header + "v: |\n  text"), Want: xfntest.Want{composed + ".resource.v": `"text\n"`}},
		{Name: "JSON", Input: inline("\n" + asJSON + " null"), Want: onlyA},
		{Name: "JSON, then YAML", From: "v0.12.0", Input: inline(asJSON + "\n---\n# end\n"), Want: onlyA},
		{Name: "JSON, then YAML", Before: "v0.12.0", Input: inline(asJSON + "\n---\n# end\n"), Fatal: "is not JSON"},
		{Name: "text after a separator", Input: inline(header + "---kind: B"), Fatal: "inline.template:3: only a comment"},
		{Name: "a comment that touches the first separator", Input: inline("---# note\n" + header), Fatal: "invalid YAML"},
		{Name: "bad YAML", Input: inline(header + "---\nkind: B\nv: a: b"), Fatal: `inline.template:5: invalid YAML: mapping values are not allowed in this context, near "v: a: b"`},
		{Name: "no kind", Input: inline("\n---\nv: 1"), Fatal: "at inline.template:3 must be an object with a kind"},
		{Name: "Unknown readiness", Before: "v0.13.0", Input: annotated(readyAnnotation + ": Unknown"), Fatal: "must be True, False or Unspecified"},
		{Name: "Unknown readiness", From: "v0.13.3", Input: annotated(readyAnnotation + ": Unknown"), Want: onlyA},
		{Name: "no name", Input: inline("kind: A"), Fatal: "the A at inline.template:1: it needs the annotation"},
		{Name: "ready", Input: annotated(readyAnnotation + ": 'False', k: v"), Want: xfntest.Want{composed: "{ready: READY_FALSE, resource: {kind: A, metadata: {annotations: {k: v}}}}"}},
		{Name: "bad ready", Input: annotated(readyAnnotation + ": 'true'"), Fatal: "must be True, False or Unspecified"},
		{Name: "unquoted ready", Input: annotated(readyAnnotation + ": True"), Fatal: "must be a string, not a boolean"},
		{
			Name: "two under one name", Input: inline(header + "v: 1\n---\n" + header + "v: 2"),
			Want: xfntest.Want{composed + ".resource.v": "2"}, Warnings: []string{`two resources are named "a"; the one at inline.template:5`},
		},
		{Name: "replaces an earlier step's", Input: inline(header), Request: "desired: {resources: {a: {resource: {kind: Old}, ready: READY_TRUE}}}", Want: onlyA},
		{
			Name: "garbled values", Input: inline(header + "# {{ .comment }}\nv: ['{{ .nope }}', '{{ printf `%d` `x` }}', '100%!']"),
			Want:     xfntest.Want{composed + ".resource.v": "['<no value>', '%!d(string=x)', '100%!']"},
			Warnings: []string{`resource "a" at inline.template:1: v[0] contains <no value>`, "v[1] contains %!d(string=...)"},
		},
	})
}

func TestComposite(t *testing.T) {
	const (
		own      = "apiVersion: x/v1\nkind: XR\n"
		observed = "observed: {composite: {resource: {apiVersion: x/v1, kind: XR}}}\n"
		ready    = own + "metadata: {annotations: {" + readyAnnotation + ": 'True'}}"
		named    = own + "metadata: {annotations: {" + nameAnnotation + ": a}}\nstatus: {v: 1}"
	)
	xfntest.Run(t, Definition, []xfntest.Case{
		{
			Name: "merges only the status", Input: inline(own + "spec: {v: 1}\nstatus: {m: {q: 2}, l: [2], s: '', z: null}"),
			Request:  observed + "desired: {composite: {ready: READY_TRUE, resource: {status: {m: {p: 1}, l: [1], s: x, z: 1}}}}",
			Want:     xfntest.Want{"desired": "{composite: {resource: {status: {m: {p: 1, q: 2}, l: [2], s: '', z: null}}}}"},
			Warnings: []string{"spec.v is dropped"},
		},
		{Name: "bad status", Input: inline(own + "status: []"), Request: observed, Fatal: "status must be an object"},
		{Name: "ready", From: "v0.12.0", Input: inline(ready), Request: observed, Want: xfntest.Want{"desired.composite": "{ready: READY_TRUE, resource: {}}"}},
		{
			Name: "ready", Before: "v0.12.0", Input: inline(ready), Request: observed,
			Want: xfntest.Want{"desired.composite": "{resource: {status: {}}}"}, Warnings: []string{"ignored before"},
		},
		{Name: "own kind", From: "v0.8.0", Input: inline(named), Request: observed, Want: xfntest.Want{composed + ".resource.kind": "XR", "desired.composite.resource": "{}"}},
		{
			Name: "own kind", Before: "v0.8.0", Input: inline(named), Request: observed,
			Want: xfntest.Want{"desired": "{composite: {resource: {status: {v: 1}}}}"}, Warnings: []string{"own kind"},
		},
	})
}

func TestMetaKinds(t *testing.T) {
	meta := func(kind, rest string) string {
		return "---\napiVersion: " + metaAPIVersion + "\nkind: " + kind + "\n" + rest + "\n"
	}
	const (
		details = "desired.composite.connectionDetails"
		byName  = "{apiVersion: v1, kind: A, matchName: m}"
	)
	twoContexts := inline(meta("Context", "data: {k: {p: 1}}") + meta("Context", "data: {k: {q: 2}}"))
	requirement := func(body string) string { return meta("ExtraResources", "requirements: {r: "+body+"}") }
	namespaced := inline(requirement("{apiVersion: v1, kind: A, matchName: m, namespace: ns}"))
	xfntest.Run(t, Definition, []xfntest.Case{
		{Name: "unknown", Input: inline(meta("Other", "")), Fatal: "no such kind"},
		{
			Name: "connection details", Input: inline(meta("CompositeConnectionDetails", "data: {p: YWJj, q: 'YWJj!'}")),
			Request: "desired: {composite: {connectionDetails: {o: eHl6}}}",
			Want:    xfntest.Want{details: "{o: eHl6, p: YWJj, q: YWJj}"}, Warnings: []string{"data.q is not valid base64"},
		},
		{
			Name: "a connection detail that is no string", Input: inline(meta("CompositeConnectionDetails", "data: {p: YWJj, q: null}")),
			Want: xfntest.Want{details: xfntest.Absent}, Warnings: []string{"ignored as a whole"},
		},

		{Name: "context", Before: "v0.7.0", Input: twoContexts, Fatal: "no such kind"},
		{Name: "context merges", From: "v0.7.0", Input: twoContexts, Request: "context: {k: {o: 0}, j: 1}", Want: xfntest.Want{"context": "{k: {o: 0, p: 1, q: 2}, j: 1}"}},
		{Name: "an empty context does not", From: "v0.7.0", Input: twoContexts, Want: xfntest.Want{"context": "{k: {q: 2}}"}},
		{Name: "context without data", From: "v0.7.0", Input: inline(meta("Context", "")), Fatal: "data is required"},

		{Name: "conditions", Before: "v0.9.0", Input: inline(meta("ClaimConditions", "conditions: []")), Fatal: "no such kind"},
		{
			Name: "conditions", From: "v0.9.0",
			Input: inline(meta("ClaimConditions", "conditions: [{type: A, status: 'True', reason: R, message: M, target: CompositeAndClaim}, {type: B, status: 'False'}, {type: C}]")),
			Want: xfntest.Want{"conditions": `[{type: A, status: STATUS_CONDITION_TRUE, reason: R, message: M, target: TARGET_COMPOSITE_AND_CLAIM},
  {type: B, status: STATUS_CONDITION_FALSE, target: TARGET_COMPOSITE}, {type: C, status: STATUS_CONDITION_UNKNOWN, target: TARGET_COMPOSITE}]`},
		},
		{Name: "unquoted status", From: "v0.9.0", Input: inline(meta("ClaimConditions", "conditions: [{type: A, status: True}]")), Fatal: "conditions[0].status must be a string"},
		{Name: "reserved condition", From: "v0.9.0", Input: inline(meta("ClaimConditions", "conditions: [{type: Healthy}]")), Fatal: "reserved"},
		{Name: "newly reserved condition", From: "v0.12.2", Input: inline(meta("ClaimConditions", "conditions: [{type: UpToDate}]")), Fatal: "reserved"},

		{Name: "requirements", Before: "v0.6.0", Input: namespaced, Fatal: "no such kind"},
		{
			Name: "namespaced", From: "v0.6.0", Before: "v0.12.0", Input: namespaced,
			Want: xfntest.Want{"requirements": "{extraResources: {r: " + byName + "}}"}, Warnings: []string{"namespace is ignored"},
		},
		{Name: "namespaced", From: "v0.12.0", Input: namespaced, Want: xfntest.Want{"requirements": "{resources: {r: {apiVersion: v1, kind: A, matchName: m, namespace: ns}}}"}},
		{Name: "both fields", From: "v0.12.0", Input: inline(requirement(byName)), Want: xfntest.Want{"requirements.resources.r": byName, "requirements.extraResources.r": byName}},
		{
			Name: "labels lose their namespace", From: "v0.12.0", Before: "v0.13.0", Input: inline(requirement("{kind: A, matchLabels: {k: v}, namespace: ns}")),
			Want: xfntest.Want{"requirements": "{resources: {r: {kind: A, matchLabels: {labels: {k: v}}}}}"}, Warnings: []string{"every namespace"},
		},
		{Name: "labels and a namespace", From: "v0.13.0", Before: "v0.13.3", Input: inline(requirement("{kind: A, matchLabels: {k: v}, namespace: ns}")), Fatal: "does not know whether"},
		{Name: "labels and a namespace", From: "v0.13.3", Input: inline(requirement("{kind: A, matchLabels: {k: v}, namespace: ns}")), Want: xfntest.Want{"requirements.resources.r.namespace": "ns"}},
		{Name: "two requirements under one key", From: "v0.6.0", Input: inline(requirement(byName) + requirement(byName)), Fatal: `named "r"`},
		{Name: "answers stay private", Before: "v0.12.0", Input: inline(header), Request: "extraResources: {r: {}}", Want: xfntest.Want{"context": xfntest.Absent}},
		{Name: "answers are published", From: "v0.12.0", Input: inline(header), Request: request, Want: xfntest.Want{
			"context[apiextensions.crossplane.io/extra-resources]": `{none: {}, earlier: {items: [{resource: {kind: Earlier}}]},
  extra: {items: [{resource: {kind: Extra}}]}, required: {items: [{resource: {kind: Required}}]}}`,
		}},
		{
			Name: "extraResources falls back", From: "v0.12.0", Input: inline(header + "v: {{ keys .extraResources }}"),
			Request: "requiredResources: {r: {}}", Want: xfntest.Want{composed + ".resource.v": "[r]"},
		},
	})
}
