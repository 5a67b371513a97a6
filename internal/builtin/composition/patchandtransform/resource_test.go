package patchandtransform

import (
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/xfntest"
)

func TestBases(t *testing.T) {
	const named = "resources: [{name: a, base: {kind: Thing, metadata: {name: mine, namespace: here}}}]"
	xfntest.Run(t, Definition, []xfntest.Case{
		{Name: "keeps its name", From: "v0.4.0", Input: named, Want: xfntest.Want{composed + ".resource.metadata": "{name: mine, namespace: here}"}},
		{Name: "loses its name", Before: "v0.4.0", Input: named, Want: xfntest.Want{composed + ".resource.metadata": "{}"}, Warnings: []string{"drops a base's name"}},
		{
			Name: "takes the observed name", From: "v0.4.0", Input: named, Request: observing("{}", "{resource: {metadata: {name: live}}}"),
			Want: xfntest.Want{composed + ".resource.metadata": "{name: live}"},
		},
		{
			Name: "patches an earlier step's, and forgets readiness", Input: "resources: [{name: a, patches: [{fromFieldPath: spec.v}]}]",
			Request: composite("{v: 1}") + "\ndesired: {composite: {ready: READY_TRUE}, resources: {a: {resource: {kind: Thing}, ready: READY_TRUE}, b: {resource: {kind: B}, ready: READY_TRUE}}}",
			Want: xfntest.Want{
				composed: "{resource: {kind: Thing, spec: {v: 1}}}", "desired.resources.b.ready": "READY_TRUE", "desired.composite.ready": xfntest.Absent,
			},
		},
		{Name: "nothing to patch", Input: "resources: [{name: a}]", Fatal: `resource "a": it has no base`},
		{Name: "no kind", Input: "resources: [{name: a, base: {spec: {}}}]", Fatal: "resources[0].base"},
		{Name: "no name", Input: "resources: [{base: {kind: A}}]", Fatal: "resources[0].name is required"},
		{Name: "no input", Fatal: "resources is required"},
		{
			Name: "two under one name", Input: "resources: [{name: a, base: {kind: A}}, {name: a, base: {kind: B}}]",
			Want: xfntest.Want{composed + ".resource.kind": "B"}, Warnings: []string{`two resources are named "a"`},
		},
	})
}

func TestReadiness(t *testing.T) {
	const observed = "{resource: {status: {s: up, n: 3, t: true, f: false, z: null, conditions: [{type: Ready, status: 'True'}, {type: Synced, status: 'False'}]}}}"
	tests := []struct {
		checks, warning, fatal string
		ready                  bool
	}{
		{checks: "", ready: true},
		{checks: "{type: None}", ready: true},
		{checks: "{type: NonEmpty, fieldPath: status.z}", ready: true},
		{checks: "{type: NonEmpty, fieldPath: status.absent}"},
		{checks: "{type: MatchString, fieldPath: status.s, matchString: up}", ready: true},
		{checks: "{type: MatchString, fieldPath: status.s, matchString: down}"},
		{checks: "{type: MatchString, fieldPath: status.n, matchString: '3'}", warning: "found a number"},
		{checks: "{type: MatchInteger, fieldPath: status.n, matchInteger: 3}", warning: "never matches"},
		{checks: "{type: MatchTrue, fieldPath: status.t}, {type: MatchFalse, fieldPath: status.f}", ready: true},
		{checks: "{type: MatchTrue, fieldPath: status.t}, {type: MatchFalse, fieldPath: status.t}"},
		{checks: "{type: MatchCondition, matchCondition: {type: Synced, status: 'False'}}", ready: true},
		{checks: "{type: MatchCondition, matchCondition: {type: Other, status: Unknown}}", ready: true},
		{checks: "{type: MatchCondition, matchCondition: {type: Synced, status: 'True'}}"},
		{checks: "{type: MatchCondition}", fatal: "matchCondition is required"},
		{checks: "{type: MatchTrue}", fatal: "readinessChecks[0].fieldPath is required"},
		{checks: "{type: Always}", fatal: `"Always"`},
	}
	var cases []xfntest.Case
	for _, test := range tests {
		c := xfntest.Case{
			Name: test.checks, Fatal: test.fatal, Request: observing("{}", observed),
			Input: "resources: [{name: a, base: {kind: A}, readinessChecks: [" + test.checks + "]}]",
			Want:  xfntest.Want{composed + ".ready": xfntest.Absent},
		}
		if test.ready {
			c.Want[composed+".ready"] = "READY_TRUE"
		}
		if test.warning != "" {
			c.Warnings = []string{test.warning}
		}
		cases = append(cases, c)
	}
	xfntest.Run(t, Definition, cases)
}

