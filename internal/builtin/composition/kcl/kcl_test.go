package kcl

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/testkit/kcltest"
	"github.com/fnpipe/fnpipe/internal/testkit/xfntest"
)

type (
	testCase = xfntest.Case
	want     = xfntest.Want
)

const (
	xr      = "observed: {composite: {resource: {apiVersion: example.org/v1, kind: App, metadata: {name: shop}, spec: {size: 2}}}}\n"
	earlier = xr + `desired:
  composite: {resource: {status: {a: {b: 1}}}, ready: READY_TRUE}
  resources: {old: {resource: {apiVersion: v1, kind: Old, metadata: {name: x}, spec: {list: [1], keep: true}}, ready: READY_TRUE}}
`
)

// program returns an input with a source and more fields of the spec.
func program(source string, fields ...string) string {
	return fmt.Sprintf("{apiVersion: krm.kcl.dev/v1alpha1, kind: KCLInput, spec: {%s}}", strings.Join(append(fields, fmt.Sprintf("source: %q", source)), ", "))
}

// showing returns a program that composes the resource "a", whose spec is an expression.
func showing(expression string) string {
	return `items = [{kind = "A", spec = ` + expression + `, metadata.name = "a"}]`
}

const shown = "desired.resources.a.resource.spec"

func instruction(kind, fields string) string {
	return fmt.Sprintf(`{apiVersion = "meta.krm.kcl.dev/v1alpha1", kind = %q, %s}`, kind, fields)
}

func instructions(items ...string) string {
	return program("items = [" + strings.Join(items, ", ") + "]")
}

func TestFunction(t *testing.T) {
	kcltest.Use(t)
	for name, cases := range map[string][]testCase{"params": paramCases, "targets": targetCases, "meta": metaCases, "failures": failureCases} {
		t.Run(name, func(t *testing.T) { xfntest.Run(t, Definition, cases) })
	}
	t.Run("print", printsWithoutSecrets)
}

const everything = `observed:
  composite: {resource: {apiVersion: example.org/v1, kind: App}}
  resources: {db: {resource: {kind: DB}, connectionDetails: {user: YWRtaW4=}}, bare: {resource: {kind: B}}}
desired: {resources: {web: {resource: {kind: Web}, ready: READY_FALSE}}}
context: {key: value}
extraResources: {some: {items: [{resource: {kind: E}}]}, none: {}}
requiredResources: {needed: {items: [{resource: {kind: R}}]}}
`

var paramCases = []testCase{
	{Name: "all", Input: program(showing(`option("params")`), "params: {own: [1, 1.5], oxr: replaced}"), Request: everything, Want: want{
		shown + ".own": "[1, 1.5]", shown + ".oxr": "{apiVersion: example.org/v1, kind: App}", shown + ".dxr": "{apiVersion: example.org/v1, kind: App}",
		shown + ".ocds": "{db: {Resource: {kind: DB}, ConnectionDetails: {user: YWRtaW4=}}, bare: {Resource: {kind: B}, ConnectionDetails: {}}}",
		shown + ".dcds": `{web: {Resource: {kind: Web}, Ready: "False"}}`, shown + ".ctx": "{key: value}",
		shown + ".extraResources": "{some: [{Resource: {kind: E}}], none: []}",
	}},
	{Name: "required", From: "v0.12.2", Input: program(showing(`option("params").requiredResources`)), Request: everything, Want: want{shown: "{needed: [{Resource: {kind: R}}]}"}},
	{Name: "no required", Before: "v0.12.2", Input: program(showing(`"requiredResources" in option("params")`)), Request: everything, Want: want{shown: "false"}},
	{Name: "whole numbers are integers", Input: program(showing(`typeof(option("params").oxr.spec.size)`)), Request: xr, Want: want{shown: "int"}},
	{Name: "resource list", Input: program(showing(`option("resource_" + "list").functionConfig.spec.params.oxr.kind`)), Request: xr, Want: want{shown: "App"}},
	{Name: "arguments", Before: "v0.12.2", Input: program(showing(`option("n")`), "config: {arguments: [n=3]}"), Request: xr, Want: want{shown: "3"}},
	{
		Name: "lost arguments", From: "v0.12.2", Input: program(showing(`option("n")`), "config: {arguments: [n=3]}"), Request: xr,
		Want: want{shown: "null"}, Warnings: []string{"ignores config.arguments"},
	},
	{
		Name: "config", Input: program("n = 1\n"+showing(`{n = n, none = None, _hidden = 1}`), "config: {overrides: [n=2], disableNone: true, showHidden: true, debug: true}"),
		Request: xr, Want: want{shown: "{n: 2, _hidden: 1}"},
	},
	{Name: "strings stay strings", Input: program(showing(`["on", "012", "1e3", "2001-01-01"]`)), Request: xr, Want: want{shown: `["on", "012", "1e3", "2001-01-01"]`}},
	// The next engine dedents this.
	{Name: "long string", Input: program(showing(`"""` + "\n    a\n    b" + `"""`)), Request: xr, Want: want{shown: `"\n    a\n    b"`}},
	{
		Name: "text at the end of an item", Input: program(`items = [{metadata.name = "a", spec = "x\n"}, {spec = "y\n", metadata.name = "b"}]`), Request: xr,
		Want: want{shown: "x", "desired.resources.b.resource.spec": `"y\n"`}, Warnings: []string{"last line break"},
	},
	{Name: "text at the very end", Before: "v0.12.2", Input: program(`items = [{metadata.name = "a", spec = "x\n"}]`), Request: xr, Want: want{shown: `"x\n"`}},
	{
		Name: "text cut at the very end", From: "v0.12.2", Input: program(`items = [{metadata.name = "a", spec = "x\n"}]`), Request: xr,
		Want: want{shown: "x"}, Warnings: []string{"last line break"},
	},
}

