//go:build e2e

package runner

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/hack/bench/workload"
	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
	"github.com/fnpipe/fnpipe/resource"
)

const (
	warmRounds   = 301
	coldRounds   = 11
	speedCallers = 16
	memoryCalls  = 100_000
)

// bench calls one replica's own address, so that no port-forward is timed.
type bench struct {
	t       *testing.T
	replica corev1.Pod
	conn    *grpc.ClientConn
	token   func() (string, error)
	input   []byte
}

func newBench(t *testing.T) *bench {
	b, options := &bench{t: t, replica: replicas(t, shared)[0]}, forwarded(t, shared)
	b.token = func() (string, error) { return options.Token(t.Context()) }
	b.conn = e2e.Must(grpc.NewClient(fmt.Sprint("passthrough:///", b.replica.Status.PodIP, ":", runnerapi.Port),
		grpc.WithAuthority(options.Address), grpc.WithTransportCredentials(credentials.NewTLS(e2e.Must(options.TLS(t.Context()))(t)))))(t)
	t.Cleanup(func() { b.conn.Close() })

	var list function.ResourceList
	for name, text := range workload.Files(20) {
		for i, r := range e2e.Must(resource.ReadStream(name, strings.NewReader(text)))(t).Resources {
			r.Path, r.Index, list.Items = name, i, append(list.Items, r)
		}
	}
	list.Config = e2e.Must(resource.ReadStream("config", strings.NewReader(input("mark: measured"))))(t).Config
	b.input = list.Marshal()
	return b
}

func (b *bench) run(image string, memory int64) error {
	ref, err := function.ByImage(image, "", "")
	if err != nil {
		return err
	}
	token, err := b.token()
	if err != nil {
		return err
	}
	step := runnerapi.NewStep(runnerapi.Request{Function: ref, Protocol: function.ProtocolKRM, Limits: function.Limits{Memory: memory}})
	rsp := &runnerapi.RunResponse{}
	ctx := metadata.AppendToOutgoingContext(b.t.Context(), "authorization", "Bearer "+token)
	if err := b.conn.Invoke(ctx, runnerapi.RunMethod, &runnerapi.RunRequest{Step: step, Input: b.input}, rsp); err != nil {
		return err
	}
	return checkOutput(rsp.Output, rsp.Error)
}

func checkOutput(output []byte, fault string) error {
	if marks := bytes.Count(output, []byte("mark: measured")); marks < 20 {
		return fmt.Errorf("only %d resources were marked: %s", marks, fault)
	}
	return nil
}

// medians times some calls in turn, so that a change in the machine's load falls on all of them.
func (b *bench) medians(rounds int, between func(), calls ...func() error) (medians []float64) {
	times := make([][]float64, len(calls))
	for range rounds {
		for i, call := range calls {
			between()
			began := time.Now()
			e2e.Check(b.t, call())
			times[i] = append(times[i], time.Since(began).Seconds())
		}
	}
	for _, seconds := range times {
		slices.Sort(seconds)
		medians = append(medians, seconds[rounds/2])
	}
	return medians
}

// barePod starts a pod with one container and no probe, and waits until it runs.
func (b *bench) barePod() error {
	name, pod := fmt.Sprint("bare-", rand.Uint32()), &corev1.Pod{}
	e2e.Check(b.t, yaml.Unmarshal(fmt.Appendf(nil, idlePod, name, toolImage, "", ""), pod))
	pod.Namespace = shared.Functions
	events := e2e.Must(shared.Watch(b.t.Context(), &corev1.PodList{}, client.InNamespace(pod.Namespace), client.MatchingFields{"metadata.name": name},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}))(b.t)
	defer events.Stop()
	e2e.Check(b.t, shared.Create(b.t.Context(), pod))
	for event := range events.ResultChan() {
		if seen, ok := event.Object.(*corev1.Pod); ok && seen.Status.Phase == corev1.PodRunning {
			return nil
		}
	}
	return fmt.Errorf("the watch of %s ended", name)
}

