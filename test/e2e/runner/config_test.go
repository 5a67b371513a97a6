//go:build e2e

package runner

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/executor/builtin"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

func statusOf(t testing.TB, name string) cluster.FunctionConfigStatus {
	var config cluster.FunctionConfig
	e2e.Check(t, shared.Get(t.Context(), client.ObjectKey{Namespace: shared.Functions, Name: name}, &config))
	return config.Status
}

// awaitStatus waits for the runner's applied generation, and for an error that has the given text or is empty.
func awaitStatus(t testing.TB, name, generation, fault string) {
	t.Helper()
	e2e.Eventually(t, func() error {
		got := statusOf(t, name).Runner
		if fmt.Sprint(got.AppliedGeneration) != generation || !strings.Contains(got.Error, fault) || (fault == "") != (got.Error == "") {
			return fmt.Errorf("%s has the status %+v", name, got)
		}
		return nil
	})
}

func (c caller) awaitExecutor(t testing.TB, image, want string) {
	t.Helper()
	e2e.Eventually(t, func() error {
		offer, err := c.offer(t.Context(), image, function.ProtocolKRM)
		if err == nil && !strings.Contains(offer.Origin, want+" executor") {
			err = fmt.Errorf("%s runs in %s, want %s", image, offer.Origin, want)
		}
		return err
	})
}

func TestExecutorsAreTriedInOrderAndFollowEachChange(t *testing.T) {
	t.Parallel()
	c, image := connect(t, forwarded(t, shared)), "ordered:v1.0.0"
	push(t, image, "krm")
	const program = "binaryExecutor: {tags: [v1.0.0], path: testfn, args: [krm, as-a-program]}"

	configure(t, "ordered", "ordered", "podExecutor: {}, goExecutor: {tags: [v1.0.0], id: set-labels}, "+program)
	c.awaitExecutor(t, image, "builtin")
	if list := e2e.Must(c.krm(t.Context(), image, "mark: built-in"))(t); markOf(list) != "built-in" || list.Stderr != "" {
		t.Errorf("got %q and the log %q", markOf(list), list.Stderr)
	}
	configure(t, "ordered", "ordered", "podExecutor: {}, "+program)
	c.awaitExecutor(t, image, "binary")
	e2e.WantText(t, e2e.Must(c.krm(t.Context(), image, "mark: x"))(t).Stderr, "as-a-program", "token=false")

	e2e.Must(e2e.Kubectl("", "delete", "functionconfigs.fnpipe.dev", "ordered", "--namespace", shared.Functions))(t)
	c.awaitExecutor(t, image, "pod")
}

func TestStatusShowsEachComponentsOwnErrorAndConflicts(t *testing.T) {
	t.Parallel()
	for _, f := range builtin.Functions() {
		awaitStatus(t, f.ID, "1", "")
	}
	configure(t, "claim-a", "claimed", "binaryExecutor: {tags: [v1], path: missing}")
	awaitStatus(t, "claim-a", "1", "/functions/missing")
	e2e.WantText(t, e2e.Must(e2e.Kubectl("", "get", "fnc", "claim-a", "--namespace", shared.Functions))(t), "RUNNER", "CONTROLLER", "/functions/missing")
	e2e.Must(e2e.Kubectl("", "patch", "fnc", "claim-a", "--namespace", shared.Functions, "--subresource=status", "--type=merge",
		"--patch", `{"status": {"controller": {"error": "its own"}}}`))(t)
	configure(t, "claim-a", "claimed", "binaryExecutor: {tags: [v1], path: testfn}")
	awaitStatus(t, "claim-a", "2", "")
	e2e.WantText(t, statusOf(t, "claim-a").Controller.Error, "its own")

	configure(t, "claim-b", "claimed", "binaryExecutor: {tags: [v1.2.0], path: testfn}")
	awaitStatus(t, "claim-b", "0", "FunctionConfig claim-a already has a binaryExecutor")
	e2e.WantText(t, statusOf(t, "claim-a").Runner.ConflictsWith, "claim-b")
	e2e.Must(e2e.Kubectl("", "delete", "fnc", "claim-a", "--namespace", shared.Functions))(t)
	awaitStatus(t, "claim-b", "1", "")

	for spec, want := range map[string]string{
		"{image: a}": "at least one of",
		"{image: a, podExecutor: {minWarm: 3, maxParallelExecutions: 2}}": "minWarm is more than",
	} {
		_, err := e2e.Kubectl("{apiVersion: fnpipe.dev/v1alpha1, kind: FunctionConfig, metadata: {name: bad}, spec: "+spec+"}",
			"create", "--namespace", shared.Functions, "--filename=-")
		e2e.WantText(t, err, want)
	}
}

func TestWarmPodsAreKeptAndRolledByAnOverride(t *testing.T) {
	t.Parallel()
	c := connect(t, forwarded(t, shared))
	push(t, "warm:v1.0.0", "krm")
	const settings = "podExecutor: {tags: [v1.0.0], minWarm: 1, timeToLive: 1s, templateOverrides: {container: {env: [{name: GREETING, value: %s}]}}}"
	for _, greeting := range []string{"hello", "goodbye"} {
		configure(t, "warm", "warm", fmt.Sprintf(settings, greeting))
		e2e.Eventually(t, func() error {
			found := ""
			for _, pod := range functionPods(t, shared, "warm") {
				found += fmt.Sprint(pod.Spec.Containers[0].Env[0].Value, " ")
			}
			if found != greeting+" "+greeting+" " {
				return fmt.Errorf("the two replicas' pods have the greetings %q", found)
			}
			return nil
		})
	}
	e2e.WantText(t, e2e.Must(c.krm(t.Context(), "warm:v1.0.0", ""))(t).Stderr, "greeting=goodbye")
	configure(t, "warm", "warm", "podExecutor: {timeToLive: 1s}")
	awaitPods(t, shared, "warm", 0)
}