const (
	annotated = `items = [{kind = "A", metadata.annotations = {"krm.kcl.dev/composition-resource-name" = "a", "krm.kcl.dev/ready" = "True"}}]`
	twins     = `items = [{kind = "A", metadata.name = "a", spec = 1}, {kind = "B", metadata.name = "a"}]`
)

var targetCases = []testCase{
	{Name: "annotations", Input: program(annotated), Request: xr, Want: want{"desired.resources.a": "{resource: {kind: A, metadata: {annotations: {}}}, ready: READY_TRUE}"}},
	{Name: "ready", From: "v0.11.6", Input: program(annotated, "target: Resources"), Request: xr, Want: want{"desired.resources.a.ready": "READY_TRUE"}},
	{
		Name: "not ready", Before: "v0.11.6", Input: program(annotated, "target: Resources"), Request: xr,
		Want: want{"desired.resources.a.ready": xfntest.Absent}, Warnings: []string{"only the target Default"},
	},
	{
		Name: "status", Input: program(`items = [option("params").oxr | {status.a.c = 2}]`), Request: earlier,
		Want: want{"desired.composite": "{resource: {apiVersion: example.org/v1, kind: App, status: {a: {b: 1, c: 2}}}}", "desired.resources.old.ready": "READY_TRUE"},
	},
	{Name: "Default replaces", Input: program(`items = [{metadata.name = "old", data = 1}]`), Request: earlier, Want: want{"desired.resources.old": "{resource: {metadata: {name: old}, data: 1}}"}},
	{
		Name: "Resources overlays", Input: program(`items = [{metadata.name = "old", spec.new = 1}]`, "target: Resources"), Request: earlier,
		Want: want{"desired.resources.old": "{resource: {apiVersion: v1, kind: Old, metadata: {name: old}, spec: {new: 1}}}"},
	},
	{
		Name: "PatchDesired", Request: earlier,
		Input: program(`items = [{kind = "New", metadata = {name = "old", labels = {"a.b/c" = "d"}}, spec = {list = [5], empty = {}}}]`, "target: PatchDesired"),
		Want:  want{"desired.resources.old": "{resource: {apiVersion: v1, kind: Old, metadata: {name: x, labels: {a.b/c: d}}, spec: {list: [5], keep: true}}, ready: READY_TRUE}"},
	},
	{
		Name: "PatchResources", Input: program(showing("{b = 2}"), "target: PatchResources", "resources: [{name: a, base: {kind: Base, spec: {a: 1}}}]"), Request: xr,
		Want: want{"desired.resources.a.resource": "{kind: Base, spec: {a: 1, b: 2}}"},
	},
	{
		Name: "XR", From: "v0.10.9", Input: program(`status = {list = [1, 2], "x.y" = 1}`, "target: XR"), Request: earlier,
		Want: want{"desired.composite.resource.status": "{a: {b: 1}, list: [1, 2], x: {y: 1}}"}, Warnings: []string{"each dot"},
	},
	{Name: "XR and a list", Before: "v0.10.9", Input: program(`status = {list = [1, 2]}`, "target: XR"), Request: xr, Fatal: "cannot add to a list"},
	{Name: "stream", Input: program("import manifests\n" + `manifests.yaml_stream([{metadata.name = "a", spec = 1}, {metadata.name = "b"}])`), Request: xr, Want: want{shown: "1"}},
	{Name: "twins", From: "v0.11.3", Input: program(twins), Request: xr, Fatal: `items[1] (B a): items[0] (A a) is also named "a"`},
	{Name: "twins replace", Before: "v0.11.3", Input: program(twins), Request: xr, Want: want{shown: xfntest.Absent}, Warnings: []string{"both named"}},
	{Name: "None", From: "v0.12.1", Input: program(`items = [None, {metadata.name = "a", spec = 1}]`), Request: xr, Want: want{shown: "1"}},
	{Name: "None crashes", Before: "v0.12.1", Input: program(`items = [None, {metadata.name = "a"}]`), Request: xr, Fatal: "items[0] is None"},
	{
		Name: "annotation of another type", Input: program(`items = [{metadata = {name = "a", annotations = {n = 1, "krm.kcl.dev/composition-resource-name" = "b"}}, spec = 1}]`),
		Request: xr, Want: want{shown: "1"}, Warnings: []string{"reads none of its annotations"},
	},
}

