package watch

import (
	"errors"
	"net"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

var configMap = schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}

// unreachable returns a cluster at a loopback port that nothing listens on.
func unreachable(t *testing.T) *Cluster {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	client, err := dynamic.NewForConfig(&rest.Config{Host: "http://" + listener.Addr().String()})
	if err := errors.Join(err, listener.Close()); err != nil {
		t.Fatal(err)
	}
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(configMap, meta.RESTScopeNamespace)
	return &Cluster{Client: client, Mapper: mapper}
}

func TestInformersLiveAsLongAsTheyAreRead(t *testing.T) {
	cluster, pool := unreachable(t), NewPool(t.Context())
	tracker := NewTracker(pool, func(string, Change) {})
	read := func(user string, complete bool, want int, namespaces ...string) {
		t.Helper()
		pass := tracker.Begin(user)
		for _, namespace := range namespaces {
			_, err := pass.Get(t.Context(), Source{cluster, configMap, namespace}, "x")
			if err == nil || !strings.Contains(err.Error(), "list ConfigMap in namespace "+namespace) {
				t.Fatalf("reading an unreachable cluster gave %v", err)
			}
		}
		if complete {
			pass.Complete()
		}
		if pass.End(); pool.Len() != want {
			t.Fatalf("%d informers, want %d", pool.Len(), want)
		}
	}
	read("one", true, 2, "a", "b")
	read("two", true, 2, "a")
	read("one", false, 3, "c")
	read("one", false, 3, "d")
	read("one", true, 1)
	if tracker.Forget("two"); pool.Len() != 0 {
		t.Errorf("%d informers have no user", pool.Len())
	}
}

func TestAChangeWakesThoseWhoSelectItNowOrDidBefore(t *testing.T) {
	i := newInformer(Source{Kind: configMap}, nil)
	var woken []string
	for user, query := range map[string]Query{
		"name": {Namespace: "n", Name: "x"}, "elsewhere": {Namespace: "m", Name: "x"},
		"red": {Labels: labels.SelectorFromSet(labels.Set{"colour": "red"})},
	} {
		i.add(&subscription{query: query, notify: func(Change) { woken = append(woken, user) }})
	}
	relist := func(version, colour string, want ...string) {
		t.Helper()
		var items []any
		if version != "" {
			items = append(items, &unstructured.Unstructured{Object: map[string]any{"metadata": map[string]any{
				"namespace": "n", "name": "x", "resourceVersion": version, "labels": map[string]any{"colour": colour},
			}}})
		}
		woken = nil
		if err := (store{i}).Replace(items, version); err != nil {
			t.Fatal(err)
		}
		if slices.Sort(woken); !slices.Equal(woken, want) {
			t.Errorf("version %q woke %q, want %q", version, woken, want)
		}
	}
	relist("1", "red")
	i.setHealth(nil)
	relist("1", "red")
	relist("2", "blue", "name", "red")
	relist("3", "green", "name")
	relist("4", "red", "name", "red")
	relist("", "", "name", "red")

	i.setHealth(errNoAnswer)
	woken = nil
	if i.setHealth(nil); len(woken) != 3 {
		t.Errorf("recovery woke only %q", woken)
	}
}