// flood makes calls from several callers, and returns how many it made a second.
func (b *bench) flood(calls int64, image func(n int64) string) float64 {
	var made atomic.Int64
	var callers errgroup.Group
	began := time.Now()
	for range speedCallers {
		callers.Go(func() error {
			for n := made.Add(1); n <= calls; n = made.Add(1) {
				if err := b.run(image(n), 0); err != nil {
					return err
				}
			}
			return nil
		})
	}
	e2e.Check(b.t, callers.Wait())
	return float64(calls) / time.Since(began).Seconds()
}

func (b *bench) residentMiB() float64 {
	line := regexp.MustCompile(`(?m)^process_resident_memory_bytes (.*)$`).FindStringSubmatch(metrics(b.t, b.replica))
	return e2e.Must(strconv.ParseFloat(line[1], 64))(b.t) / (1 << 20)
}

func (b *bench) report(met bool, format string, args ...any) {
	verdict := "ok"
	if !met {
		verdict = "MISSED"
		b.t.Fail()
	}
	fmt.Printf("%-6s  %s\n", verdict, fmt.Sprintf(format, args...))
}

// TestSpeed is what "make bench-runner" runs. Every call has 20 resources.
func TestSpeed(t *testing.T) {
	if !*speed {
		t.Skip(`"make bench-runner" runs this`)
	}
	image := push(t, "speed:v1.0.0", "krm")
	e2e.Check(t, newBench(t).run(image, 0))
	t.Run("warm", func(t *testing.T) { newBench(t).warm(image) })
	t.Run("cold", func(t *testing.T) { newBench(t).cold(image) })
	t.Run("builtin", func(t *testing.T) { newBench(t).builtin() })
	t.Run("memory", func(t *testing.T) { newBench(t).memory(image) })
}

func (b *bench) warm(image string) {
	warm := b.medians(warmRounds, func() {}, func() error {
		cmd := exec.Command(testfn, "krm")
		cmd.Stdin = bytes.NewReader(b.input)
		output, err := cmd.Output()
		return checkOutput(output, fmt.Sprint(err))
	}, func() error { return b.run(image, 0) })
	extra := (warm[1] - warm[0]) * 1000
	b.report(extra <= 5, "warm pod call %.2f ms, the binary alone %.2f ms: %.2f ms more, at most 5", warm[1]*1000, warm[0]*1000, extra)
}

func (b *bench) cold(image string) {
	// The kubelet looks at its containers once a second, so each start gets a random phase.
	// Each new memory limit is a new pool.
	memory := int64(256 << 20)
	cold := b.medians(coldRounds, func() { time.Sleep(time.Second + rand.N(time.Second)) }, func() error {
		memory += 1 << 20
		return b.run(image, memory)
	}, b.barePod)
	b.report(cold[0] <= 1.5*cold[1], "cold call %.2f s, a bare pod's start %.2f s: %.2f times, at most 1.5", cold[0], cold[1], cold[0]/cold[1])
	e2e.Must(e2e.Kubectl("", "delete", "pods", "--all", "--now", "--namespace", shared.Functions))(b.t)
}

func (b *bench) builtin() {
	rate := b.flood(memoryCalls/10, func(int64) string { return setLabels })
	b.report(rate >= 500, "a builtin serves %.0f calls a second to %d callers, at least 500", rate, speedCallers)
}

func (b *bench) memory(image string) {
	mixed := func(n int64) string { return map[bool]string{true: image, false: setLabels}[n%20 == 0] }
	b.flood(memoryCalls/10, mixed)
	before := b.residentMiB()
	b.flood(memoryCalls, mixed)
	after := b.residentMiB()
	b.report(after <= 1.2*before, "resident memory %.0f MiB before %d more calls (1 in 20 to a pod), %.0f MiB after: %.2f times, at most 1.2", before, memoryCalls, after, after/before)
}
