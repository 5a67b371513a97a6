package sequencer

import (
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/testkit/xfntest"
)

// state has a desired resource for each name, which a "+" makes ready, and an observed one for each that exists.
func state(desired, existing string) string {
	text := "desired: {composite: {resource: {kind: XR}}, resources: {"
	for name := range strings.FieldsSeq(desired) {
		name, ready := strings.CutSuffix(name, "+")
		if text += name + ": {resource: {kind: A}"; ready {
			text += ", ready: READY_TRUE"
		}
		text += "}, "
	}
	text += "}}\nobserved: {composite: {resource: {spec: {wait: false}}}, resources: {"
	for name := range strings.FieldsSeq(existing) {
		text += name + ": {resource: {apiVersion: v1, kind: A, metadata: {name: my-" + name + "}}}, "
	}
	return text + "}}"
}

func sequence(members string) string { return "rules: [{sequence: [" + members + "]}]\n" }

func left(kept, held string) xfntest.Want {
	want := xfntest.Want{}
	for name := range strings.FieldsSeq(kept) {
		want["desired.resources."+name+".resource.kind"] = "A"
	}
	for name := range strings.FieldsSeq(held) {
		want["desired.resources."+name] = xfntest.Absent
	}
	return want
}

func TestCreation(t *testing.T) {
	reset := sequence("a, b") + "resetCompositeReadiness: true"
	when := func(condition string) string { return "rules: [{sequence: [a, b], condition: '" + condition + "'}]" }
	xfntest.Run(t, Definition, []xfntest.Case{
		{Name: "ready", Input: sequence("a, b"), Request: state("a+ b", "a"), Want: left("a b", "")},
		{Name: "every earlier one counts", Input: sequence("a, b, c"), Request: state("a b+ c", "b"), Want: left("a b", "c"), Warnings: []string{`"c" because "a"`}},
		{Name: "absent", Input: sequence("a, b"), Request: state("b", ""), Want: left("", "b"), Warnings: []string{"does not exist yet"}},
		{Name: "what exists stays", Input: sequence("a, b"), Request: state("a b", "b"), Want: left("a b", "")},
		{Name: "no patterns", Before: "v0.2.0", Input: sequence("'a.', b"), Request: state("a1+ b", ""), Want: left("a1", "b"), Warnings: []string{"is not ready or"}},
		{Name: "patterns", From: "v0.2.0", Input: sequence("'a.', b"), Request: state("a1+ a2 b", ""), Want: left("a1 a2", "b"), Warnings: []string{"not fully ready (1 of 2)"}},
		{Name: "a part matches", From: "v0.2.0", Before: "v0.2.1", Input: sequence("a, b"), Request: state("a+ aa b", ""), Want: left("", "b"), Warnings: []string{"1 of 2"}},
		{Name: "the whole must match", From: "v0.2.1", Input: sequence("a, b"), Request: state("a+ aa b", ""), Want: left("b", "")},
		{
			Name: "a pattern drops what exists", From: "v0.2.2", Before: "v0.2.3", Input: sequence("a, 'b.'"), Request: state("a b1 b2", "b1"),
			Want: left("a", "b1 b2"), Warnings: []string{"resource(s) matching", "which deletes it"},
		},
		{Name: "a pattern spares what exists", From: "v0.2.3", Input: sequence("a, 'b.'"), Request: state("a b1 b2", "b1"), Want: left("a b1", "b2"), Warnings: []string{"Delaying"}},
		{Name: "bad pattern", From: "v0.2.0", Input: sequence("'(', b"), Request: state("b", ""), Fatal: `rules[0]: "("`},
		{Name: "unused bad pattern", Input: sequence("'(', b"), Request: state("b", "b"), Want: left("b", "")},
		{Name: "reset", From: "v0.4.0", Input: reset, Request: state("a b", ""), Want: xfntest.Want{"desired.composite.ready": "READY_FALSE"}, Warnings: []string{"Delaying"}},
		{Name: "reset is ignored", Before: "v0.4.0", Input: reset, Request: state("a+ b", ""), Warnings: []string{"ignores the input field"}},
		{Name: "condition met", From: "v0.6.0", Input: when(`"a" in desired.resources && !("k" in context)`), Request: state("a b", "") + "\ncontext: {}", Want: left("a", "b"), Warnings: []string{"Delaying"}},
		{Name: "condition unmet", From: "v0.6.0", Input: when("observed.composite.resource.spec.wait"), Request: state("a b", ""), Want: left("a b", ""), Warnings: []string{"Skipping sequence [a b]"}},
		{Name: "condition of another type", From: "v0.6.0", Input: when("observed.composite.resource.spec"), Request: state("", ""), Fatal: "must give a bool"},
		{Name: "bad condition", From: "v0.6.0", Input: when("nope"), Fatal: "rules[0].condition"},
		{Name: "deleteOnly", From: "v0.6.0", Input: "rules: [{sequence: [a, b], deleteOnly: true}]", Request: state("a b", ""), Want: left("a b", "")},
		{Name: "ttl", From: "v0.6.0", Input: "cacheTTL: 5m", Want: xfntest.Want{"meta.ttl": "300s"}},
	})
}

