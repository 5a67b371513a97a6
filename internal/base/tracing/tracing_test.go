package tracing

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

const caller = "00-0123456789abcdef0123456789abcdef-00000000000000aa-01"

func TestSpansContinueATraceAndReachTheCollector(t *testing.T) {
	requests := make(chan string, 2)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- r.URL.Path + " " + r.Header.Get("Api-Key") + " " + string(body)
	}))
	defer collector.Close()
	t.Setenv(EndpointVariable, "")
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL+"/")
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "api-key=a%20b")
	exporter := FromEnvironment("test", func(err error) { t.Error(err) })

	_, end := Start(Continue(exporter.Attach(t.Context()), strings.TrimSuffix(caller, "1")+"0"), Server, "unsampled")
	end(nil)
	ctx, end := Start(Continue(exporter.Attach(t.Context()), caller), Server, "work", "key", "value")
	end(errors.New("broke"))
	exporter.Flush()

	got := <-requests
	for _, want := range []string{
		"/v1/traces a b ", `"traceId":"0123456789abcdef0123456789abcdef"`, `"parentSpanId":"00000000000000aa"`, `"kind":2`,
		`"spanId":"` + strings.Split(Parent(ctx), "-")[2], `{"key":"key","value":{"stringValue":"value"}}`, `"status":{"code":2,"message":"broke"}`,
	} {
		if !strings.Contains(got, want) || strings.Contains(got, "unsampled") {
			t.Errorf("want %s, and only the sampled span, in %s", want, got)
		}
	}
}

func TestAParentPassesThroughWithoutAnExporterUnlessItIsMalformed(t *testing.T) {
	for header, want := range map[string]string{
		caller: caller, "": "", caller + "x": "", strings.ToUpper(caller): "", strings.Replace(caller, "aa", "00", 1): "",
	} {
		if ctx, _ := Start(Continue(t.Context(), header), Client, "call"); Parent(ctx) != want {
			t.Errorf("%q gives %q, want %q", header, Parent(ctx), want)
		}
	}
}
