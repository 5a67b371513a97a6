package statustransformer

import (
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/xfntest"
)

const (
	observed = `
observed:
  composite: {resource: {kind: XR, status: {conditions: [{type: Own, status: 'True'}]}}}
  resources:
    db-a: {resource: {kind: A, status: {conditions: [{type: Ready, status: 'True'}, {type: Synced, status: 'False', reason: Failed, message: 'error: quota'}]}}}
    db-b: {resource: {kind: A, status: {conditions: [{type: Ready, status: 'False'}, {type: Synced, status: 'False', message: 'error: denied'}]}}}
    fresh: {resource: {kind: A}}
`
	ready, unsynced = "{type: Ready, status: 'True'},", "{type: Synced, status: 'False'},"
	capturing       = "{type: Synced, message: 'error: (?P<Cause>.+)'}"
	setSeen         = "setConditions: [{condition: {type: Seen, status: 'True', reason: Matched}}]"
	success         = "{type: StatusTransformationSuccess, status: STATUS_CONDITION_TRUE, reason: Available, target: TARGET_COMPOSITE}"
)

func hookOn(resource, conditions, more, actions string) string {
	return "{matchers: [{resources: [{name: '" + resource + "'}], conditions: [" + conditions + "], " + more + "}], " + actions + "},"
}

func hooks(all string) string { return "statusConditionHooks: [" + all + "]" }

func TestMatching(t *testing.T) {
	seen, unseen := xfntest.Want{"conditions[0].type": "Seen", "conditions[1]": success}, xfntest.Want{"conditions": "[" + success + "]"}
	on := func(resource, conditions, more string) string {
		return hooks(hookOn(resource, conditions, more, setSeen))
	}
	const extra = "context: {apiextensions.crossplane.io/extra-resources: {apps: [{apiVersion: apps/v1, kind: D, metadata: {name: m, namespace: ns}, status: {conditions: [" + ready + "]}}]}}"
	cases := []xfntest.Case{
		{Name: "all of all", Input: on("db", unsynced, ""), Want: seen},
		{Name: "not all of all", Input: on("db", unsynced+ready, ""), Want: unseen},
		{Name: "any of all", Input: on("db", unsynced+ready, "type: AnyResourceMatchesAllConditions"), Want: seen},
		{Name: "not any of all", Input: on("db-b", unsynced+ready, "type: AnyResourceMatchesAllConditions"), Want: unseen},
		{Name: "all of any", Input: on("db", ready+unsynced, "type: AllResourcesMatchAnyCondition"), Want: seen},
		{Name: "not all of any", Input: on("db", ready, "type: AllResourcesMatchAnyCondition"), Want: unseen},
		{Name: "any of any", Input: on(".*", "{type: Synced, reason: Failed}", "type: AnyResourceMatchesAnyCondition"), Want: seen},
		{Name: "no resource", Input: on("nope", ready, ""), Want: unseen},
		{Name: "no condition", Input: on("db", "", ""), Want: unseen},
		{Name: "no matcher", Input: hooks("{" + setSeen + "}"), Want: unseen},
		{Name: "a missing condition is Unknown", Input: on("db", "{type: Other, status: Unknown}", ""), Want: seen},
		{Name: "no status", Before: "v0.4.0", Input: on("fresh", "{type: Ready, status: Unknown}", ""), Want: seen},
		{Name: "no status", From: "v0.4.0", Input: on("fresh", "{type: Ready, status: Unknown}", ""), Want: unseen},
		{Name: "composite", From: "v0.4.0", Input: on("nope", "{type: Own, status: 'True'}", "includeCompositeAsResource: true"), Want: seen},
		{Name: "extra", From: "v0.5.0", Input: on("^extra-resource.apps.apps.D.ns.m$", ready, "includeExtraResources: true"), Request: extra, Want: seen},
		{Name: "extra unasked", Input: on("^extra", ready, ""), Request: extra, Want: unseen},
		{
			Name: "malformed extra", From: "v0.5.0", Input: on("x", ready, "includeExtraResources: true"), Request: "context: {apiextensions.crossplane.io/extra-resources: {a: {}}}",
			Want: xfntest.Want{"conditions[0].reason": reasonInput}, Warnings: []string{"must be an array"},
		},
		{Name: "bad pattern", Input: on("(", ready, ""), Want: xfntest.Want{"conditions[0].reason": reasonMatch, "conditions[1]": xfntest.Absent}, Warnings: []string{"matchers[0]: resources[0].name"}},
		{Name: "bad input", Input: "nope: 1", Want: xfntest.Want{"conditions[0].status": "STATUS_CONDITION_FALSE"}, Warnings: []string{"unknown field nope"}},
		{Name: "no input", Want: unseen},
	}
	for i := range cases {
		cases[i].Request = observed + cases[i].Request
	}
	xfntest.Run(t, Definition, cases)
}

func TestActions(t *testing.T) {
	set := func(more, message string) string {
		return "setConditions: [{" + more + " condition: {type: DB, status: 'False', reason: R, message: '" + message + "'}}]"
	}
	cases := []xfntest.Case{
		{
			Name: "captures", Input: hooks(hookOn("db-a", capturing, "", set("target: CompositeAndClaim,", "over {{ .Cause }}"))),
			Want: xfntest.Want{"conditions[0]": "{type: DB, status: STATUS_CONDITION_FALSE, reason: R, message: over quota, target: TARGET_COMPOSITE_AND_CLAIM}"},
		},
		{Name: "nothing captured", Input: hooks(hookOn("db-a", ready, "", set("", "{{ .Cause }}"))), Want: xfntest.Want{"conditions[0].message": "'{{ .Cause }}'"}},
		{Name: "ambiguous", Input: hooks(hookOn("db", capturing, "", set("", "{{ .Cause }}"))), Want: xfntest.Want{"conditions[0].message": "denied"}, Warnings: []string{"from run to run"}},
		{
			Name: "the first wins, unless forced", Input: hooks(hookOn("db-a", ready, "", set("", "one")) + hookOn("db-a", ready, "", set("", "two")) + hookOn("db-a", ready, "", set("force: true,", "three"))),
			Want: xfntest.Want{"conditions[0].message": "one", "conditions[1].message": "three"},
		},
		{Name: "no Sprig", Input: hooks(hookOn("db-a", capturing, "", set("", "{{ upper .Cause }}"))), Want: xfntest.Want{"conditions[0].reason": reasonSet}, Warnings: []string{"not defined"}},
		{Name: "limited", Input: hooks(hookOn("db-a", capturing, "", set("", `{{ define "t" }}{{ template "t" }}{{ end }}{{ template "t" }}`))), Warnings: []string{"past the limit"}},
		{
			Name: "event", Input: hooks(hookOn("db-a", capturing, "", "createEvents: [{event: {type: Warning, reason: R, message: '{{ .Cause }}'}}]")),
			Want: xfntest.Want{"results": "[{severity: SEVERITY_WARNING, reason: R, message: quota, target: TARGET_COMPOSITE}]"}, Warnings: []string{"quota"},
		},
		{Name: "bad event", Input: hooks(hookOn("db-a", ready, "", "createEvents: [{event: {type: Fatal}}]")), Warnings: []string{"Normal or Warning"}},
	}
	for i := range cases {
		cases[i].Request = observed
	}
	xfntest.Run(t, Definition, cases)
}
