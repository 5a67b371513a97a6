//go:build e2e

package objects

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

const denied = "False AccessDenied*"

// grant makes a ClusterProviderConfig, and returns the entry of a spec that names it.
func (s *space) grant(spec string) string {
	s.t.Helper()
	s.apply("ClusterProviderConfig/"+s.name, "spec: {"+spec+"}")
	s.t.Cleanup(func() {
		_ = s.Delete(context.Background(), s.stub("ClusterProviderConfig/"+s.name))
		// The controller may end before the Objects that hold it do.
		_ = s.tryPatch("ClusterProviderConfig/"+s.name, "{metadata: {finalizers: null}}")
	})
	return "providerConfigRef: {kind: ClusterProviderConfig, name: " + s.name + "}"
}

// applyKubeconfig makes a Secret with a kubeconfig under the key "config".
func (s *space) applyKubeconfig(name, server, user string) {
	s.t.Helper()
	kubeconfig := fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, user: c}}], `+
		`clusters: [{name: c, cluster: {%s}}], users: [{name: c, user: {%s}}]}`, server, user)
	s.apply("Secret/"+name, fmt.Sprintf("stringData: {config: %q}", kubeconfig))
}

// useKubeconfig makes a ProviderConfig and its Secret, and returns the entry of a spec that names it.
func (s *space) useKubeconfig(name, server, user string) string {
	s.t.Helper()
	s.applyKubeconfig(name, server, user)
	s.apply("ProviderConfig/"+name, "spec: {credentials: {source: Secret, secretRef: {name: "+name+", key: config}}}")
	return "providerConfigRef: {name: " + name + "}"
}

func TestOnlyTheOwnNamespaceIsInReach(t *testing.T) {
	s, other := parallelSpace(t), newSpace(t)
	other.apply("Secret/private", `stringData: {key: value}`)
	other.apply("ConfigMap/private", "{}")
	s.apply("ConfigMap/pointer", "data: {namespace: "+other.name+"}")
	there, private := "metadata: {name: private, namespace: "+other.name+"}", "apiVersion: v1, kind: Secret, name: private, namespace: "+other.name
	s.apply("ProviderConfig/borrowed", "spec: {credentials: {source: Secret, secretRef: {name: private, key: key, namespace: "+other.name+"}}}")
	objects := map[string]string{
		"write":     wrap(configMap(there)),
		"read":      wrap(configMap(there), observeOnly),
		"cluster":   wrap(`{apiVersion: v1, kind: Namespace, metadata: {name: $NS, namespace: $NS}}`, observeOnly),
		"role":      wrap(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role}`),
		"lowercase": wrap(`{apiVersion: rbac.authorization.k8s.io/v1, kind: role}`, "managementPolicies: [Observe, Delete]"),
		"depend":    wrap(configMap("data: {}"), "references: [{dependsOn: {"+private+"}}]"),
		"copy":      wrap(configMap("data: {}"), "references: [{patchesFrom: {"+private+", fieldPath: data.key}}]"),
		"patched":   wrap(configMap("data: {}"), "references: [{patchesFrom: {apiVersion: v1, kind: ConfigMap, name: pointer, fieldPath: data.namespace}, toFieldPath: metadata.namespace}]"),
		"detail":    wrap(configMap("data: {}"), "writeConnectionSecretToRef: {name: loot}, connectionDetails: [{"+private+", fieldPath: data.key, toConnectionSecretKey: key}]"),
		"borrowing": wrap(configMap("data: {}"), "providerConfigRef: {name: borrowed}"),
	}
	for name, body := range objects {
		s.apply("Object/"+name, body)
	}
	for name := range objects {
		s.expect("Object/"+name, "Synced", denied)
	}
	s.apply(collectionKind+"/there", "spec: {observeObjects: {apiVersion: v1, kind: Secret, namespace: "+other.name+"}}")
	s.apply(collectionKind+"/cluster", "spec: {observeObjects: {apiVersion: v1, kind: Namespace}}")
	s.expect(collectionKind+"/there", "Synced", denied)
	s.expect(collectionKind+"/cluster", "Synced", denied)

	s.patch("ConfigMap/pointer", "data: {path: ../../"+other.name+"/configmaps/private}")
	s.apply("Object/path", wrap(configMap("data: {}"), "references: [{patchesFrom: {apiVersion: v1, kind: ConfigMap, name: pointer, fieldPath: data.path}, toFieldPath: metadata.name}]"))
	s.expect("Object/path", "Synced", "False InvalidSpec*")

	t.Log("an edited record is checked like a manifest")
	s.patch("Object/write", fmt.Sprintf(`metadata: {finalizers: [fnpipe.dev/object], annotations: {fnpipe.dev/resources: '[{"apiVersion":"v1","kind":"ConfigMap","name":"private","namespace":%q}]'}}`, other.name))
	s.delete("Object/write")
	s.expect("Object/write", "Synced", denied+"cannot delete*")

	if asked := append(other.requests("secrets"), other.requests("configmaps")...); len(asked) > 0 {
		t.Errorf("the controller reached the other namespace: %q", asked)
	}
	err := s.tryApply("ProviderConfig/self", "spec: {credentials: {source: InjectedIdentity}}")
	if err == nil || !strings.Contains(err.Error(), "only a ClusterProviderConfig") {
		t.Errorf("a ProviderConfig with the controller's identity: %v", err)
	}
}

