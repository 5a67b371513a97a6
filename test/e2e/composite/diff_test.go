//go:build e2e

package composite

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
	"github.com/fnpipe/fnpipe/internal/xr/xdiff"
)

var cliProgram = sync.OnceValues(func() (string, error) { return install.Build(e2e.Module + "/cmd/fnpipe") })

// diffRun is what came of "fnpipe diff".
type diffRun struct {
	xdiff.Plan
	code   int
	output string
	// requests counts those of each method and path.
	requests map[string]int
}

// actions lists each change as "ACTION KIND/NAME", in order.
func (r diffRun) actions() (list []string) {
	for _, s := range r.Subjects {
		for _, c := range s.Changes {
			list = append(list, fmt.Sprintf("%s %s/%s", c.Action, c.Kind, c.Name))
		}
	}
	slices.Sort(list)
	return list
}

// diff plans for manifests as a user, or else as the administrator. It fails the test if a write is no dry run.
func (w *world) diff(user, manifests string, args ...string) diffRun {
	w.Helper()
	config := rest.CopyConfig(install.Config)
	config.Impersonate.UserName = user
	run, tap := diffRun{requests: map[string]int{}}, tapAs(w.T, config)
	note := func(r *http.Request) bool {
		tap.mu.Lock()
		defer tap.mu.Unlock()
		if run.requests[r.Method+" "+r.URL.Path]++; r.Method != http.MethodGet && r.URL.Query().Get("dryRun") != "All" {
			w.Errorf("diff wrote: %s %s", r.Method, r.URL)
		}
		return true
	}
	tap.intercept.Store(&note)
	file := filepath.Join(w.dir, "change.yaml")
	must(w, os.WriteFile(file, []byte(w.expand(manifests)), 0o600))
	stdout, stderr, code := w.cli(tap, append([]string{"diff", file, "--offline", "--executor=builtin", "-o", "json"}, args...)...)
	run.code, run.output = code, stderr+stdout
	if err := json.Unmarshal([]byte(stdout), &run.Plan); err != nil {
		w.Fatalf("%v:\n%s", err, run.output)
	}
	return run
}

// cli runs fnpipe through a tap, which it then closes.
func (w *world) cli(tap *tap, args ...string) (stdout, stderr string, code int) {
	w.Helper()
	defer tap.Close()
	kubeconfig := filepath.Join(w.dir, "cli-kubeconfig")
	must(w, clientcmd.WriteToFile(clientcmdapi.Config{
		CurrentContext: "test",
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", Namespace: w.name}},
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: tap.URL}},
	}, kubeconfig))
	program, err := cliProgram()
	must(w, err)
	var messages strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = w.dir, []string{"KUBECONFIG=" + kubeconfig, "HOME=" + w.dir}, &messages
	output, _ := cmd.Output()
	return string(output), messages.String(), cmd.ProcessState.ExitCode()
}

func (w *world) wantPlan(run diffRun, code int, actions ...string) {
	w.Helper()
	if slices.Sort(actions); run.code != code || !slices.Equal(run.actions(), actions) {
		w.Fatalf("exit code %d with %q, want %d with %q:\n%.6000s", run.code, run.actions(), code, actions, run.output)
	}
}

// versions returns the resourceVersion of each composed object, by KIND/NAME.
func (w *world) versions() map[string]string {
	versions := map[string]string{}
	for _, kind := range []string{"ConfigMap", "Secret", "Service"} {
		for _, o := range w.list("v1", kind) {
			if len(o.GetOwnerReferences()) > 0 {
				versions[kind+"/"+o.GetName()] = o.GetResourceVersion()
			}
		}
	}
	return versions
}

