//go:build e2e

package objects

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

const (
	liveName = live + ".metadata.name"
	// chosen selects the ConfigMaps with the label in isChosen.
	chosen   = "observeObjects: {apiVersion: v1, kind: ConfigMap, selector: {matchLabels: {chosen: x}}}"
	isChosen = "metadata: {labels: {chosen: x}}"
)

func TestCollectionFollowsItsMatches(t *testing.T) {
	s, other := parallelSpace(t), newSpace(t)
	const id = collectionKind + "/maps"
	other.apply("ConfigMap/elsewhere", isChosen)
	s.apply("ConfigMap/a", isChosen)
	s.apply("ConfigMap/b", "{}")
	s.apply(id, "spec: {"+chosen+", objectTemplate: {metadata: {labels: {team: red, old: x}, annotations: {note: hello}}}}")
	s.expect(id, "Ready", "True*", "status.memberCount", "1", "status.membershipLabel", "map["+cluster.MembershipLabel+":maps]")
	member := "Object/" + valueAt(s.get(id), "status.members[0]")
	s.expect(member, liveName, "a", "metadata.labels.team", "red", "metadata.annotations.note", "hello", "metadata.ownerReferences[0].name", "maps", "metadata.finalizers", absent)

	s.apply("ConfigMap/b", isChosen)
	s.apply("ConfigMap/c", isChosen)
	s.expectMembers("maps", liveName, "a", "b", "c")
	s.patch("ConfigMap/a", "data: {key: new}")
	s.patch("ConfigMap/b", "metadata: {labels: null}")
	s.delete("ConfigMap/c")
	s.expectMembers("maps", live+".data.key", "new")

	t.Log("members are repaired, and follow the template")
	s.delete(member)
	s.expect(member, liveName, "a")
	s.patch(member, "metadata: {labels: {team: green}}")
	s.expect(member, "metadata.labels.team", "red")
	s.apply(id, "spec: {"+chosen+", objectTemplate: {metadata: {labels: {team: red}}}}")
	s.expect(member, "metadata.labels.old", absent, "metadata.annotations.note", absent)
	s.patch(id, `spec: {objectTemplate: {metadata: {labels: {team: "not a value"}}}}`)
	s.expect(id, "Synced", "False InvalidSpec*objectTemplate*")
	s.patch(id, `spec: {objectTemplate: null}`)
	s.expect(id, "Synced", "True*")

	t.Log("its deletion takes the members and the informer, and nothing else")
	watches := func(want int) {
		e2e.Eventually(t, func() error {
			if got := requests.watches("/api/v1/namespaces/" + s.name + "/configmaps"); got != want {
				return fmt.Errorf("%d watches of ConfigMaps, want %d", got, want)
			}
			return nil
		})
	}
	watches(1)
	s.delete(id)
	s.expectMembers("maps", liveName)
	watches(0)
	s.get("ConfigMap/a")
	s.expectNoWrites("configmaps")
}

func TestCollectionLimitAndRest(t *testing.T) {
	s := parallelSpace(t)
	const id = collectionKind + "/many"
	for i := range 105 {
		s.apply(fmt.Sprintf("ConfigMap/m%03d", i), isChosen)
	}
	s.apply(id, "spec: {maxMembers: 2, "+chosen+"}")
	s.expect(id, "Ready", "False MemberLimitExceeded: 105 resources match*", "status.memberCount", "2")
	s.expectMembers("many", liveName, "m103", "m104")
	s.patch(id, "spec: {maxMembers: 105}")
	s.expect(id, "Ready", "True*", "status.memberCount", "105", "status.members[99]", "many-*", "status.members[100]", absent)

	t.Log("one change costs one write, however many members there are")
	s.expectRest()
	before := len(s.requests(""))
	s.patch("ConfigMap/m050", "data: {key: new}")
	e2e.Eventually(t, func() error {
		if len(s.callsSince(before)) == 0 {
			return errors.New("no request yet")
		}
		return nil
	})
	s.expectRest()
	// A cache that lags can repeat that write, and the server then refuses it.
	if since := slices.Compact(s.callsSince(before)); len(since) != 1 || !strings.HasSuffix(since[0], "/status") {
		t.Errorf("requests: %q", since)
	}
	if reads := s.requests("configmaps/"); len(reads) > 0 {
		t.Errorf("members read past the informer: %q", reads)
	}
}

