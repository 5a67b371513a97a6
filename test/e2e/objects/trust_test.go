//go:build e2e

package objects

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

func TestNothingIsTakenUninvited(t *testing.T) {
	s := parallelSpace(t)
	s.apply("ConfigMap/helm", "{"+inviting("Object/another")+", data: {by: helm}}")
	version, manifest := s.get("ConfigMap/helm").GetResourceVersion(), configMap("metadata: {name: helm}, data: {by: tenant}")
	for name, policy := range map[string]string{
		"all": `managementPolicies: ["*"]`, "orphan": "deletionPolicy: Orphan",
		"update": "managementPolicies: [Observe, Update]", "delete": "managementPolicies: [Observe, Delete]",
	} {
		// Having observed a resource gives no right to it.
		s.apply("Object/"+name, wrap(manifest, observeOnly))
		s.expect("Object/"+name, "Ready", "True*")
		s.apply("Object/"+name, wrap(manifest, policy))
		s.expect("Object/"+name, "Synced", "False OwnedByAnother*fnpipe.dev/adopt=Object/"+name, "Ready", "False*")
	}
	t.Log("nor does a record that the Object's author wrote")
	s.patch("Object/all", `metadata: {finalizers: [fnpipe.dev/object], annotations: {fnpipe.dev/resources: '[{"apiVersion":"v1","kind":"ConfigMap","name":"helm"}]'}}`)
	for _, id := range []string{"Object/all", "Object/update", "Object/delete"} {
		s.delete(id)
		s.expectGone(id)
	}
	s.expect("ConfigMap/helm", "metadata.resourceVersion", version)

	s.patch("ConfigMap/helm", inviting("Object/orphan"))
	s.expect("ConfigMap/helm", "data.by", "tenant")
}

// plain returns a resource as a backup has it.
func plain(o *unstructured.Unstructured) *unstructured.Unstructured {
	o.SetUID("")
	o.SetResourceVersion("")
	o.SetManagedFields(nil)
	return o
}

func TestAnObjectKnowsItsResourceAgain(t *testing.T) {
	s := parallelSpace(t)
	for name, policy := range map[string]string{"owned": "deletionPolicy: Delete", "left": "deletionPolicy: Orphan"} {
		object, resource := "Object/"+name, "ConfigMap/"+name
		s.apply(object, wrap(configMap("data: {life: first}"), policy))
		s.expect(object, "Ready", "True*")
		backup := plain(s.get(resource))
		s.delete(object)
		s.expectGone(object)
		if name == "left" {
			s.delete(resource)
		}
		s.must(s.Create(context.Background(), backup))
		s.apply(object, wrap(configMap("data: {life: second}"), policy))
		s.expect(object, live+".data.life", "second", live+".metadata.uid", string(backup.GetUID()))

		t.Log("a replacement drops every mark and field of the Object's")
		s.must(s.Update(context.Background(), s.stub(resource)))
		s.expect(resource, "data.life", "second")
	}
}

func TestAnObjectKnowsItsConnectionSecretAgain(t *testing.T) {
	s := parallelSpace(t)
	const details = "writeConnectionSecretToRef: {name: login}, connectionDetails: [{apiVersion: v1, kind: ConfigMap, name: db, fieldPath: data.host, toConnectionSecretKey: host}]"
	s.apply("Object/db", wrap(configMap("data: {host: a}"), details))
	s.expect("Secret/login", "data.host", "YQ==")
	backup := plain(s.get("Secret/login"))
	backup.SetOwnerReferences(nil)
	s.delete("Object/db")
	s.expectGone("Secret/login")
	s.must(s.Create(context.Background(), backup))
	s.apply("Object/db", wrap(configMap("data: {host: b}"), details))
	s.expect("Secret/login", "data.host", "Yg==", "metadata.ownerReferences[0].name", "db", "metadata.uid", string(backup.GetUID()))
}

