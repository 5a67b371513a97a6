package gotemplating

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/testkit/xfntest"
)

func newest() function.Composition {
	return Definition.Composition(Definition.Releases[len(Definition.Releases)-1])
}

// messages returns the results of running a template on the shared request.
func messages(t *testing.T, template string) string {
	t.Helper()
	rsp, err := newest().RunFunction(t.Context(), xfntest.Request(t, inline(template), request))
	if err != nil {
		t.Fatal(err)
	}
	var all string
	for _, result := range rsp.GetResults() {
		all += result.GetMessage()
	}
	return all
}

func TestRunawayTemplatesHitALimit(t *testing.T) {
	tests := map[string]string{
		`{{ define "t" }}{{ include "t" . }}{{ end }}{{ include "t" . }}`:  "limit of 1024 levels",
		`{{ define "t" }}{{ template "t" }}{{ end }}{{ template "t" }}`:    "limit of 1024 levels",
		`{{ range 1000000000000 }}{{ end }}`:                               "loop turns",
		`{{ $s := repeat 1000000 "x" }}{{ range 100 }}{{ $s }}{{ end }}`:   "output is over the limit of 64 MiB",
		`{{ $s := "x" }}{{ range 64 }}{{ $s = print $s $s }}{{ end }}`:     "limit of 64 MiB",
		`{{ $l := list 1 }}{{ range 64 }}{{ $l = concat $l $l }}{{ end }}`: "items",
		`{{ repeat 9000000000000000000 "xx" }}`:                            "limit of 64 MiB",
		`{{ nindent 1000000000000 "x" }}`:                                  "limit of 64 MiB",
		`{{ $s := repeat 100000 "x" }}{{ replace "x" $s $s }}`:             "limit of 64 MiB",
		`{{ until 1000000000000 }}`:                                        "items",
		`{{ until -1000000000000 }}`:                                       "items",
		`{{ untilStep 0 1000000000000 2 }}`:                                "items",
		`{{ untilStep 0 9223372036854775807 4611686018427387904 }}`:        "items",
		`{{ seq 1000000000000 }}`:                                          "items",
		`{{ randAlpha 1000000000000 }}`:                                    "items",
		`{{ $d := dict }}{{ set $d "k" (list $d) }}`:                       "cannot contain itself",
		`{{ $d := dict }}{{ merge $d (dict "k" $d) }}`:                     "cannot contain itself",

		strings.Repeat("{{ if 1 }}", 600) + strings.Repeat("{{ end }}", 600): "limit of 512",
	}
	for template, want := range tests {
		if got := messages(t, template); !strings.Contains(got, want) || len(got) > 300 {
			t.Errorf("%.80s gives %q, want %q", template, got, want)
		}
	}
}

func TestLargeButFiniteTemplatesRun(t *testing.T) {
	for _, template := range []string{
		`{{ define "t" }}{{ if . }}{{ include "t" (sub . 1) }}{{ end }}{{ end }}{{ include "t" 1000 }}`,
		`{{ define "t" }}{{ . }}{{ end }}{{ $s := repeat 1000000 "x" }}{{ range 100 }}{{ $_ := include "t" $s }}{{ end }}`,
		`{{ range until 100000 }}{{ continue }}{{ end }}{{ $_ := seq 1 0 5 }}{{ $_ := untilStep 0 1000000000000 -1 }}`,
		`{{ $d := dict "k" (dict) }}{{ $_ := merge $d $d }}{{ $_ := set $d "again" $d.k }}{{ $_ := mergeOverwrite (dict) $d $d }}`,
	} {
		if got := messages(t, template); got != "" {
			t.Errorf("%s gives %q", template, got)
		}
	}
}

// expiring is cancelled after it has been asked a number of times.
type expiring struct {
	context.Context
	checksLeft int
}

func (c *expiring) Err() error {
	if c.checksLeft--; c.checksLeft < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellationStopsASilentLoop(t *testing.T) {
	f, req := newest(), xfntest.Request(t, inline(`{{ range 100000 }}{{ end }}`), "")
	ctx := &expiring{t.Context(), 100}
	if _, err := f.RunFunction(ctx, req); !errors.Is(err, context.Canceled) || ctx.checksLeft < -5 {
		t.Errorf("error is %v, %d checks after the cancellation", err, -ctx.checksLeft)
	}
	if rsp, err := f.RunFunction(t.Context(), req); err != nil || len(rsp.GetResults()) > 0 {
		t.Errorf("the next call gives %v, %v", rsp, err)
	}
}

func TestCredentialsStayOutOfResults(t *testing.T) {
	const token = `(getCredentialData . "api").token`
	for _, template := range []string{
		`{{ fail (toString ` + token + `) }}`,
		`{{ fail (toJson .credentials) }}`,
		`{{ fail (print ` + token + `) }}`,
		`{{ range toString ` + token + ` }}{{ end }}`,
		`v: a: {{ toString ` + token + ` | upper }}`,
		`v: *{{ toString ` + token + ` | upper }}`,
		header + `v: '{{ printf "%d" (toString ` + token + ` | upper) }}'`,
	} {
		got := messages(t, template)
		for _, leak := range []string{"hunter2", "HUNTER2", "aHVudGVyMg", "104 117"} {
			if got == "" || strings.Contains(got, leak) {
				t.Errorf("%s gives %q", template, got)
			}
		}
	}
}

func TestConcurrentCallsAreIndependent(t *testing.T) {
	f := newest()
	input := xfntest.Value(t, inline(`{{ define "t" }}{{ .tag }}{{ end }}{{ $_ := set .input "tag" .meta.tag }}`+header+`v: {{ include "t" .input }}`))
	var wg sync.WaitGroup
	for i := range 50 {
		wg.Go(func() {
			tag := fmt.Sprint("tag", i)
			rsp, err := f.RunFunction(t.Context(), &fnv1.RunFunctionRequest{Meta: &fnv1.RequestMeta{Tag: tag}, Input: input.GetStructValue()})
			if got := object.Text(rsp.GetDesired().GetResources()["a"].GetResource(), "v"); err != nil || got != tag {
				t.Errorf("%s gives %v, %v", tag, rsp, err)
			}
		})
	}
	wg.Wait()
}
