//go:build e2e

package objects

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

func TestObjectLifecycle(t *testing.T) {
	s := parallelSpace(t)
	s.apply("Object/app", wrap(configMap(`data: {a: "<1 & é>", b: "2"}`)))
	s.expect("Object/app", "Synced", "True*", "Ready", "True*", live+".data.a", "<1 & é>", live+".metadata.managedFields", absent)

	t.Log("a pass that finds nothing to do makes no request")
	s.expectRest()
	before := len(s.requests(""))
	s.patch("Object/app", `{metadata: {labels: {touched: "yes"}}}`)
	s.expectRest()
	if since := s.callsSince(before); len(since) > 0 {
		t.Errorf("requests: %q", since)
	}

	t.Log("drift is repaired, and another's field is left")
	s.patch("ConfigMap/app", `{data: {a: drift, theirs: x}}`)
	s.expect("ConfigMap/app", "data", "map[a:<1 & é> b:2 theirs:x]")
	s.apply("Object/app", wrap(configMap(`data: {a: "1"}`)))
	s.expect("ConfigMap/app", "data", "map[a:1 theirs:x]")
	s.delete("ConfigMap/app")
	s.expect("ConfigMap/app", "data", "map[a:1]")

	t.Log("a paused Object does nothing")
	s.patch("Object/app", `{metadata: {annotations: {crossplane.io/paused: "true"}}}`)
	s.apply("Object/app", wrap(configMap(`metadata: {name: renamed}`)))
	s.expect("Object/app", "Synced", "False ReconcilePaused*")
	s.must(s.checkGone("ConfigMap/renamed"))

	t.Log("a rename leaves nothing behind")
	s.patch("Object/app", `{metadata: {annotations: {crossplane.io/paused: null}}}`)
	s.expect("Object/app", live+".metadata.name", "renamed")
	s.expectGone("ConfigMap/app")

	t.Log("the Object outlasts its resource")
	s.patch("ConfigMap/renamed", `{metadata: {finalizers: [example.org/hold]}}`)
	s.delete("Object/app")
	s.expect("Object/app", "Synced", "False Waiting: ConfigMap renamed is being deleted", "Ready", "False Deleting*")
	s.patch("ConfigMap/renamed", `{metadata: {finalizers: null}}`)
	s.expectGone("Object/app")
	s.must(s.checkGone("ConfigMap/renamed"))
}

func TestManagementPolicies(t *testing.T) {
	s := parallelSpace(t)
	manifest := configMap(`data: {a: wanted}`)
	s.apply("Object/observe", wrap(manifest, observeOnly))
	s.apply("Object/update", wrap(manifest, "managementPolicies: [Observe, Update]"))
	s.apply("Object/create", wrap(manifest, "managementPolicies: [Observe, Create]"))
	s.apply("Object/orphan", wrap(manifest, "deletionPolicy: Orphan"))
	s.apply("Object/paused", wrap(manifest, "managementPolicies: []"))
	s.expect("Object/paused", "Synced", "False ReconcilePaused*")
	for _, name := range []string{"observe", "update"} {
		s.expect("Object/"+name, "Synced", "True*", "Ready", "False*does not exist")
		s.apply("ConfigMap/"+name, "{"+inviting("Object/update")+", data: {a: found, b: kept}}")
	}
	s.expect("Object/observe", "Ready", "True*", live+".data.a", "found")
	s.expect("Object/update", live+".data", "map[a:wanted b:kept]")
	s.expect("Object/create", live+".data.a", "wanted")
	s.patch("ConfigMap/create", `data: {a: drift}`)
	s.expect("Object/create", live+".data.a", "drift")
	s.expect("Object/orphan", "Ready", "True*")

	s.delete("ConfigMap/observe")
	s.expect("Object/observe", "Ready", "False*", live, absent)
	for _, name := range []string{"update", "create", "orphan"} {
		s.delete("Object/" + name)
		s.expectGone("Object/" + name)
		s.get("ConfigMap/" + name)
	}
	s.expectNoWrites("configmaps/observe")
	s.expectNoWrites("configmaps/paused")
	if err := s.tryApply("Object/blind", wrap(manifest, "managementPolicies: [Create]")); err == nil || !strings.Contains(err.Error(), "needs Observe") {
		t.Errorf("policies without Observe: %v", err)
	}

	t.Log("a resource that can be read but not watched is still observed")
	s.expect("ServiceAccount/default")
	s.apply("Object/default", wrap(`{apiVersion: v1, kind: ServiceAccount}`, observeOnly))
	s.expect("Object/default", "Synced", "True*", "Ready", "True*")
}