// awaitPlan applies manifests, and waits until the controller has done just what the plan says to composed objects.
func (w *world) awaitPlan(run diffRun, manifests string) {
	w.Helper()
	before := w.versions()
	want := slices.DeleteFunc(run.actions(), func(a string) bool {
		return strings.Contains(a, " Composition/") || strings.Contains(a, " Thing/") || strings.HasPrefix(a, "hold ")
	})
	w.apply(manifests)
	e2e.Eventually(w, func() error {
		var done []string
		after := w.versions()
		for name, version := range after {
			if before[name] == "" {
				done = append(done, "create "+name)
			} else if before[name] != version {
				done = append(done, "change "+name)
			}
		}
		for name := range before {
			if after[name] == "" {
				done = append(done, "delete "+name)
			}
		}
		if slices.Sort(done); !slices.Equal(done, want) {
			return fmt.Errorf("the controller did %q, and the plan was %q", done, want)
		}
		return nil
	})
}

// diffComposition gives each XR a Service, which the server fills with defaults, a Secret, and what template adds.
func diffComposition(password, template, more string) string {
	return fmt.Sprintf(`{apiVersion: fnpipe.dev/v1alpha1, kind: Composition, metadata: {name: $GROUP},
  spec: {compositeTypeRef: {apiVersion: $GROUP/v1, kind: Thing}, pipeline: [%s]%s}}`, step(`{{ $n := $xr.metadata.name }}
---
apiVersion: v1
kind: Service
metadata: {name: {{ $n }}, annotations: { {{ setResourceNameAnnotation "service" }}, gotemplating.fn.crossplane.io/ready: "True" } }
spec: {ports: [{port: 80}], selector: {app: web}, publishNotReadyAddresses: false}
---
apiVersion: v1
kind: Secret
metadata: {name: {{ $n }}, annotations: { {{ setResourceNameAnnotation "secret" }}, gotemplating.fn.crossplane.io/ready: "True" } }
stringData: {password: {{ print "hunter2" "-`+password+`" }} }
`+template, never, ""), more)
}

