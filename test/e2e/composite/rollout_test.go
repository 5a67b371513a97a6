//go:build e2e

package composite

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

const revisionRef = "{.spec.crossplane.compositionRevisionRef.name}"

func (w *world) clusterObject(kind, name string) *object {
	o := w.ref("fnpipe.dev/v1alpha1", kind, name)
	o.SetNamespace("")
	return o
}

func (w *world) composition() *object { return w.clusterObject("Composition", w.group) }

// rollout runs "fnpipe rollout" on the world's Composition, and returns all that it prints.
func (w *world) rollout(wantCode int, command string, args ...string) string {
	w.Helper()
	stdout, stderr, code := w.cli(tapAs(w.T, install.Config), append([]string{"rollout", command, w.group}, args...)...)
	if code != wantCode {
		w.Fatalf("rollout %s exits with %d, want %d:\n%s%s", command, code, wantCode, stdout, stderr)
	}
	return stdout + stderr
}

// awaitValues waits until the composed ConfigMaps have just these values, each so many times.
func (w *world) awaitValues(want map[string]int) {
	w.Helper()
	e2e.Eventually(w, func() error {
		got := map[string]int{}
		for _, o := range w.list("v1", "ConfigMap", client.HasLabels{"crossplane.io/composite"}) {
			got[fmt.Sprint(o.Object["data"].(map[string]any)["value"])]++
		}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			return fmt.Errorf("the values are %v, want %v; %s", got, want, w.get(w.composition(), "{.status}"))
		}
		return nil
	})
}

// mainAndExtra composes a ConfigMap with a value and, if a field of the spec is true, another.
func mainAndExtra(value, field string) string {
	return step(fmt.Sprintf(`{{ template "map" list $xr.metadata.name %q }}
{{ if $xr.spec.%s }}{{ template "map" list (print $xr.metadata.name "-extra") "extra" }}{{ end }}`, value, field), never, "")
}

func TestARolloutStopsByItself(t *testing.T) {
	w, p := running(t, "Namespaced")
	w.compose("", mainAndExtra("one", "enabled"))
	for i := range 10 {
		w.thing(fmt.Sprint("t", i), `{enabled: true}`)
	}
	w.awaitValues(map[string]int{"one": 10, "extra": 10})
	p.awaitMetric(t, w.expand(`fnpipe_xrs{condition="Ready",kind="Thing.$GROUP",status="True"}`), 10)
	good := w.get(w.composition(), "{.status.latestRevision}")

	// One typo reaches one XR, and deletes nothing, whatever becomes of the controller.
	w.compose("", mainAndExtra("two", "enabeld"))
	e2e.WantText(t, w.rollout(1, "status", "--wait"), "Halted 1/10", "1 XR would lose resources", "-extra")
	p.kill()
	p = w.start()
	p.awaitMetric(t, "fnpipe_rollouts_halted", 1)
	p.awaitMetric(t, "fnpipe_xr_held_resources", 1)
	late := w.thing("late", `{}`)
	w.await(late, revisionRef, good)
	w.awaitValues(map[string]int{"one": 10, "two": 1, "extra": 10})
	trace, _, _ := w.cli(tapAs(t, install.Config), "trace", "things."+w.group+"/late")
	e2e.WantText(t, trace, "revision "+good)
	run := w.diff("", `{apiVersion: $GROUP/v1, kind: Thing, metadata: {name: late, namespace: $NAME}, spec: {enabled: true}}`)
	w.wantPlan(run, 1, "change Thing/late", "create ConfigMap/late-extra")
	e2e.WantText(t, run.output, "it runs the revision "+good)

	e2e.WantText(t, w.rollout(0, "undo"), "revision 1")
	e2e.WantText(t, w.rollout(0, "status", "--wait"), "Undone", "withdrawn")
	w.awaitValues(map[string]int{"one": 11, "extra": 10})
	p.awaitMetric(t, "fnpipe_xr_held_resources", 0)

	// A failure stops it too.
	w.compose("", step(`{{ fail "out of cheese" }}`, never, ""))
	e2e.WantText(t, w.rollout(1, "status", "--wait"), "Halted 2/11", "stopped being Synced", "out of cheese")
	w.rollout(1, "approve")

	// One approval covers the XRs that hold, and those that come after them.
	w.compose("", mainAndExtra("three", "never"))
	w.awaitCondition(w.composition(), "RolledOut", "False", "would lose resources")
	w.rollout(0, "approve")
	e2e.WantText(t, w.rollout(0, "status", "--wait"), "Complete 11/11")
	w.awaitValues(map[string]int{"three": 11})
	p.awaitMetric(t, w.expand(`fnpipe_xr_deletions_total{kind="Thing.$GROUP",reason="Approved"}`), 10)
	p.awaitMetric(t, "fnpipe_rollouts_halted", 0)
}

