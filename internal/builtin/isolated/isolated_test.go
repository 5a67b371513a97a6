package isolated

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/gotemplating"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/starlark"
	"github.com/fnpipe/fnpipe/internal/run/krmtext"
	"github.com/fnpipe/fnpipe/internal/testkit/krmtest"
	"github.com/fnpipe/fnpipe/internal/testkit/xfntest"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == Argument {
		_ = Serve(os.Stdin, os.Stdout, []builtin.Definition{gotemplating.Definition, starlark.Definition}, func() { os.Exit(0) })
		return
	}
	m.Run()
}

func template(text string) string {
	return fmt.Sprintf("{apiVersion: gotemplating.fn.crossplane.io/v1beta1, kind: GoTemplate, source: Inline, inline: {template: %q}}", text)
}

func script(t *testing.T, source string) *function.ResourceList {
	return krmtest.List(t, krmtest.ConfigMap(fmt.Sprintf("{source: %q}", source)), "apiVersion: v1\nkind: Secret\nmetadata:\n  name: a # stays\nstringData: {key: correct-horse}\n")
}

const fiveMaps = `{{ range 5 }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {annotations: { {{ setResourceNameAnnotation (print "map-" .) }} } }, data: {at: {{ dateInZone "15" 0 "Asia/Tokyo" | quote }} } }
{{ end }}`

func TestAWorkerGivesTheSameAnswers(t *testing.T) {
	here, there := gotemplating.Definition.Composition("v0.13.3"), InWorker(gotemplating.Definition, 0).Composition("v0.13.3")
	for text, resources := range map[string]int{fiveMaps: 5, `{{ fail "no" }}`: 0, `{{ if }}`: 0} {
		req := xfntest.Request(t, template(text), "{}")
		want, _ := here.RunFunction(t.Context(), req)
		if got, err := there.RunFunction(t.Context(), req); err != nil || !proto.Equal(got, want) || len(got.GetDesired().GetResources()) != resources {
			t.Errorf("%s gives %v (%v), want %v", text, got, err, want)
		}
	}

	local, remote := starlark.Definition.KRM("v0.5.5"), InWorker(starlark.Definition, 0).KRM("v0.5.5")
	const item = "item = ctx.resource_list['items'][0]\n"
	for _, source := range []string{item + "item['a'] = 'yes'\nprint(item)", item + "fail(item)", "ctx.resource_list['items'] = []"} {
		input := script(t, source).Marshal()
		want := fmt.Sprintf("%s\n%s\n%v", all(krmtext.Process(t.Context(), local, input))...)
		if got := fmt.Sprintf("%s\n%s\n%v", all(krmtext.Process(t.Context(), remote, input))...); got != want {
			t.Errorf("%s gives:\n%s\nwant:\n%s", source, got, want)
		}
		a, b := script(t, source), script(t, source)
		if errA, errB := local.Process(t.Context(), a), remote.Process(t.Context(), b); (errA == nil) != (errB == nil) || string(a.Marshal()) != string(b.Marshal()) {
			t.Errorf("%s leaves (%v):\n%s\nwant (%v):\n%s", source, errB, b.Marshal(), errA, a.Marshal())
		}
	}
	if _, _, err := krmtext.Process(t.Context(), remote, []byte("[")); !errors.Is(err, krmtext.ErrBadInput) {
		t.Errorf("a bad input gives %v", err)
	}
}

func all(values ...any) []any { return values }

func TestAWatchedScriptIsStopped(t *testing.T) {
	runtime.GC() // garbage of other tests would count as room to grow into
	list := script(t, "kept = []\nwhile True: kept.append(str(len(kept)) * 1000)")
	if err := Watched(starlark.Definition, 8<<20).KRM("v0.5.5").Process(t.Context(), list); err == nil || !strings.Contains(err.Error(), "8 MiB of memory") {
		t.Errorf("the error is %v, want the memory limit", err)
	}
}

func TestAWatchedCallIsNotBlamedForItsNeighbour(t *testing.T) {
	const memory = 8 << 20
	runtime.GC()
	var neighbour sync.WaitGroup
	var attempts atomic.Int32
	began, stopped := make(chan struct{}), make(chan struct{})
	neighbour.Go(func() {
		err := watch(t.Context(), memory, func(ctx context.Context) error {
			if attempts.Add(1) == 1 {
				close(began)
				<-ctx.Done()
				close(stopped)
			}
			return ctx.Err()
		})
		if err != nil || attempts.Load() != 2 {
			t.Errorf("the neighbour gives %v after %d attempts", err, attempts.Load())
		}
	})
	<-began
	err := watch(t.Context(), memory, func(ctx context.Context) error {
		var kept [][]byte
		for ctx.Err() == nil || !isClosed(stopped) {
			kept = append(kept, []byte(strings.Repeat("x", 1<<10)))
		}
		runtime.KeepAlive(kept)
		return ctx.Err()
	})
	if neighbour.Wait(); !errors.Is(err, memoryError(memory)) {
		t.Errorf("the hungry call gives %v", err)
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// BenchmarkTemplate shows what a warm worker adds to a call.
func BenchmarkTemplate(b *testing.B) {
	req := xfntest.Request(b, template(fiveMaps), "{}")
	for name, d := range map[string]builtin.Definition{
		"bare": gotemplating.Definition, "watched": Watched(gotemplating.Definition, 1<<30), "in a worker": InWorker(gotemplating.Definition, 0),
	} {
		fn := d.Composition("v0.13.3")
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if rsp, err := fn.RunFunction(b.Context(), req); err != nil || len(rsp.GetDesired().GetResources()) != 5 {
					b.Fatal(rsp, err)
				}
			}
		})
	}
}