func TestUsages(t *testing.T) {
	const (
		enabled = "enableDeletionSequencing: true\n"
		usage   = "desired.resources.b-a-usage"
		spec    = "{of: {apiVersion: v1, kind: A, resourceRef: {name: my-a}}, by: {apiVersion: v1, kind: A, resourceRef: {name: my-b}}, reason: dependency, replayDeletion: false}"
	)
	both := state("a+ b", "a b")
	xfntest.Run(t, Definition, []xfntest.Case{
		{Name: "cluster", From: "v0.4.0", Input: sequence("a, b") + enabled, Request: both, Want: xfntest.Want{usage + ".resource.kind": "ClusterUsage", usage + ".resource.spec": spec, usage + ".ready": "READY_TRUE"}},
		{
			Name: "namespaced", From: "v0.4.0", Input: sequence("a, b") + enabled, Request: strings.ReplaceAll(both, "{name:", "{namespace: ns, name:"),
			Want: xfntest.Want{usage + ".resource.kind": "Usage", usage + ".resource.metadata.namespace": "ns"},
		},
		{Name: "legacy", From: "v0.4.0", Input: sequence("a, b") + enabled + "usageVersion: v1", Request: both, Want: xfntest.Want{usage + ".resource.apiVersion": legacyUsageAPIVersion}},
		{Name: "off", Input: sequence("a, b"), Request: both, Want: xfntest.Want{usage: xfntest.Absent}},
		{Name: "createOnly", From: "v0.6.0", Input: "rules: [{sequence: [a, b], createOnly: true}]\n" + enabled, Request: both, Want: xfntest.Want{usage: xfntest.Absent}},
		{
			Name: "a pattern uses all before it", From: "v0.4.0", Before: "v0.6.0", Input: sequence("a, c, 'b.*'") + enabled, Request: state("a+ b c+", "a b c"),
			Want: xfntest.Want{usage + ".resource.spec": spec},
		},
		{
			Name: "a pattern uses its neighbour", From: "v0.6.0", Input: sequence("a, c, 'b.*'") + enabled, Request: state("a+ b c+", "a b c"),
			Want: xfntest.Want{usage: xfntest.Absent, "desired.resources.b-c-usage.ready": "READY_TRUE"},
		},
		{Name: "ready but absent", From: "v0.4.0", Before: "v0.6.0", Input: sequence("a, 'b.*'") + enabled, Request: state("a+ b", "b"), Fatal: "crash"},
	})
}

func TestUsageName(t *testing.T) {
	for name, want := range map[string]string{
		"x":                             "a-x-b-y-3ced31-dependency",
		strings.Repeat("x", 42) + "-xx": "a-" + strings.Repeat("x", 42) + "-574831-dependency",
	} {
		if got := usageName(object.Identity{Kind: "B", Name: "y"}, object.Identity{Kind: "A", Name: name}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