func TestWhatAnotherOwnsIsLeft(t *testing.T) {
	s := parallelSpace(t)
	s.apply("ConfigMap/boss", "{}")
	s.apply("ConfigMap/controlled", fmt.Sprintf(`metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: boss, uid: %s, controller: true}]}`, s.get("ConfigMap/boss").GetUID()))
	s.apply("Object/controlled", wrap(configMap(`data: {a: mine}`)))
	s.expect("Object/controlled", "Synced", "False OwnedByAnother*ConfigMap boss*", "Ready", "False*")
	s.delete("Object/controlled")
	s.expectGone("Object/controlled")
	s.expectNoWrites("configmaps/controlled")

	s.apply("ConfigMap/shared", "{"+inviting("*")+", data: {old: kept}}")
	s.apply("Object/first", wrap(configMap(`metadata: {name: shared}, data: {by: first}`)))
	s.expect("Object/first", live+".data", "map[by:first old:kept]")
	s.apply("Object/second", wrap(configMap(`metadata: {name: shared}, data: {by: second}`)))
	s.expect("Object/second", "Synced", "False OwnedByAnother*/first*", live+".data.by", "first")

	t.Log("an Object that gives up Delete hands the resource over")
	s.patch("Object/first", "spec: {"+observeOnly+"}")
	s.expect("Object/first", live+".data.by", "second", "metadata.finalizers", absent)
	s.delete("Object/second")
	s.expectGone("ConfigMap/shared")
}

func TestAFightIsDamped(t *testing.T) {
	s, started := parallelSpace(t), time.Now()
	s.apply("ConfigMap/prize", inviting("*"))
	for _, name := range []string{"left", "right"} {
		s.apply("Object/"+name, wrap(configMap("metadata: {name: prize}, data: {by: "+name+"}"), "managementPolicies: [Observe, Update]"))
	}
	e2e.Eventually(t, func() error {
		if count := len(s.requests("configmaps/prize")); count < 44 {
			return fmt.Errorf("only %d writes so far", count)
		}
		return nil
	})
	// A slow machine only lowers the count.
	if count, limit := len(s.requests("configmaps/prize")), 2*(21+int(time.Since(started).Seconds())); count > limit {
		t.Errorf("%d writes, want at most %d", count, limit)
	}
	s.delete("Object/left")
	s.expectRest()
	s.expect("ConfigMap/prize", "data.by", "right")
}

func TestReadiness(t *testing.T) {
	s := parallelSpace(t)
	// A suspended Job of another controller's keeps whatever conditions it is given.
	s.apply("Job/subject", `spec: {managedBy: example.org/test, suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: a, image: none}]}}}`)
	for name, readiness := range map[string]string{
		"derived": "policy: DeriveFromObject",
		"all":     "policy: AllTrue",
		"cel":     `policy: DeriveFromCelQuery, celQuery: "object.status.conditions.exists(c, c.type == 'Warm' && c.status == 'True')"`,
		"costly":  `policy: DeriveFromCelQuery, celQuery: "[object.metadata.name]` + strings.Repeat(".map(x, x + x)", 24) + `.size() == 1"`,
	} {
		s.apply("Object/"+name, wrap(`{apiVersion: batch/v1, kind: Job, metadata: {name: subject}}`, observeOnly, "readiness: {"+readiness+"}"))
	}
	setConditions := func(ready, warm string) {
		patch := fmt.Sprintf(`{"status": {"conditions": [{"type": "Ready", "status": %q}, {"type": "Warm", "status": %q}]}}`, ready, warm)
		s.must(s.Status().Patch(context.Background(), s.stub("Job/subject"), client.RawPatch(types.MergePatchType, []byte(patch))))
	}
	s.expect("Object/derived", "Ready", "False*no condition Ready")
	s.expect("Object/all", "Ready", "False*no conditions")
	s.expect("Object/cel", "Ready", "False*no such key*", "Synced", "True*")
	s.expect("Object/costly", "Ready", "False*cost limit exceeded*")
	setConditions("True", "False")
	s.expect("Object/derived", "Ready", "True*")
	s.expect("Object/all", "Ready", "False*Warm is False")
	s.expect("Object/cel", "Ready", "False*celQuery is false")
	setConditions("True", "True")
	s.expect("Object/all", "Ready", "True*")
	s.expect("Object/cel", "Ready", "True*")
}

