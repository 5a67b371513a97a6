// Package runnerforward reaches a runner with nothing but a kubeconfig.
package runnerforward

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/fnpipe/fnpipe/executor/remote"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
)

// tokenLife is the shortest that Kubernetes grants.
const tokenLife = 10 * time.Minute

// Options returns the way to the runner in a namespace: a forwarded port, the
// authority that it publishes, and short-lived tokens of its caller account.
func Options(cluster *kube.Client, namespace string) remote.RunnerOptions {
	f := &forward{cluster: cluster, namespace: namespace}
	return remote.RunnerOptions{Address: fmt.Sprint(runnerapi.Host(namespace), ":", runnerapi.Port), Dial: f.dial, TLS: f.tls, Token: f.token}
}

type forward struct {
	cluster   *kube.Client
	namespace string

	mu      sync.Mutex
	current string
	renewAt time.Time
}

type pod struct {
	Metadata struct{ Name, DeletionTimestamp string }
	Status   struct{ Conditions []condition }
}

type condition struct{ Type, Status string }

func (f *forward) dial(ctx context.Context) (net.Conn, error) {
	var pods struct{ Items []pod }
	query := url.Values{"labelSelector": {"app.kubernetes.io/name=" + runnerapi.Name}}
	if err := f.cluster.Get(ctx, kube.Path("v1", f.namespace, "pods")+"?"+query.Encode(), &pods); err != nil {
		return nil, err
	}
	ready := slices.DeleteFunc(pods.Items, func(p pod) bool {
		return p.Metadata.DeletionTimestamp != "" || !slices.Contains(p.Status.Conditions, condition{"Ready", "True"})
	})
	if len(ready) == 0 {
		return nil, fmt.Errorf("no runner is ready in the namespace %s", f.namespace)
	}
	return f.cluster.DialPod(ctx, f.namespace, ready[rand.IntN(len(ready))].Metadata.Name, runnerapi.Port)
}

func (f *forward) tls(ctx context.Context) (*tls.Config, error) {
	var public struct{ Data map[string]string }
	if err := f.cluster.Get(ctx, kube.Path("v1", f.namespace, "configmaps", runnerapi.Name), &public); err != nil {
		return nil, err
	}
	config := &tls.Config{MinVersion: tls.VersionTLS13, RootCAs: x509.NewCertPool()}
	if !config.RootCAs.AppendCertsFromPEM([]byte(public.Data["ca.crt"])) {
		return nil, fmt.Errorf("the ConfigMap %s/%s has no ca.crt", f.namespace, runnerapi.Name)
	}
	return config, nil
}

func (f *forward) token(ctx context.Context) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Now().Before(f.renewAt) {
		return f.current, nil
	}
	request := map[string]any{"spec": map[string]any{"audiences": []string{runnerapi.Name}, "expirationSeconds": int(tokenLife.Seconds())}}
	var granted struct{ Status struct{ Token string } }
	err := f.cluster.Do(ctx, http.MethodPost, kube.Path("v1", f.namespace, "serviceaccounts", runnerapi.CallerAccount, "token"), "", request, &granted)
	if kube.IsNotFound(err) {
		return "", fmt.Errorf("no runner is installed in the namespace %s: %w", f.namespace, err)
	} else if err != nil {
		return "", err
	}
	f.current, f.renewAt = granted.Status.Token, time.Now().Add(tokenLife/2)
	return f.current, nil
}