func TestRevisions(t *testing.T) {
	w, _ := running(t, "Namespaced")
	function := w.apply(`{apiVersion: fnpipe.dev/v1alpha1, kind: Function, metadata: {name: $NAME}, spec: {package: "xpkg.crossplane.io/crossplane-contrib/function-auto-ready:v0.5.0"}}`)
	var latest string
	revised := func() string {
		t.Helper()
		w.awaitThat(w.composition(), "{.status.latestRevision}", "another", func(got string) bool { return got != latest })
		latest = w.get(w.composition(), "{.status.latestRevision}")
		return latest
	}
	publish := func(value, channel string) string {
		t.Helper()
		text := w.compositionText(", revisionHistoryLimit: 2", mainAndExtra(value, "enabled"), `{step: ready, functionRef: {name: $NAME}}`)
		w.apply(strings.Replace(text, "{name: $GROUP}", "{name: $GROUP, labels: {channel: "+channel+"}}", 1))
		return revised()
	}
	first := publish("one", "stable")
	follower := w.thing("follower", `{}`)
	pinned := w.thing("pinned", `{crossplane: {compositionUpdatePolicy: Manual}}`)
	careful := w.thing("careful", `{crossplane: {compositionRevisionSelector: {matchLabels: {channel: stable}}}}`)
	w.awaitValues(map[string]int{"one": 3})

	second := publish("two", "dev")
	w.await(follower, revisionRef, second)
	w.awaitValues(map[string]int{"one": 2, "two": 1})
	w.expect(careful, revisionRef, first)
	third := publish("three", "stable")
	w.awaitValues(map[string]int{"one": 1, "three": 2})
	w.expect(pinned, revisionRef, first)

	// A function's release is part of a revision, and what is in use outlives the limit.
	w.patch(function, `{spec: {package: "xpkg.crossplane.io/crossplane-contrib/function-auto-ready:v0.6.0"}}`)
	fourth := revised()
	w.expect(w.clusterObject("CompositionRevision", third), "{.spec.revision} {.spec.functions[1].version}", "3 v0.5.0")
	w.expect(w.clusterObject("CompositionRevision", fourth), "{.spec.revision} {.spec.functions[1].version}", "4 v0.6.0")
	w.await(careful, revisionRef, fourth)
	w.awaitGone(w.clusterObject("CompositionRevision", second))
	w.expect(w.clusterObject("CompositionRevision", first), "{.spec.revision}", "1")

	// A return to an earlier content takes up that revision again.
	w.patch(function, `{spec: {package: "xpkg.crossplane.io/crossplane-contrib/function-auto-ready:v0.5.0"}}`)
	if again := revised(); again != third {
		t.Errorf("the revision is %s, want %s", again, third)
	}
	w.expect(w.clusterObject("CompositionRevision", third), "{.spec.revision}", "5")
	w.patch(pinned, `{spec: {crossplane: {compositionRevisionRef: {name: `+third+`}}}}`)
	w.awaitValues(map[string]int{"three": 3})
	w.patch(pinned, `{spec: {crossplane: {compositionRevisionRef: {name: misspelt}}}}`)
	w.awaitCondition(pinned, "Synced", "False", "pinned to misspelt")

	if slices.ContainsFunc([]string{"/spec/composition/pipeline/0/input/ttl", "/spec/functions/1/version"}, func(path string) bool {
		patch := client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, `[{"op": "replace", "path": %q, "value": "2h"}]`, path))
		return !strings.Contains(fmt.Sprint(install.Patch(t.Context(), w.clusterObject("CompositionRevision", third), patch)), "a revision cannot change")
	}) {
		t.Error("a revision can be edited")
	}
}
