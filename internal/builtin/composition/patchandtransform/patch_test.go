package patchandtransform

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/testkit/xfntest"
)

const (
	composed = "desired.resources.a"
	spec     = composed + ".resource.spec"
	status   = "desired.composite.resource.status"
	env      = "context[apiextensions.crossplane.io/environment]"

	withEnv = "\ncontext: {apiextensions.crossplane.io/environment: {apiVersion: e/v1, kind: E, region: eu, n: 3}}"
)

// patching returns an input with one resource, named a.
func patching(baseSpec, patches string) string {
	return fmt.Sprintf("resources: [{name: a, base: {apiVersion: v1, kind: Thing, spec: %s}, patches: [%s]}]", baseSpec, patches)
}

// composite returns a request whose composite has the spec.
func composite(spec string) string { return observing(spec, "") }

// observing adds the observed state of the resource a.
func observing(spec, resource string) string {
	if resource != "" {
		resource = "a: " + resource
	}
	return fmt.Sprintf("observed: {composite: {resource: {apiVersion: x/v1, kind: XR, metadata: {name: xr, namespace: ns}, spec: %s}}, resources: {%s}}", spec, resource)
}

func combining(patchType, to, layout string, from ...string) string {
	var variables string
	for _, path := range from {
		variables += "{fromFieldPath: " + path + "},"
	}
	return fmt.Sprintf("type: %s, toFieldPath: '%s', combine: {strategy: string, string: {fmt: '%s'}, variables: [%s]}", patchType, to, layout, variables)
}

func TestPatches(t *testing.T) {
	existing := observing("{}", "{resource: {kind: Thing, metadata: {name: live}, status: {host: h, port: 80}}}")
	mustHave := patching("{}", "{fromFieldPath: spec.v, policy: {fromFieldPath: Required}}")
	xfntest.Run(t, Definition, []xfntest.Case{
		{
			Name: "creates the target's parents", Request: composite("{v: {w: 1}}"),
			Input: patching("{}", "{fromFieldPath: spec.v, toFieldPath: 'spec.x[1][a.b]'}, {fromFieldPath: spec.absent}"),
			Want:  xfntest.Want{spec: "{x: [null, {a.b: {w: 1}}]}", "desired.composite.resource": "{apiVersion: x/v1, kind: XR}"},
		},
		{
			Name: "combines", Request: composite("{p: a, q: b}"),
			Input: patching("{}", "{"+combining("CombineFromComposite", "spec.v", "%s-%s", "spec.p", "spec.q")+"}, {"+
				combining("CombineFromComposite", "spec.w", "%s-%s", "spec.p", "spec.absent")+"}"),
			Want: xfntest.Want{spec: "{v: a-b}"},
		},
		{
			Name: "a combine's transforms are checked only as they run", From: "v0.3.0", Request: composite("{}"),
			Input: patching("{}", "{"+combining("CombineFromComposite", "spec.v", "%s", "spec.p")+", transforms: [{type: string}]}"),
			Want:  xfntest.Want{spec: "{}"},
		},
		{
			Name: "patches the composite from what is observed", Request: existing,
			Input: patching("{}", "{type: ToCompositeFieldPath, fromFieldPath: status.host}, {"+
				combining("CombineToComposite", "status.url", "%s:%v", "status.host", "status.port")+"}"),
			Want: xfntest.Want{status: "{host: h, url: 'h:80'}", composed + ".resource.metadata": "{name: live}"},
		},
		{
			Name: "reads nothing from a resource that is not there", Request: composite("{}"),
			Input: patching("{}", "{type: ToCompositeFieldPath, fromFieldPath: status.host, policy: {fromFieldPath: Required}}"),
			Want:  xfntest.Want{status: xfntest.Absent, spec: "{}"},
		},
		{
			Name: "inlines patch sets", Request: composite("{p: 1, q: 2}"),
			Input: "patchSets: [{name: s, patches: [{fromFieldPath: spec.p}]}]\n" +
				patching("{}", "{fromFieldPath: spec.q, toFieldPath: spec.p}, {type: PatchSet, patchSetName: s}"),
			Want: xfntest.Want{spec: "{p: 1}"},
		},
		{Name: "unknown patch set", Input: patching("{}", "{type: PatchSet, patchSetName: s}"), Fatal: `no patch set named "s"`},
		{Name: "nested patch set", Input: "patchSets: [{name: s, patches: [{type: PatchSet}]}]\n" + patching("{}", ""), Fatal: "patchSets[0].patches[0].type"},
		{
			Name: "fills a wildcard's existing leaves", Request: composite("{v: 9}"),
			Input: patching("{r: [{v: 1}, {}, {v: 2}]}", "{fromFieldPath: spec.v, toFieldPath: 'spec.r[*].v'}"),
			Want:  xfntest.Want{spec + ".r": "[{v: 9}, {}, {v: 9}]"},
		},
		{
			Name: "wildcard with no leaf", From: "v0.3.0", Request: composite("{v: 9}"),
			Input: patching("{r: [{}]}", "{fromFieldPath: spec.v, toFieldPath: 'spec.r[*].v'}"), Fatal: "spec.r[*].v matches nothing",
		},
		{
			Name: "null on the way is missing", From: "v0.4.0", Request: composite("{v: null}"),
			Input: patching("{}", "{fromFieldPath: spec.v.w}"), Want: xfntest.Want{spec: "{}"},
		},
		{
			Name: "null on the way is an error", From: "v0.3.0", Before: "v0.4.0", Request: composite("{v: null}"),
			Input: patching("{}", "{fromFieldPath: spec.v.w}"), Fatal: "spec.v is null",
		},
		{
			Name: "a required source holds a new resource back", Before: "v0.8.0", Input: mustHave, Request: composite("{}"),
			Want: xfntest.Want{composed: xfntest.Absent, "desired.composite.ready": xfntest.Absent}, Warnings: []string{"spec.v not found"},
		},
		{
			Name: "and makes the composite unready", From: "v0.8.0", Input: mustHave, Request: composite("{}"),
			Want: xfntest.Want{composed: xfntest.Absent, "desired.composite.ready": "READY_FALSE"}, Warnings: []string{"not composed yet"},
		},
		{
			Name: "a required source drops an existing resource", Before: "v0.3.0", Input: mustHave, Request: existing,
			Want: xfntest.Want{composed: xfntest.Absent}, Warnings: []string{"is not composed"},
		},
		{
			Name: "a required source spares an existing resource", From: "v0.3.0", Input: mustHave, Request: existing,
			Want: xfntest.Want{spec: "{}"}, Warnings: []string{"already exists"},
		},
		{
			Name: "a failure ends only its phase", Before: "v0.3.0", Request: existing,
			Input: patching("{}", "{type: ToCompositeFieldPath, fromFieldPath: status.host.x}, {type: ToCompositeFieldPath, fromFieldPath: status.port}"),
			Want:  xfntest.Want{spec: "{}", status: xfntest.Absent}, Warnings: []string{"status.host is not an object"},
		},
		{
			Name: "ignores an unknown field", Before: "v0.4.0", Request: composite("{v: [2]}"),
			Input: patching("{v: [1]}", "{fromFieldPath: spec.v, policy: {mergeOptions: {appendSlice: true}}}"),
			Want:  xfntest.Want{spec: "{v: [2]}"}, Warnings: []string{"ignores the input field resources[0].patches[0].policy.mergeOptions"},
		},
		{
			Name: "refuses an unknown field", From: "v0.4.0", Fatal: "unknown field resources[0].patches[0].policy.mergeOptions",
			Input: patching("{}", "{fromFieldPath: spec.v, policy: {mergeOptions: {}}}"),
		},
		{Name: "unknown policy", From: "v0.4.0", Input: patching("{}", "{fromFieldPath: v, policy: {fromFieldPath: required}}"), Fatal: "Optional or Required"},
		{Name: "no source", Input: patching("{}", "{toFieldPath: v}"), Fatal: "resources[0].patches[0].fromFieldPath is required"},
	})
}