var (
	extra      = instruction("ExtraResources", `requirements = {a = {apiVersion = "v1", kind = "A", matchName = "n", matchNamespace = "ns"}, b = {kind = "B", matchLabels.k = "v"}}`)
	conditions = instruction("Conditions", `conditions = [{target = "CompositeAndClaim", condition = {type = "A", status = "True", reason = "R", message = "m"}}, `+
		`{condition = {type = "A", status = "False"}}, {force = True, condition = {type = "A", status = "odd"}}]`)
)

var metaCases = []testCase{
	{
		Name: "connection details", Input: instructions(instruction("CompositeConnectionDetails", `data.user = "YWRtaW4="`)), Request: xr,
		Want: want{"desired.composite.connectionDetails": "{user: YWRtaW4=}"},
	},
	{Name: "extra", From: "v0.11.6", Input: instructions(extra), Request: xr, Want: want{
		"requirements": "{extraResources: {a: {apiVersion: v1, kind: A, matchName: n, namespace: ns}, b: {kind: B, matchLabels: {labels: {k: v}}}}}",
	}},
	{Name: "extra without namespaces", Before: "v0.11.6", Input: instructions(extra), Request: xr, Want: want{"requirements.extraResources.a.namespace": xfntest.Absent}, Warnings: []string{"matchNamespace"}},
	{Name: "extra twice", From: "v0.11.6", Input: instructions(extra, extra), Request: xr, Fatal: `requirement named "a"`},
	{
		Name: "required", From: "v0.12.2", Input: instructions(instruction("RequiredResources", `requirements.a = {kind = "A", name = "n", namespace = "ns"}`)), Request: xr,
		Want: want{"requirements": "{resources: {a: {kind: A, matchName: n, namespace: ns}}}"},
	},
	{Name: "no required", Before: "v0.12.2", Input: instructions(instruction("RequiredResources", "requirements = {}")), Request: xr, Fatal: "no such kind"},
	{Name: "conditions", From: "v0.11.1", Input: instructions(conditions), Request: xr, Want: want{"conditions": `[
		{type: A, status: STATUS_CONDITION_TRUE, reason: R, message: m, target: TARGET_COMPOSITE_AND_CLAIM},
		{type: A, status: STATUS_CONDITION_UNKNOWN, target: TARGET_COMPOSITE}]`}},
	{Name: "no conditions", Before: "v0.11.1", Input: instructions(conditions), Request: xr, Fatal: "no such kind"},
	{Name: "reserved", From: "v0.11.1", Input: instructions(instruction("Conditions", `conditions = [{condition.type = "Ready"}]`)), Request: xr, Fatal: "reserved"},
	{
		Name: "events", From: "v0.11.1", Input: instructions(instruction("Events", `events = [{event = {type = "Warning", reason = "R", message = "look"}}]`)), Request: xr,
		Warnings: []string{"look"}, Want: want{"results[0].reason": "R", "results[0].severity": "SEVERITY_WARNING"},
	},
	{
		Name: "context", From: "v0.11.1", Input: instructions(instruction("Context", "data.a.c = 2")), Request: xr + "context: {a: {b: 1}, d: 3}",
		Want: want{"context": "{a: {b: 1, c: 2}, d: 3}"},
	},
}

var failureCases = []testCase{
	{Name: "assert", Input: program("a = 1\nassert a > 1, 'too small'"), Request: xr, Fatal: "spec.source:2: too small"},
	{Name: "no source", Input: "{spec: {}}", Request: xr, Fatal: "spec.source is required"},
	{Name: "unknown field", Input: program("items = []", "sorce: x"), Request: xr, Fatal: "unknown field spec.sorce"},
	{Name: "a folder in a server", Input: program("/etc"), Request: xr, Fatal: "has no files"},
	{Name: "colon tag", Before: "v0.12.0", Input: program("oci://127.0.0.1:1/a:v1"), Request: xr, Fatal: "?tag=TAG"},
	{Name: "unmatched patch", Input: program(showing("1"), "target: PatchDesired"), Request: earlier, Fatal: `it patches "a", but the desired resources are ["old"]`},
	{Name: "bad readiness", Input: program(strings.Replace(annotated, "True", "yes", 1)), Request: xr, Fatal: `not "yes"`},
	{Name: "nested list", Input: program("items = [[{a = 1}]]"), Request: xr, Fatal: "items[0] is a list"},
}

func printsWithoutSecrets(t *testing.T) {
	var log string
	ctx := function.WithLog(context.Background(), func(text string) { log += text })
	request := "observed: {resources: {db: {connectionDetails: {password: b3BlbiBzZXNhbWU=}}}}"
	source := `print("seen", option("params").ocds.db.ConnectionDetails.password)` + "\nassert False"
	if _, err := Definition.Composition("v0.12.2").RunFunction(ctx, xfntest.Request(t, program(source), request)); err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(log, "seen ") || strings.Contains(log, "b3BlbiBzZXNhbWU") {
		t.Errorf("the log is %q", log)
	}
}