func TestDiffPredictsWhatTheControllerDoes(t *testing.T) {
	t.Parallel()
	const (
		count  = 12
		first  = `{{ template "map" (list (print $n "-main") (print "one" $xr.spec.suffix)) }}{{ template "map" (list (print $n "-old") "x") }}`
		second = `{{ template "map" (list (print $n "-main") (print "two" $xr.spec.suffix)) }}{{ template "map" (list (print $n "-new") "x") }}
{{ if hasKey (.observed.resources | default dict) (print $n "-new") }}{{ template "map" (list (print $n "-late") "x") }}{{ end }}`
	)
	w := newWorld(t)
	each := func(formats ...string) (actions []string) {
		for i := range count {
			for _, format := range formats {
				actions = append(actions, fmt.Sprintf(format, fmt.Sprint("t", i)))
			}
		}
		return append(actions, "change Composition/"+w.group)
	}
	w.grant("", "services", "secrets")
	w.define("Namespaced")
	w.start()
	w.apply(diffComposition("old", first, ""))
	var things []*object
	for i := range count {
		things = append(things, w.thing(fmt.Sprint("t", i), "{suffix: s}"))
	}
	for _, thing := range things {
		w.awaitCondition(thing, "Ready", "True")
	}
	w.patch(w.configMap("t0-main"), `{data: {theirs: kept}}`)

	// Defaults and another manager's field are no change, and take no dry run.
	run := w.diff("", diffComposition("old", first, ""))
	w.wantPlan(run, 0)
	for request := range run.requests {
		if !strings.HasPrefix(request, "GET ") {
			t.Errorf("with no change: %s", request)
		}
	}

	// The plan says how to approve its deletions in the same commit.
	edited := diffComposition("new", second, "")
	run = w.diff("", edited)
	w.wantPlan(run, 1, each("change ConfigMap/%s-main", "change Secret/%s", "hold ConfigMap/%s-old", "create ConfigMap/%s-new")...)
	changes := run.Subjects[1].Changes
	_, approval, _ := strings.Cut(changes[len(changes)-1].Awaits, "annotation ")
	edited = strings.Replace(edited, "{name: $GROUP}", "{name: $GROUP, annotations: {"+approval+"}}", 1)
	onePass := []string{"change ConfigMap/%s-main", "change Secret/%s", "delete ConfigMap/%s-old", "create ConfigMap/%s-new"}
	w.wantPlan(w.diff("", edited), 1, each(onePass...)...)
	run = w.diff("", edited, "--settle")
	w.wantPlan(run, 1, each(append(onePass, "create ConfigMap/%s-late")...)...)
	if strings.Contains(run.output, "hunter2-") || strings.Contains(run.output, "aHVudGVy") || strings.Contains(run.output, "-  theirs") || len(run.Warnings) > 0 {
		t.Errorf("a Secret's value, another manager's field or a warning:\n%.6000s", run.output)
	}
	dryRuns := 0
	for request, times := range run.requests {
		if strings.HasPrefix(request, "PATCH ") {
			dryRuns++
		} else if strings.Contains(request, "/namespaces/") {
			t.Errorf("%s is no list of a whole kind", request)
		}
		if times > 1 && !strings.HasSuffix(request, "/v1") && request != "GET /apis" {
			t.Errorf("%s was sent %d times", request, times)
		}
	}
	if want := run.Counts.Create + run.Counts.Change; dryRuns != want {
		t.Errorf("%d dry runs, want %d", dryRuns, want)
	}

	// Read-only rights give the same plan, and a warning.
	w.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NAME-reader},
  rules: [{apiGroups: ["*"], resources: ["*"], verbs: [get, list]}]}`)
	t.Cleanup(func() {
		role := w.ref("rbac.authorization.k8s.io/v1", "ClusterRole", w.name+"-reader")
		_ = client.IgnoreNotFound(install.Delete(context.Background(), role))
	})
	w.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: $NAME-reader},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: $NAME-reader}, subjects: [{kind: User, name: $NAME-reader}]}`)
	e2e.Eventually(t, func() error {
		_, err := e2e.Kubectl("", "auth", "can-i", "list", "secrets", "--as", w.name+"-reader")
		return err
	})
	local := w.diff(w.name+"-reader", edited, "--settle")
	w.wantPlan(local, 1, run.actions()...)
	e2e.WantText(t, local.Warnings, "compared locally")
	if got, want := fmt.Sprint(local.Subjects[1:]), fmt.Sprint(run.Subjects[1:]); got != want {
		t.Errorf("compared locally:\n%.3000s\nwith dry runs:\n%.3000s", got, want)
	}

	w.awaitPlan(run, edited)
	w.expect(w.configMap("t0-main"), "{.data.value} {.data.theirs}", "twos kept")
	w.wantPlan(w.diff("", edited, "--settle"), 0)

	// An edited XR, and a new one.
	xrs := `{apiVersion: $GROUP/v1, kind: Thing, metadata: {name: t0, namespace: $NAME}, spec: {other: 1}}
---
{apiVersion: $GROUP/v1, kind: Thing, metadata: {name: u, namespace: $NAME}, spec: {}}`
	run = w.diff("", xrs, "--settle")
	w.wantPlan(run, 1, "change Thing/t0", "change ConfigMap/t0-main", "create Thing/u", "create Service/u", "create Secret/u",
		"create ConfigMap/u-main", "create ConfigMap/u-new", "create ConfigMap/u-late")
	w.awaitPlan(run, xrs)

	// Only the server knows that it would refuse this.
	run = w.diff("", strings.Replace(edited, "selector: {app: web}", "selector: {app: web}, clusterIP: None", 1))
	if run.code != 2 || run.Counts.Failed != count+1 {
		t.Errorf("exit code %d:\n%.3000s", run.code, run.output)
	}
	e2e.WantText(t, run.output, "may not change once set")

	held := diffComposition("new", strings.Split(second, "\n")[0], ", resourceRemoval: RequireApproval")
	w.wantPlan(w.diff("", held), 1, append(each("hold ConfigMap/%s-late"), "hold ConfigMap/u-late")...)
	w.apply(held)
	w.awaitCondition(things[0], "DeletionsHeld", "True", "t0-late")
}