func TestMergePolicies(t *testing.T) {
	const old, added = "{k: old, e: '', l: [1], m: {p: 1}}", "{k: new, e: new, l: [1, 2], m: {q: 2}}"
	tests := []struct {
		policy, old, added, to, want, warning string
		from, before                          builtin.Release
	}{
		{policy: "Replace", want: added, from: "v0.4.0"},
		{policy: "MergeObject", want: "{k: old, e: new, l: [1], m: {p: 1, q: 2}}", from: "v0.4.0"},
		{policy: "MergeObjects", want: "{k: old, e: new, l: [1], m: {p: 1, q: 2}}"},
		{policy: "MergeObjectsAppendArrays", want: "{k: old, e: new, l: [1, 1, 2], m: {p: 1, q: 2}}"},
		{policy: "ForceMergeObjects", want: "{k: new, e: new, l: [1, 2], m: {p: 1, q: 2}}"},
		{policy: "ForceMergeObjectsAppendArrays", want: "{k: new, e: new, l: [1, 1, 2], m: {p: 1, q: 2}}"},
		{policy: "AppendArray", old: "[1, a]", added: "[1, a, b]", want: "[1, a, b]"},
		{policy: "AppendArray", old: "[1, a]", added: "[1, a, b]", want: "[1, a, 1, b]", from: "v0.4.0", before: "v0.5.0"},
		{policy: "AppendArray", old: "[[a]]", added: "[b]", to: "[*]", want: "[[a, b]]"},
		{policy: "AppendArray", old: "[[a]]", added: "[b]", to: "[*]", want: "[[b]]", warning: "wildcard ignores", from: "v0.4.0", before: "v0.5.0"},
	}
	var cases []xfntest.Case
	for _, test := range tests {
		c := xfntest.Case{
			Name: test.policy + test.to, From: cmp.Or(test.from, "v0.5.0"), Before: test.before,
			Input: patching("{v: "+cmp.Or(test.old, old)+"}",
				fmt.Sprintf("{fromFieldPath: spec.v, toFieldPath: 'spec.v%s', policy: {toFieldPath: %s}}", test.to, test.policy)),
			Request: composite("{v: " + cmp.Or(test.added, added) + "}"),
			Want:    xfntest.Want{spec + ".v": test.want},
		}
		if test.warning != "" {
			c.Warnings = []string{test.warning}
		}
		cases = append(cases, c)
	}
	combined := patching("{v: old}", "{"+combining("CombineFromComposite", "spec.v", "%s", "spec.v")+", policy: {toFieldPath: MergeObject}}")
	xfntest.Run(t, Definition, append(cases,
		xfntest.Case{Name: "combine", From: "v0.8.0", Input: combined, Request: composite("{v: new}"), Want: xfntest.Want{spec: "{v: old}"}},
		xfntest.Case{
			Name: "combine", From: "v0.4.0", Before: "v0.8.0", Input: combined, Request: composite("{v: new}"),
			Want: xfntest.Want{spec: "{v: new}"}, Warnings: []string{"combine patch ignores"},
		},
		xfntest.Case{
			Name: "too new", From: "v0.4.0", Before: "v0.5.0", Fatal: `not "MergeObjects"`,
			Input: patching("{}", "{fromFieldPath: v, policy: {toFieldPath: MergeObjects}}"),
		},
	))
}

