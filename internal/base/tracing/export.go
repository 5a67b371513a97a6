package tracing

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"
)

// EndpointVariable names the collector's URL for traces.
const EndpointVariable = "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"

const (
	// maxPending bounds the memory that a slow collector can cost. Further spans are dropped.
	maxPending = 8192
	batchDelay = time.Second
	patience   = 3 * time.Second

	statusError = 2
)

// Exporter sends spans in batches. A nil Exporter sends nothing.
type Exporter struct {
	service, endpoint string
	failed            func(error)

	sending sync.Mutex
	mu      sync.Mutex
	pending []span
}

// Endpoint returns the URL that OpenTelemetry's variables give for traces, or "".
func Endpoint() string {
	base := os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT")
	if base != "" {
		base = strings.TrimSuffix(base, "/") + "/v1/traces"
	}
	if strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || os.Getenv("OTEL_TRACES_EXPORTER") == "none" {
		return ""
	}
	return cmp.Or(os.Getenv(EndpointVariable), base)
}

// FromEnvironment returns nil unless there is an [Endpoint]. failed is told of each batch that is lost.
func FromEnvironment(service string, failed func(error)) *Exporter {
	if Endpoint() == "" {
		return nil
	}
	return &Exporter{service: cmp.Or(os.Getenv("OTEL_SERVICE_NAME"), service), endpoint: Endpoint(), failed: failed}
}

// Attach returns a context whose spans go to the exporter.
func (e *Exporter) Attach(ctx context.Context) context.Context {
	if e == nil {
		return ctx
	}
	return context.WithValue(ctx, exporterKey{}, e)
}

func (e *Exporter) add(s span) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.pending) == 0 {
		time.AfterFunc(batchDelay, e.Flush)
	}
	if len(e.pending) < maxPending {
		e.pending = append(e.pending, s)
	}
}

// Flush sends the spans that have ended.
func (e *Exporter) Flush() {
	if e == nil {
		return
	}
	e.sending.Lock()
	defer e.sending.Unlock()
	e.mu.Lock()
	spans := e.pending
	e.pending = nil
	e.mu.Unlock()
	if len(spans) == 0 {
		return
	}
	if err := e.send(spans); err != nil {
		e.failed(fmt.Errorf("cannot send traces: %w", err))
	}
}

func (e *Exporter) send(spans []span) error {
	type object = map[string]any
	body, err := json.Marshal(object{"resourceSpans": []object{{
		"resource":   object{"attributes": attributesOf("service.name", e.service)},
		"scopeSpans": []object{{"scope": object{"name": "fnpipe"}, "spans": spans}},
	}}})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, e.endpoint, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	for pair := range strings.SplitSeq(cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_HEADERS"), os.Getenv("OTEL_EXPORTER_OTLP_HEADERS")), ",") {
		key, escaped, ok := strings.Cut(pair, "=")
		if value, err := url.PathUnescape(escaped); ok && err == nil {
			req.Header.Set(strings.TrimSpace(key), strings.TrimSpace(value))
		}
	}
	rsp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer rsp.Body.Close()
	if rsp.StatusCode/100 != 2 {
		return fmt.Errorf("%s answered %s", req.URL.Redacted(), rsp.Status)
	}
	return nil
}

// The parts of OTLP's JSON encoding that are used.
type (
	span struct {
		TraceID      string      `json:"traceId"`
		SpanID       string      `json:"spanId"`
		ParentSpanID string      `json:"parentSpanId,omitempty"`
		Name         string      `json:"name"`
		Kind         Kind        `json:"kind"`
		Start        int64       `json:"startTimeUnixNano,string"`
		End          int64       `json:"endTimeUnixNano,string"`
		Attributes   []attribute `json:"attributes,omitempty"`
		Status       status      `json:"status,omitzero"`
	}
	status struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	}
	attribute struct {
		Key   string            `json:"key"`
		Value map[string]string `json:"value"`
	}
)

func attributesOf(pairs ...string) (attributes []attribute) {
	for i := 0; i+1 < len(pairs); i += 2 {
		attributes = append(attributes, attribute{pairs[i], map[string]string{"stringValue": pairs[i+1]}})
	}
	return attributes
}
