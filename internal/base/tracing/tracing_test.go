package tracing

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/trace/noop"
	otlp "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
)

const caller = "00-0123456789abcdef0123456789abcdef-00000000000000aa-01"

// collector describes each span that it gets, over either protocol.
type collector struct {
	otlp.UnimplementedTraceServiceServer
	spans chan string
}

func (c collector) Export(ctx context.Context, req *otlp.ExportTraceServiceRequest) (*otlp.ExportTraceServiceResponse, error) {
	for _, batch := range req.ResourceSpans {
		var resource []string
		for _, a := range batch.Resource.Attributes {
			resource = append(resource, a.Key+"="+a.Value.GetStringValue())
		}
		for _, s := range batch.ScopeSpans[0].Spans {
			c.spans <- fmt.Sprintf("%s %s %x %x %s %s %s", s.Name, s.Kind, s.TraceId, s.ParentSpanId, s.Status.Message, resource, metadata.ValueFromIncomingContext(ctx, "api-key"))
		}
	}
	return &otlp.ExportTraceServiceResponse{}, nil
}

func (c collector) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if req := new(otlp.ExportTraceServiceRequest); proto.Unmarshal(body, req) == nil && r.URL.Path == "/v1/traces" {
		_, _ = c.Export(metadata.NewIncomingContext(r.Context(), metadata.Pairs("api-key", r.Header.Get("Api-Key"))), req)
	}
}

func export(t *testing.T, endpoint, protocol string, failed func(error)) (flush func()) {
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "")
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint)
	t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
	t.Cleanup(func() { otel.SetTracerProvider(noop.NewTracerProvider()) })
	return Export("test", failed)
}

func TestSpansContinueATraceAndReachTheCollector(t *testing.T) {
	c := collector{spans: make(chan string, 8)}
	overHTTP, overGRPC := httptest.NewServer(c), grpc.NewServer()
	defer overHTTP.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	otlp.RegisterTraceServiceServer(overGRPC, c)
	go func() { _ = overGRPC.Serve(listener) }()
	defer overGRPC.Stop()
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "api-key=a%20b")
	t.Setenv("OTEL_RESOURCE_ATTRIBUTES", "team=shop")
	t.Setenv("OTEL_TRACES_SAMPLER", "parentbased_always_off")

	for protocol, endpoint := range map[string]string{"": overHTTP.URL + "/", "grpc": "http://" + listener.Addr().String()} {
		flush := export(t, endpoint, protocol, func(err error) { t.Error(err) })
		for _, parent := range []string{"", strings.TrimSuffix(caller, "1") + "0", caller} {
			_, end := Start(Continue(t.Context(), parent), Server, "work", "key", "value")
			end(errors.New("broke\xff"))
		}
		flush()
		const want = "work SPAN_KIND_SERVER 0123456789abcdef0123456789abcdef 00000000000000aa broke\ufffd [service.name=test team=shop] [a b]"
		if len(c.spans) != 1 {
			t.Fatalf("protocol %q: %d spans, want only the sampled one", protocol, len(c.spans))
		} else if got := <-c.spans; got != want {
			t.Errorf("protocol %q: got %s, want %s", protocol, got, want)
		}
	}
}

func TestALostBatchIsReported(t *testing.T) {
	refusing := httptest.NewServer(http.NotFoundHandler())
	defer refusing.Close()
	var failure error
	flush := export(t, refusing.URL, "", func(err error) { failure = err })
	_, end := Start(t.Context(), Internal, "work")
	end(nil)
	flush()
	if got := fmt.Sprint(failure); !strings.Contains(got, "cannot send traces") || !strings.Contains(got, "404") {
		t.Errorf("got %s", got)
	}
}

func TestAParentPassesThroughWithoutACollectorUnlessItIsMalformed(t *testing.T) {
	for header, want := range map[string]string{
		caller: caller, "": "", caller + "x": "", strings.ToUpper(caller): "", strings.Replace(caller, "aa", "00", 1): "",
	} {
		if ctx, _ := Start(Continue(t.Context(), header), Client, "call"); Parent(ctx) != want {
			t.Errorf("%q gives %q, want %q", header, Parent(ctx), want)
		}
	}
}