func TestAnAdministratorGrantsMore(t *testing.T) {
	s, other := parallelSpace(t), newSpace(t)
	config, grant := s.grant("credentials: {source: InjectedIdentity}"), "ClusterProviderConfig/"+s.name
	s.apply("Object/there", wrap(configMap("metadata: {namespace: "+other.name+", labels: {run: $NS}}"), config))
	s.apply("Object/role", wrap(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {namespace: `+other.name+`}}`, config))
	s.apply("Object/cluster", wrap(`{apiVersion: v1, kind: Namespace, metadata: {name: $NS}}`, observeOnly, config))
	s.apply("ConfigMap/here", "metadata: {labels: {run: $NS}}")
	s.apply(collectionKind+"/all", "spec: {"+config+", observeObjects: {apiVersion: v1, kind: ConfigMap, selector: {matchLabels: {run: $NS}}}}")
	s.expect("Object/there", "Synced", denied+"allowedNamespaces")

	s.patch(grant, "spec: {allowedNamespaces: [$NS], targetNamespaces: ["+other.name+"]}")
	other.expect("ConfigMap/there")
	other.expect("Role/role")
	s.expect("Object/cluster", "Synced", denied+"cluster-scoped*")
	s.expectMembers("all", live+".metadata.name", "there")

	s.patch(grant, "spec: {targetNamespaces: null}")
	s.expect("Object/cluster", "Ready", "True*")
	s.expectMembers("all", live+".metadata.name", "here", "there")

	t.Log("a withdrawn grant holds even a deletion")
	s.patch(grant, "spec: {allowedNamespaces: [someone-else]}")
	s.expect("Object/there", "Synced", denied)
	s.expect(collectionKind+"/all", "Synced", denied, "status.memberCount", "2")
	s.delete("Object/there")
	s.expect("Object/there", "Synced", denied+"cannot delete*")
	s.patch("Object/there", "spec: {"+observeOnly+"}")
	s.expectGone("Object/there")
	other.get("ConfigMap/there")
}

func TestAKubeconfigIsOnlyData(t *testing.T) {
	s := parallelSpace(t)
	var asked atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { asked.Add(1) }))
	defer server.Close()
	token, marker := filepath.Join(t.TempDir(), "token"), filepath.Join(t.TempDir(), "ran")
	s.must(os.WriteFile(token, []byte("the controller's"), 0o600))
	for name, c := range map[string]struct{ user, want string }{
		"program": {fmt.Sprintf("exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: touch, args: [%q]}", marker), "exec is not allowed*"},
		"file":    {fmt.Sprintf("tokenFile: %q", token), "tokenFile is not allowed*"},
		"nobody":  {"", "no credentials*"},
	} {
		config := s.useKubeconfig(name, fmt.Sprintf("server: %q, insecure-skip-tls-verify: true", server.URL), c.user)
		s.apply("Object/"+name, wrap(configMap("data: {}"), config))
		s.expect("Object/"+name, "Synced", "False ProviderConfigUnusable*"+c.want)
	}
	if _, err := os.Stat(marker); err == nil || asked.Load() > 0 {
		t.Errorf("the program ran: %t; requests to the server: %d", err == nil, asked.Load())
	}
}