func TestConnectionDetails(t *testing.T) {
	const (
		details = `resources: [{name: a, base: {kind: A}, connectionDetails: [
  {name: value, type: FromValue, value: abc},
  {name: key, type: FromConnectionSecretKey, fromConnectionSecretKey: password},
  {name: field, type: FromFieldPath, fromFieldPath: status.port},
  {name: later, type: FromConnectionSecretKey, fromConnectionSecretKey: absent},
  {name: never, type: FromFieldPath, fromFieldPath: status.port.x}]}]
`
		observed = "{resource: {status: {port: 80}}, connectionDetails: {password: eHl6}}"
		data     = "{value: YWJj, key: eHl6, field: ODA=}"
		secret   = "desired.resources.xr-connection-secret"
		metadata = secret + ".resource.metadata"
	)
	v2 := observing("{crossplane: {}, id: z}", observed)
	xfntest.Run(t, Definition, []xfntest.Case{
		{Name: "legacy composite", Input: details, Request: observing("{}", observed), Want: xfntest.Want{"desired.composite.connectionDetails": data, secret: xfntest.Absent}},
		{Name: "v2 composite", Before: "v0.10.0", Input: details, Request: v2, Want: xfntest.Want{secret: xfntest.Absent}},
		{Name: "v2 composite", From: "v0.10.0", Input: details, Request: v2, Want: xfntest.Want{
			secret: "{ready: READY_TRUE, resource: {apiVersion: v1, kind: Secret, type: connection.crossplane.io/v1alpha1, metadata: {name: xr-connection, namespace: ns}, data: " + data + "}}",
		}},
		{Name: "named by the input", From: "v0.10.0", Input: details + "writeConnectionSecretToRef: {name: s}", Request: v2, Want: xfntest.Want{metadata: "{name: s}"}},
		{
			Name: "named by the composite", From: "v0.10.0", Input: details + "writeConnectionSecretToRef: {name: s}",
			Request: observing("{crossplane: {}, writeConnectionSecretToRef: {name: own}}", observed), Want: xfntest.Want{metadata: "{name: own}"},
		},
		{
			Name: "named by patches", From: "v0.10.0", Request: v2, Want: xfntest.Want{metadata: "{name: z-s, namespace: z}"},
			Input: details + "writeConnectionSecretToRef: {patches: [{fromFieldPath: spec.id, toFieldPath: namespace}, {fromFieldPath: spec.id.x, toFieldPath: name}, {" +
				combining("CombineFromComposite", "name", "%s-s", "spec.id") + "}]}",
		},
		{
			Name: "a combine is always required", From: "v0.10.0", Request: v2, Fatal: "writeConnectionSecretToRef.patches[0]",
			Input: details + "writeConnectionSecretToRef: {patches: [{" + combining("CombineFromComposite", "name", "%s", "spec.absent") + "}]}",
		},
		{
			Name: "a patch of another type", From: "v0.10.0", Request: v2, Fatal: `not "ToCompositeFieldPath"`,
			Input: details + "writeConnectionSecretToRef: {patches: [{type: ToCompositeFieldPath, fromFieldPath: spec.id}]}",
		},
		{Name: "no type", Input: "resources: [{name: a, connectionDetails: [{name: n, value: v}]}]", Fatal: "connectionDetails[0].type"},
	})
}

func TestTTL(t *testing.T) {
	const input = "{resources: [{name: a, base: {apiVersion: v1, kind: A}}], ttl: 5m}"
	xfntest.Run(t, Definition, []xfntest.Case{
		{Name: "unknown field", From: "v0.4.0", Before: "v0.11.0", Input: input, Fatal: "unknown field ttl"},
		{Name: "not known", From: "v0.11.0", Before: "v0.11.3", Input: input, Fatal: "does not know whether"},
		{Name: "set", From: "v0.11.3", Input: input, Request: "observed: {composite: {resource: {kind: XR}}}", Want: xfntest.Want{"meta.ttl": "300s"}},
	})
}