func TestSecretsNeedAGrant(t *testing.T) {
	s := parallelSpace(t)
	s.apply("Secret/private", "stringData: {key: hunter2-hunter2}")
	s.apply("Secret/owner", "{}")
	const secret, ref = "{apiVersion: v1, kind: Secret, metadata: {name: private}}", "apiVersion: v1, kind: Secret, name: private"
	const token = `{apiVersion: v1, kind: Secret, metadata: {annotations: {kubernetes.io/service-account.name: default}}`
	s.apply("ConfigMap/type", "data: {type: kubernetes.io/service-account-token}")
	objects := map[string]string{
		"observe":   wrap(secret, observeOnly, "secretData: Reveal"),
		"lowercase": wrap(strings.Replace(secret, "Secret", "secret", 1), observeOnly, "secretData: Reveal"),
		"create":    wrap(secret, "managementPolicies: [Observe, Create]", "secretData: Reveal"),
		"guess":     wrap(secret, observeOnly, `readiness: {policy: DeriveFromCelQuery, celQuery: "object.data.key.startsWith('a')"}`),
		"copy":      wrap(configMap("data: {}"), "references: [{patchesFrom: {"+ref+", fieldPath: data.key}}]"),
		"detail":    wrap(configMap("data: {}"), "writeConnectionSecretToRef: {name: copy}, connectionDetails: [{"+ref+", fieldPath: data.key, toConnectionSecretKey: key}]"),
		"token":     wrap(token + ", type: kubernetes.io/service-account-token}"),
		"patched":   wrap(token+"}", "references: [{patchesFrom: {apiVersion: v1, kind: ConfigMap, name: type, fieldPath: data.type}, toFieldPath: type}]"),
	}
	for name, body := range objects {
		s.apply("Object/"+name, body)
	}
	s.apply("Object/manage", wrap(secret, "secretData: Reveal"))
	s.apply(collectionKind+"/all", "spec: {observeObjects: {apiVersion: v1, kind: Secret}}")
	s.apply(collectionKind+"/owned", "spec: {observeObjects: {apiVersion: v1, kind: ConfigMap, ownedBy: {apiVersion: v1, kind: Secret, name: owner}}}")
	for name := range objects {
		s.expect("Object/"+name, "Synced", denied, "Ready", "False*")
	}
	s.expect("Object/manage", "Synced", "False OwnedByAnother*", live, absent)
	s.expect(collectionKind+"/all", "Synced", denied)
	s.expect(collectionKind+"/owned", "Synced", denied)
	encoded := base64.StdEncoding.EncodeToString([]byte("hunter2-hunter2"))
	all, err := s.list("Object", nil)
	if s.must(err); strings.Contains(fmt.Sprint(all), encoded) {
		t.Errorf("the Secret shows in %v", all)
	}
	s.expectNoWrites("secrets")

	t.Log("the Secret itself can let one Object read it, and take that back")
	s.patch("Secret/private", "metadata: {annotations: {fnpipe.dev/share: Object/observe}}")
	s.expect("Object/observe", live+".data.key", encoded)
	s.patch("Secret/private", "metadata: {annotations: {fnpipe.dev/share: Object/copy}}")
	s.expect("ConfigMap/copy", "data.key", encoded)
	s.expect("Object/observe", "Synced", denied, live, absent)

	t.Log("an administrator's config grants them all")
	config := s.grant("credentials: {source: InjectedIdentity}, allowedNamespaces: [$NS], targetNamespaces: [$NS]")
	for _, id := range []string{"Object/observe", "Object/token", collectionKind + "/all"} {
		s.patch(id, "spec: {"+config+"}")
		s.expect(id, "Synced", "True*")
	}
	s.patch("Object/token", "spec: {providerConfigRef: null, secretData: Reveal, "+observeOnly+"}")
	s.expect("Object/token", "Synced", denied, live, absent)
}

func TestAClusterProviderConfigInUseIsHeld(t *testing.T) {
	s, vault := parallelSpace(t), newSpace(t)
	s.apply("Role/maker", `rules: [{apiGroups: [""], resources: [configmaps], verbs: ["*"]}]`)
	s.apply("RoleBinding/maker", `{roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: maker}, subjects: [{kind: ServiceAccount, name: admin, namespace: `+vault.name+`}]}`)
	vault.applyKubeconfig("admin", ownServer(s), "token: "+vault.token("admin"))
	config := s.grant("credentials: {source: Secret, secretRef: {namespace: " + vault.name + ", name: admin, key: config}}, allowedNamespaces: [$NS]")
	s.apply("Object/made", wrap(configMap("data: {}"), config))
	held := "[" + system + ".fnpipe.dev/in-use]"
	s.expect("ClusterProviderConfig/"+s.name, "metadata.finalizers", held)
	vault.expect("Secret/admin", "metadata.finalizers", held)
	s.expect("ConfigMap/made")

	s.delete("ClusterProviderConfig/" + s.name)
	vault.delete("Secret/admin")
	s.delete("Object/made")
	s.expectGone("ConfigMap/made")
	s.expectGone("ClusterProviderConfig/" + s.name)
	vault.expectGone("Secret/admin")
}

func TestANamespaceGoesAfterItsRoleBindings(t *testing.T) {
	s := parallelSpace(t)
	s.apply("Role/maker", `rules: [{apiGroups: [""], resources: [podtemplates], verbs: ["*"]}]`)
	s.apply("RoleBinding/maker", `{roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: maker}, subjects: [
		{kind: ServiceAccount, name: fnpipe-controller, namespace: `+system+`}, {kind: ServiceAccount, name: tenant, namespace: $NS}]}`)
	const template = `{apiVersion: v1, kind: PodTemplate, template: {spec: {containers: [{name: a, image: none}]}}}`
	s.apply("Object/local", wrap(template))
	s.apply("Object/remote", wrap(template, s.useKubeconfig("self", ownServer(s), "token: "+s.token("tenant"))))
	s.expect("Object/local", "Ready", "True*")
	s.expect("Object/remote", "Ready", "True*")
	s.expect("Secret/self", "metadata.finalizers", "[fnpipe.dev/in-use]")

	t.Log("while the namespace stays, the right can come back, and the Object waits for it")
	s.delete("RoleBinding/maker")
	e2e.Eventually(t, func() error {
		return s.checkForbidden("system:serviceaccount:"+s.name+":tenant", "get", "podtemplates")
	})
	s.delete("Object/local")
	s.expect("Object/local", "Synced", "False Forbidden*cannot delete*")

	s.delete("Namespace/" + s.name)
	s.expectGone("Namespace/" + s.name)
}

// token makes a ServiceAccount, and returns a token of it.
func (s *space) token(account string) string {
	s.apply("ServiceAccount/"+account, "{}")
	return strings.TrimSpace(e2e.Must(e2e.Kubectl("", "create", "token", account, "--namespace", s.name))(s.t))
}

// ownServer returns a kubeconfig's entry for the cluster that the controller runs in.
func ownServer(s *space) string {
	config := rest.CopyConfig(admin.Config)
	s.must(rest.LoadTLSFiles(config))
	return fmt.Sprintf("server: %q, certificate-authority-data: %q", config.Host, base64.StdEncoding.EncodeToString(config.CAData))
}
