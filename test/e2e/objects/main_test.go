//go:build e2e

// Package objects tests Objects, collections, ProviderConfigs and "fnpipe trace".
//
// The controller runs in this process, so that its requests can be counted. It has
// the rights of config/controller, and watches only the tests' namespaces.
package objects

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/internal/cluster/controller"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

// namespaceCount is how many the tests may take. The controller must know them at its start.
const namespaceCount = 32

var (
	admin *e2e.Cluster
	// system starts the name of everything that this run makes.
	system     = "objects-" + strings.ToLower(rand.Text()[:5])
	namespaces = make(chan string, namespaceCount)
	requests   requestLog
)

// grants are what an administrator adds for the kinds that the tests manage.
const grants = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fnpipe-system-kinds
  labels: {fnpipe.dev/aggregate-to: fnpipe-system-controller}
rules:
- apiGroups: ["", apps, batch, events.k8s.io, rbac.authorization.k8s.io]
  resources: [configmaps, events, namespaces, pods, deployments, replicasets, jobs, roles]
  verbs: [get, list, watch, create, patch, delete]
- {apiGroups: [""], resources: [serviceaccounts], verbs: [get]}
`

func TestMain(m *testing.M) {
	code, err := runWithController(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func runWithController(m *testing.M) (code int, err error) {
	// The tests mostly wait, so more of them than there are cores can run at once.
	if err := flag.Set("test.parallel", "12"); err != nil {
		return 0, err
	}
	if admin, err = e2e.Connect(); err != nil {
		return 0, err
	}
	var watched []string
	for i := range namespaceCount {
		watched = append(watched, fmt.Sprintf("%s-%d", system, i))
		namespaces <- watched[i]
	}
	defer func() { err = errors.Join(err, uninstall(watched), admin.Close()) }()
	if err := install(); err != nil {
		return 0, err
	}
	config := rest.CopyConfig(admin.Config)
	config.Impersonate.UserName = "system:serviceaccount:" + system + ":fnpipe-controller"
	config.Wrap(requests.record)
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() {
		err := controller.Run(ctx, config, controller.Options{
			Namespace: system, FunctionNamespace: system + "-functions", WatchNamespaces: watched,
			Definitions: labels.SelectorFromSet(labels.Set{system: "none"}),
			Workers:     1, MetricsAddress: "0", HealthAddress: "0",
		})
		if ctx.Err() == nil {
			fmt.Fprintln(os.Stderr, "the controller stopped:", err)
		}
		ended <- err
	}()
	code = m.Run()
	stop()
	return code, <-ended
}

func install() error {
	config := filepath.Join(e2e.Root(), "config")
	if _, err := e2e.Kubectl("", "apply", "--kustomize", filepath.Join(config, "crd")); err != nil {
		return err
	}
	var manifest string
	for _, name := range []string{"base/namespaces.yaml", "controller/rbac.yaml", "controller/objects.yaml"} {
		text, err := os.ReadFile(filepath.Join(config, name))
		if err != nil {
			return err
		}
		manifest += string(text) + "\n---\n"
	}
	manifest = strings.NewReplacer("fnpipe-system", system, "fnpipe-functions", system+"-functions").Replace(manifest + grants)
	if _, err := e2e.Kubectl(manifest, "apply", "--filename=-"); err != nil {
		return err
	}
	return e2e.Await(func() error {
		_, err := e2e.Kubectl("", "get", "--as=system:serviceaccount:"+system+":fnpipe-controller", "--namespace="+system,
			"clusterproviderconfigs.fnpipe.dev,providerconfigs.fnpipe.dev,objects.fnpipe.dev,observedobjectcollections.fnpipe.dev,compositions.fnpipe.dev,secrets,jobs")
		return err
	})
}

// uninstall takes off the finalizers that no controller is left to remove.
func uninstall(watched []string) error {
	var errs []error
	for _, namespace := range watched[:namespaceCount-len(namespaces)] {
		s := &space{Client: admin, name: namespace}
		for _, kind := range []string{"Object", "ProviderConfig", "Secret", "ConfigMap"} {
			items, err := s.list(kind, nil)
			errs = append(errs, err)
			for _, item := range items {
				if len(item.GetFinalizers()) > 0 {
					errs = append(errs, s.tryPatch(kind+"/"+item.GetName(), `{metadata: {finalizers: null}}`))
				}
			}
		}
		errs = append(errs, client.IgnoreNotFound(admin.Delete(context.Background(), s.stub("Namespace/"+namespace))))
	}
	in := e2e.Install{Cluster: admin, System: system, Functions: system + "-functions"}
	return errors.Join(append(errs, in.Remove())...)
}

// requestLog has what the controller asked of its own cluster.
type requestLog struct {
	mu sync.Mutex
	// sent has each request but the watches, as "METHOD PATH".
	sent []string
	// watching counts the open watches of each path.
	watching map[string]int
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func (l *requestLog) record(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		if path := request.URL.Path; request.URL.Query().Get("watch") == "true" {
			l.countWatch(path, 1)
			context.AfterFunc(request.Context(), func() { l.countWatch(path, -1) })
			return next.RoundTrip(request)
		}
		l.mu.Lock()
		l.sent = append(l.sent, request.Method+" "+request.URL.Path)
		l.mu.Unlock()
		return next.RoundTrip(request)
	})
}

func (l *requestLog) countWatch(path string, change int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.watching == nil {
		l.watching = map[string]int{}
	}
	l.watching[path] += change
}

func (l *requestLog) watches(path string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.watching[path]
}

// matching returns the requests that contain text.
func (l *requestLog) matching(text string) (found []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, request := range l.sent {
		if strings.Contains(request, text) {
			found = append(found, request)
		}
	}
	return found
}
