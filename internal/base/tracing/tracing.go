// Package tracing sets OpenTelemetry up from its standard variables, and records spans.
package tracing

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// Header carries a span to another process, as W3C Trace Context has it.
const Header = "traceparent"

// The sides of a call that a span can be on.
const (
	Internal = trace.SpanKindInternal
	Server   = trace.SpanKindServer
	Client   = trace.SpanKindClient
)

const (
	variablePrefix = "OTEL_EXPORTER_OTLP_"
	// flushPatience is how long a collector can keep a program from ending.
	flushPatience = 3 * time.Second
)

// Collector says where spans go. Its zero value is nowhere.
type Collector struct {
	// Endpoint is the whole URL, and Protocol is "grpc" or "http/protobuf".
	Endpoint, Protocol string
}

// CollectorFromEnvironment has no default endpoint, unlike the SDK: tracing is off unless it is asked for.
func CollectorFromEnvironment() Collector {
	c := Collector{Endpoint: os.Getenv(variablePrefix + "ENDPOINT"), Protocol: "grpc"}
	if cmp.Or(os.Getenv(variablePrefix+"TRACES_PROTOCOL"), os.Getenv(variablePrefix+"PROTOCOL")) != c.Protocol {
		c.Protocol = "http/protobuf"
		if c.Endpoint != "" {
			c.Endpoint = strings.TrimSuffix(c.Endpoint, "/") + "/v1/traces"
		}
	}
	c.Endpoint = cmp.Or(os.Getenv(variablePrefix+"TRACES_ENDPOINT"), c.Endpoint)
	if c.Endpoint == "" || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || os.Getenv("OTEL_TRACES_EXPORTER") == "none" {
		return Collector{}
	}
	return c
}

// Export sends this process's spans to the environment's collector, if it names one,
// until flush is called. failed is told of each batch that is lost.
func Export(service string, failed func(error)) (flush func()) {
	collector := CollectorFromEnvironment()
	if collector.Endpoint == "" {
		return func() {}
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { failed(fmt.Errorf("cannot send traces: %w", err)) }))
	newClient := func() otlptrace.Client { return otlptracehttp.NewClient() }
	if collector.Protocol == "grpc" {
		newClient = func() otlptrace.Client { return otlptracegrpc.NewClient() }
	}
	exporter, err := otlptrace.New(context.Background(), newClient())
	if err != nil {
		otel.Handle(err)
		return func() {}
	}
	// The provider reads the same variables again, and reports any fault in them.
	own, _ := resource.New(context.Background(), resource.WithAttributes(attribute.String("service.name", service)), resource.WithFromEnv())
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(own))
	otel.SetTracerProvider(provider)
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), flushPatience)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			otel.Handle(err)
		}
	}
}

// Continue returns a context within the span that a [Header] names, if that is well formed.
func Continue(ctx context.Context, header string) context.Context {
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{Header: header})
}

// Parent returns the [Header] for the context's span, or "".
func Parent(ctx context.Context) string {
	headers := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, headers)
	return headers[Header]
}

// Start begins a span with attributes given as keys and values, and returns the function that ends it.
func Start(ctx context.Context, kind trace.SpanKind, name string, attributes ...string) (context.Context, func(error)) {
	ctx, span := otel.Tracer("fnpipe").Start(ctx, name, trace.WithSpanKind(kind))
	for i := 0; i+1 < len(attributes); i += 2 {
		span.SetAttributes(attribute.String(attributes[i], attributes[i+1]))
	}
	return ctx, func(err error) {
		if err != nil {
			span.SetStatus(codes.Error, strings.ToValidUTF8(err.Error(), "\ufffd")) // or protobuf refuses the whole batch
		}
		span.End()
	}
}
