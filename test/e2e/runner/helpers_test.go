//go:build e2e

package runner

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/executor/remote"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/delivery/runnerforward"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
	"github.com/fnpipe/fnpipe/resource"
)

// push publishes testfn as NAME:TAG under this run's prefix, and returns that name with its digest.
func push(t testing.TB, name string, args ...string) string {
	t.Helper()
	return e2e.Must(shared.Push(porchNamespace+"/"+name, filepath.Join(shared.Scratch, "linux-"+runtime.GOARCH, "testfn"), args...))(t)
}

func apply(t testing.TB, namespace, manifest string) {
	t.Helper()
	e2e.Must(e2e.Kubectl(manifest, "apply", "--namespace", namespace, "--filename=-"))(t)
}

// configure applies a FunctionConfig for an image under this run's prefix.
func configure(t testing.TB, name, image, executors string) {
	t.Helper()
	apply(t, shared.Functions, fmt.Sprintf(
		"{apiVersion: fnpipe.dev/v1alpha1, kind: FunctionConfig, metadata: {name: %s}, spec: {image: %s, prefixes: [%q], %s}}", name, image, prefix, executors))
}

func pods(t testing.TB, namespace string, labels client.MatchingLabels) (live []corev1.Pod) {
	t.Helper()
	var list corev1.PodList
	e2e.Check(t, shared.List(t.Context(), &list, client.InNamespace(namespace), labels))
	for _, pod := range list.Items {
		if pod.DeletionTimestamp == nil {
			live = append(live, pod)
		}
	}
	return live
}

func functionPods(t testing.TB, in *e2e.Install, id string) []corev1.Pod {
	return pods(t, in.Functions, client.MatchingLabels{"fnpipe.dev/function": id})
}

func replicas(t testing.TB, in *e2e.Install) []corev1.Pod {
	return pods(t, in.System, client.MatchingLabels{"app.kubernetes.io/name": runnerapi.Name})
}

func awaitPods(t testing.TB, in *e2e.Install, id string, want int) {
	t.Helper()
	e2e.Eventually(t, func() error {
		if got := len(functionPods(t, in, id)); got != want {
			return fmt.Errorf("%s has %d pods, want %d", id, got, want)
		}
		return nil
	})
}

func forwarded(t testing.TB, in *e2e.Install) remote.RunnerOptions {
	return runnerforward.Options(e2e.Must(kube.New(kube.Options{}))(t), in.System)
}

func dialPod(t testing.TB, pod corev1.Pod, port int) func(context.Context) (net.Conn, error) {
	cluster := e2e.Must(kube.New(kube.Options{}))(t)
	return func(ctx context.Context) (net.Conn, error) {
		return cluster.DialPod(ctx, pod.Namespace, pod.Name, port)
	}
}

// caller calls a runner as the remote executor does.
type caller struct {
	*remote.Runner
	limits function.Limits
}

func connect(t testing.TB, options remote.RunnerOptions) caller {
	runner := e2e.Must(remote.NewRunner(options))(t)
	t.Cleanup(func() { runner.Close() })
	return caller{Runner: runner}
}

func (c caller) offer(ctx context.Context, image string, protocol function.Protocol) (executor.Offer, error) {
	ref, err := function.ByImage(image, "", prefix)
	if err != nil {
		return executor.Offer{}, err
	}
	offers, err := c.Offers(ctx, executor.Request{Function: ref, Protocol: protocol, Limits: c.limits})
	if err != nil {
		return executor.Offer{}, err
	}
	return offers[0], nil
}

func input(settings string) string {
	return "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n- {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n" +
		"functionConfig: {apiVersion: v1, kind: ConfigMap, metadata: {name: config}, data: {" + settings + "}}\n"
}

// krm calls a function with one ConfigMap, and settings such as "mark: x".
func (c caller) krm(ctx context.Context, image, settings string) (*function.ResourceList, error) {
	stream, err := resource.ReadStream("input", strings.NewReader(input(settings)))
	if err != nil {
		return nil, err
	}
	list := &function.ResourceList{Items: stream.Resources, Config: stream.Config}
	offer, err := c.offer(ctx, image, function.ProtocolKRM)
	if err != nil {
		return list, err
	}
	fn, err := offer.KRM(ctx)
	if err != nil {
		return list, err
	}
	return list, fn.Process(ctx, list)
}

// compose calls a composition function, and returns its first result.
func (c caller) compose(ctx context.Context, image string, settings map[string]any) (string, error) {
	offer, err := c.offer(ctx, image, function.ProtocolComposition)
	if err != nil {
		return "", err
	}
	fn, err := offer.Composition(ctx)
	if err != nil {
		return "", err
	}
	req := &fnv1.RunFunctionRequest{}
	if req.Input, err = structpb.NewStruct(settings); err != nil {
		return "", err
	}
	rsp, err := fn.RunFunction(ctx, req)
	if err != nil {
		return "", err
	}
	return rsp.Results[0].Message, nil
}

func markOf(list *function.ResourceList) string {
	return list.Items[0].Root.Get("metadata", "labels", "mark").Text()
}

// logged returns a field, such as "host", of what testfn logged.
func logged(list *function.ResourceList, field string) string {
	if match := regexp.MustCompile(field + `=(\S*)`).FindStringSubmatch(list.Stderr); match != nil {
		return match[1]
	}
	return ""
}

// cli runs fnpipe in a folder, with a home of its own, and returns its standard output.
func cli(t testing.TB, dir string, env []string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), fnpipe, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(env, "HOME="+t.TempDir(), "PATH="+os.Getenv("PATH"), "KUBECONFIG="+os.Getenv("KUBECONFIG"))
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("fnpipe %s: %w\n%s%s", strings.Join(args, " "), err, output, &stderr)
	}
	return string(output), err
}

func folder(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		e2e.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func metrics(t testing.TB, replica corev1.Pod) string {
	return e2e.Must(e2e.Kubectl("", "get", "--raw", "/api/v1/namespaces/"+replica.Namespace+"/pods/"+replica.Name+":9464/proxy/metrics"))(t)
}