func TestCollectionOfObjectsSkipsMembers(t *testing.T) {
	s := parallelSpace(t)
	s.apply("Object/one", wrap(configMap("data: {}")))
	s.apply(collectionKind+"/objects", "spec: {observeObjects: {apiVersion: fnpipe.dev/v1alpha1, kind: Object}}")
	s.expect(collectionKind+"/objects", "Ready", "True*")
	s.expectRest()
	s.expectMembers("objects", liveName, "one")
}

// deployment makes pods that are never scheduled, and so cost nothing.
func deployment(name string, replicas int) string {
	return fmt.Sprintf(`spec: {replicas: %d, selector: {matchLabels: {app: %s}}, template: {metadata: {labels: {app: %[2]s}}, `+
		`spec: {schedulerName: none, containers: [{name: a, image: none}]}}}`, replicas, name)
}

func TestCollectionByOwnerAndEvents(t *testing.T) {
	s := parallelSpace(t)
	const web, app = "{apiVersion: apps/v1, kind: Deployment, name: web}", live + ".metadata.labels.app"
	s.apply(collectionKind+"/pods", "spec: {observeObjects: {apiVersion: v1, kind: Pod, ownedBy: "+web+"}}")
	s.apply(collectionKind+"/events", "spec: {observeObjects: {apiVersion: v1, kind: Event, eventsAbout: "+web+"}}")
	s.apply(collectionKind+"/new-events", "spec: {observeObjects: {apiVersion: events.k8s.io/v1, kind: Event, eventsAbout: "+web+"}}")
	s.expect(collectionKind+"/pods", "Synced", "True*", "Ready", "False OwnerNotFound*", "status.memberCount", "0")
	s.expect("ServiceAccount/default")
	s.apply("Deployment/other", deployment("other", 1))
	s.apply("Deployment/web", deployment("web", 2))
	e2e.Eventually(t, func() error {
		pods, err := s.list("Pod", client.MatchingLabels{"app": "other"})
		if err == nil && len(pods) == 0 {
			err = errors.New("the other Deployment has no pod yet")
		}
		return err
	})
	s.expectMembers("pods", app, "web", "web")
	s.expectMembers("events", live+".involvedObject.name", "web")
	s.expectMembers("new-events", live+".reason", "ScalingReplicaSet")
	s.apply("Deployment/web", deployment("web", 1))
	s.expectMembers("pods", app, "web")

	t.Log("a change in the middle of the chain counts")
	sets, err := s.list("ReplicaSet", client.MatchingLabels{"app": "web"})
	s.must(err)
	s.patch("Deployment/web", "spec: {paused: true}")
	s.expect("Deployment/web", "status.observedGeneration", "3")
	s.patch("ReplicaSet/"+sets[0].GetName(), "metadata: {ownerReferences: null, labels: {app: free}}")
	s.expectMembers("pods", app)
}

func TestOwnersInACycle(t *testing.T) {
	s := parallelSpace(t)
	for _, name := range []string{"root", "child", "hen", "egg", "grandchild"} {
		s.apply("ConfigMap/"+name, "{}")
	}
	for owned, owner := range map[string]string{"child": "root", "grandchild": "child", "hen": "egg", "egg": "hen"} {
		s.patch("ConfigMap/"+owned, fmt.Sprintf("metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: %s, uid: %s}]}", owner, s.get("ConfigMap/"+owner).GetUID()))
	}
	s.apply(collectionKind+"/family", "spec: {observeObjects: {apiVersion: v1, kind: ConfigMap, ownedBy: {apiVersion: v1, kind: ConfigMap, name: root}}}")
	s.expectMembers("family", liveName, "child", "grandchild")
}