func TestReferences(t *testing.T) {
	s := parallelSpace(t)
	s.apply("Object/user", wrap(configMap(`data: {own: x}`), `references: [
		{dependsOn: {name: base}},
		{patchesFrom: {apiVersion: v1, kind: ConfigMap, name: input, fieldPath: data.url}},
		{patchesFrom: {name: base, fieldPath: status.atProvider.manifest.data.id}, toFieldPath: "metadata.labels[example.org/id]"}]`))
	s.expect("Object/user", "Synced", "False Waiting: spec.references[0]: Object base does not exist")
	s.apply("Object/base", wrap(configMap(`data: {id: "007"}`)))
	s.apply("ConfigMap/input", "{}")
	s.expect("Object/user", "Synced", "False Waiting: spec.references[1]: ConfigMap input: data not found")
	s.must(s.checkGone("ConfigMap/user"))
	for _, url := range []string{"first", "second"} {
		s.apply("ConfigMap/input", "data: {url: "+url+"}")
		s.expect("ConfigMap/user", "data", "map[own:x url:"+url+"]", "metadata.labels[example.org/id]", "007")
	}

	t.Log("a dependency is deleted after its user, which needs no reference to go")
	s.delete("Object/base")
	s.expect("Object/base", "Synced", "False Waiting: Object user refers*")
	s.get("ConfigMap/base")
	s.delete("ConfigMap/input")
	s.delete("Object/user")
	s.expectGone("Object/base")
	s.must(errors.Join(s.checkGone("ConfigMap/user"), s.checkGone("ConfigMap/base")))

	t.Log("a cycle can be deleted")
	s.apply("Object/hen", wrap(configMap("data: {}"), "references: [{dependsOn: {name: egg}}]"))
	s.apply("Object/egg", wrap(configMap("data: {}"), "references: [{dependsOn: {name: hen}}]"))
	s.expect("Object/hen", "Ready", "True*")
	s.expect("Object/egg", "Ready", "True*")
	s.delete("Object/hen")
	s.delete("Object/egg")
	s.expectGone("Object/hen")
	s.expectGone("Object/egg")
}

func TestSecrets(t *testing.T) {
	s := parallelSpace(t)
	const details = `writeConnectionSecretToRef: {name: connection}, connectionDetails: [
		{apiVersion: v1, kind: Secret, name: login, fieldPath: data.password, toConnectionSecretKey: password},
		{apiVersion: v1, kind: ConfigMap, name: address, fieldPath: data, toConnectionSecretKey: address}]`
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	s.apply("Object/login", wrap(`{apiVersion: v1, kind: Secret, stringData: {password: first, old: x}}`, details))
	s.expect("Object/login", "Synced", "False Waiting*ConfigMap address*", "Ready", "False*", live+".data.password", "[redacted]")
	s.apply("ConfigMap/address", `data: {host: db}`)
	s.expect("Secret/connection", "data.password", encode("first"), "data.address", encode(`{"host":"db"}`), "metadata.ownerReferences[0].name", "login")
	s.apply("Object/login", wrap(`{apiVersion: v1, kind: Secret, stringData: {password: second}}`, details))
	s.expect("Secret/connection", "data.password", encode("second"))
	s.expect("Object/login", "Ready", "True*", live+".data", "map[password:[redacted]]")

	s.apply("Secret/theirs", `{metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2, fnpipe.dev/share: Object/theirs}}, stringData: {key: hunter2}}`)
	s.apply("Object/theirs", wrap(`{apiVersion: v1, kind: Secret}`, observeOnly, "writeConnectionSecretToRef: {name: theirs}"))
	s.expect("Object/theirs", "Synced", "False OwnedByAnother*", live+".data.key", "[redacted]")
	if text := fmt.Sprint(s.get("Object/theirs")); strings.Contains(text, "hunter2") || strings.Contains(text, encode("hunter2")) {
		t.Errorf("the Secret shows: %s", text)
	}
	s.patch("Object/theirs", `spec: {secretData: Reveal}`)
	s.expect("Object/theirs", live+".data.key", encode("hunter2"))
	s.expectNoWrites("secrets/theirs")
}

func TestAwkwardResources(t *testing.T) {
	s := parallelSpace(t)
	s.apply("Object/large", wrap(configMap("data: {a: "+strings.Repeat("x", 900<<10)+"}")))
	s.apply("Object/mirror", wrap(`{apiVersion: fnpipe.dev/v1alpha1, kind: Object}`, observeOnly))
	s.expect("Object/large", "Ready", "True*", live+".metadata.annotations[fnpipe.dev/omitted]", "*do not fit*")
	s.expect("Object/mirror", live+".status.conditions[0].status", "True")
	s.expectRest()

	s.apply("Object/unknown", wrap(`{apiVersion: example.org/v9, kind: Nothing}`))
	s.apply("Object/invalid", wrap(configMap(`data: {"bad key": x}`)))
	s.expect("Object/unknown", "Synced", "False UnknownKind*")
	s.expect("Object/invalid", "Synced", "False ReconcileError*bad key*", "Ready", "False*")
	for _, id := range []string{"Object/unknown", "Object/invalid", "Object/large"} {
		s.delete(id)
		s.expectGone(id)
	}
}