func TestEnvironment(t *testing.T) {
	topLevel := func(patches string) string { return "environment: {patches: [" + patches + "]}\n" + patching("{}", "") }
	byComposite := topLevel("{fromFieldPath: spec.v, toFieldPath: v}, {type: ToCompositeFieldPath, fromFieldPath: v, toFieldPath: status.v}")
	byEnvironment := topLevel("{type: ToEnvironmentFieldPath, fromFieldPath: spec.v, toFieldPath: v}, {type: FromEnvironmentFieldPath, fromFieldPath: v, toFieldPath: status.v}")
	roundTrip, request := xfntest.Want{env + ".v": "1", status: "{v: 1}"}, composite("{v: 1}")+withEnv
	readThenWrite := patching("{}", "{type: FromEnvironmentFieldPath, fromFieldPath: region, toFieldPath: spec.v}, {type: ToEnvironmentFieldPath, fromFieldPath: status.r, toFieldPath: region}")
	existing := observing("{}", "{resource: {status: {r: us}}}") + withEnv
	formatN := "{" + combining("CombineFromEnvironment", "spec.v", "%d", "n") + "}"
	xfntest.Run(t, Definition, []xfntest.Case{
		{Name: "composite types", From: "v0.3.0", Input: byComposite, Request: request, Want: roundTrip},
		{Name: "composite types", From: "v0.2.0", Before: "v0.3.0", Input: byComposite, Fatal: "environment.patches[0].type"},
		{Name: "environment types", From: "v0.2.0", Before: "v0.3.0", Input: byEnvironment, Request: request, Want: roundTrip},
		{Name: "environment types", From: "v0.3.0", Before: "v0.6.0", Input: byEnvironment, Fatal: "environment.patches[0].type"},
		{Name: "environment types", From: "v0.6.0", Input: byEnvironment, Request: request, Want: roundTrip},
		{Name: "optional source", From: "v0.4.0", Input: byComposite, Request: composite("{}") + withEnv, Want: xfntest.Want{status: xfntest.Absent}},
		{Name: "optional source", From: "v0.3.0", Before: "v0.4.0", Input: byComposite, Request: composite("{}") + withEnv, Fatal: "not found"},
		{Name: "no environment yet", From: "v0.3.0", Before: "v0.6.0", Input: byComposite, Request: composite("{v: 1}"), Fatal: "has no kind"},
		{
			Name: "no environment and no resources", From: "v0.6.0", Request: composite("{v: 1}"),
			Input: "environment: {patches: [{fromFieldPath: spec.v, toFieldPath: v}]}",
			Want:  xfntest.Want{env: "{apiVersion: internal.crossplane.io/v1alpha1, kind: Environment, v: 1}"},
		},
		{Name: "no resources", Before: "v0.6.0", From: "v0.2.0", Input: "environment: {patches: [{fromFieldPath: v}]}", Fatal: "resources is required"},
		{Name: "as listed", From: "v0.3.0", Input: readThenWrite, Request: existing, Want: xfntest.Want{spec: "{v: eu}", env + ".region": "us"}},
		{Name: "by phase", From: "v0.2.0", Before: "v0.3.0", Input: readThenWrite, Request: existing, Want: xfntest.Want{spec: "{v: us}"}},
		{
			Name: "numbers are floats", From: "v0.2.0", Input: patching("{}", formatN), Request: existing,
			Want: xfntest.Want{spec + ".v": "'%!d(float64=3)'"}, Warnings: []string{"convert to int64"},
		},
		{
			Name: "until it is patched", From: "v0.2.0", Request: existing, Want: xfntest.Want{spec + ".v": "'3'"},
			Input: patching("{}", "{type: ToEnvironmentFieldPath, fromFieldPath: status.r}, "+formatN),
		},
		{
			Name: "context is lost", Before: "v0.2.0", Input: patching("{}", ""), Request: request,
			Want: xfntest.Want{"context": xfntest.Absent}, Warnings: []string{"context"},
		},
	})
}
