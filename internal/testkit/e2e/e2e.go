//go:build e2e

// Package e2e supports tests on a real cluster. It needs kubectl, $KUBECONFIG, and a
// $REGISTRY (plain HTTP) that this machine, the nodes and the pods reach by the same name.
package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	kruntime "k8s.io/apimachinery/pkg/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/image/clusterimage"
	"github.com/fnpipe/fnpipe/internal/image/registry"
)

// Module prefixes the import path of each of our packages.
const Module = "github.com/fnpipe/fnpipe"

// Patience is how long a condition may take on a busy machine.
const Patience = 3 * time.Minute

// Cluster is the cluster under test, as its administrator sees it.
type Cluster struct {
	client.WithWatch
	Config *rest.Config
	// Registry is HOST:PORT.
	Registry string
	// Scratch is a folder that Close removes.
	Scratch string

	images struct {
		sync.Once
		cluster, wrapper string
		err              error
	}
}

// Connect reaches the cluster that $KUBECONFIG names, and never a default one.
func Connect() (*Cluster, error) {
	c := &Cluster{Registry: os.Getenv("REGISTRY")}
	if os.Getenv("KUBECONFIG") == "" || c.Registry == "" {
		return nil, errors.New(`set KUBECONFIG and REGISTRY, or use "hack/testcluster exec -- make e2e"`)
	}
	log.SetLogger(logr.Discard())
	scheme := kruntime.NewScheme()
	var err error
	c.Config, err = clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err := errors.Join(err, clientscheme.AddToScheme(scheme), cluster.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	c.Config.QPS = -1
	if c.WithWatch, err = client.NewWithWatch(c.Config, client.Options{Scheme: scheme}); err != nil {
		return nil, err
	}
	c.Scratch, err = os.MkdirTemp("", "fnpipe-e2e")
	return c, err
}

// Close removes the scratch folder.
func (c *Cluster) Close() error { return os.RemoveAll(c.Scratch) }

// Build compiles a main package as a static program for this machine, and returns its path.
func (c *Cluster) Build(pkg string) (string, error) {
	return clusterimage.Build(context.Background(), c.Scratch, pkg, v1.Platform{OS: runtime.GOOS, Architecture: runtime.GOARCH})
}

// Push publishes a static program as $REGISTRY/name, where name has a tag and args
// are the image's command. It returns the full name with its digest.
func (c *Cluster) Push(name, program string, args ...string) (string, error) {
	image, err := clusterimage.New(program, nodePlatform(), args...)
	if err != nil {
		return "", err
	}
	return clusterimage.Push(context.Background(), &registry.Client{PlainHTTP: []string{c.Registry}}, c.Registry+"/"+name, image)
}

// BuildImage compiles a main package for the nodes and pushes it.
func (c *Cluster) BuildImage(name, pkg string, args ...string) (string, error) {
	program, err := clusterimage.Build(context.Background(), c.Scratch, pkg, nodePlatform())
	if err != nil {
		return "", err
	}
	return c.Push(name, program, args...)
}

func nodePlatform() v1.Platform { return v1.Platform{OS: "linux", Architecture: runtime.GOARCH} }

// Kubectl runs kubectl with the given input, and returns what it printed.
func Kubectl(stdin string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command("kubectl", args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(output), err
}

// Await repeats check until it returns nil, and returns its last error after [Patience].
func Await(check func() error) error {
	deadline := time.Now().Add(Patience)
	for {
		err := check()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(150 * time.Millisecond)
	}
}

// Eventually fails the test unless [Await] succeeds.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	if err := Await(check); err != nil {
		t.Fatalf("after %s: %v", Patience, err)
	}
}
