//go:build e2e

package objects

import (
	"fmt"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

func TestRemoteCluster(t *testing.T) {
	s := parallelSpace(t)
	remote := startAPIServer(s)
	const id = collectionKind + "/maps"
	allow := func(verbs string) {
		remote.apply("Role/tenant", `rules: [{apiGroups: [""], resources: [configmaps], verbs: [`+verbs+`]}]`)
	}
	allow(`"*"`)
	remote.apply("RoleBinding/tenant", `{roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenant}, subjects: [{kind: User, name: tenant}]}`)
	config := s.useKubeconfig("edge", remote.entry(), "token: tenant")
	s.apply("ConfigMap/input", "data: {key: from-here}")
	s.apply("Object/made", wrap(configMap(isChosen), config, "references: [{patchesFrom: {apiVersion: v1, kind: ConfigMap, name: input, fieldPath: data.key}}]",
		"writeConnectionSecretToRef: {name: connection}, connectionDetails: [{apiVersion: v1, kind: ConfigMap, name: made, fieldPath: data.key, toConnectionSecretKey: key}]"))
	remote.apply("ConfigMap/found", isChosen)
	s.apply(id, "spec: {"+config+", observeObjects: {apiVersion: v1, kind: ConfigMap, namespace: $NS, selector: {matchLabels: {chosen: x}}}}")
	s.expectMembers("maps", liveName, "found", "made")
	s.expect("Secret/connection", "data.key", "ZnJvbS1oZXJl")
	s.must(s.checkGone("ConfigMap/made"))
	remote.patch("ConfigMap/made", "data: {key: drift}")
	remote.expect("ConfigMap/made", "data.key", "from-here")

	t.Log("a kubeconfig grants nothing in this cluster")
	s.apply("Object/nosy", wrap(configMap("data: {}"), config, "references: [{dependsOn: {apiVersion: v1, kind: ConfigMap, namespace: "+system+", name: any}}]"))
	s.expect("Object/nosy", "Synced", denied)

	t.Log("an outage deletes no member, and what it hid is caught up")
	remote.link.setCut(true)
	s.expect(id, "Synced", "False Unreachable*", "status.memberCount", "2")
	remote.delete("ConfigMap/found")
	remote.apply("ConfigMap/later", isChosen)
	s.expectMembers("maps", liveName, "found", "made")
	remote.link.setCut(false)
	s.expectMembers("maps", liveName, "later", "made")
	s.expect(id, "Synced", "True*")

	t.Log("nor does a forbidden list, here met by new credentials")
	allow("get")
	e2e.Eventually(t, func() error { return remote.checkForbidden("tenant", "list", "configmaps") })
	s.useKubeconfig("edge", remote.entry(), "token: rotated")
	s.expect(id, "Synced", "False Forbidden*", "status.memberCount", "2")
	s.expectMembers("maps", liveName, "later", "made")
	allow(`"*"`)
	s.expect(id, "Synced", "True*")

	t.Log("deleting the namespace deletes what it made there, though the credentials go with it")
	s.expect("Secret/edge", "metadata.finalizers", "[fnpipe.dev/in-use]")
	s.delete("Secret/edge")
	s.delete("ProviderConfig/edge")
	s.delete("Namespace/" + s.name)
	remote.expectGone("ConfigMap/made")
	s.expectGone("ProviderConfig/edge")
	s.expectGone("Secret/edge")
	remote.get("ConfigMap/later")
}

// checkForbidden returns nil once the authorizer refuses a user a verb on a resource.
func (s *space) checkForbidden(user, verb, resource string) error {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user, ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: s.name, Resource: resource, Verb: verb},
	}}
	if err := s.Create(s.t.Context(), review); err != nil || !review.Status.Allowed {
		return err
	}
	return fmt.Errorf("%s may still %s", user, verb)
}
