// Package tracing records OpenTelemetry spans and sends them as OTLP over HTTP.
// It stands in for the SDK, which costs the CLI start-up time and the wrapper size.
package tracing

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"strconv"
	"strings"
	"time"
)

// Header carries a span to another process, as W3C Trace Context has it.
const Header = "traceparent"

// Kind is a span's side of a call, in OTLP's numbers.
type Kind int

// The kinds of span.
const (
	Internal Kind = iota + 1
	Server
	Client
)

// parent is the span that a context is within.
type parent struct {
	trace, span string
	sampled     bool
}

type (
	parentKey   struct{}
	exporterKey struct{}
)

// Continue returns a context within the span that a [Header] names, if that is well formed.
func Continue(ctx context.Context, header string) context.Context {
	fields := strings.Split(header, "-")
	if len(fields) != 4 || fields[0] != "00" || !isID(fields[1], 16) || !isID(fields[2], 8) {
		return ctx
	}
	flags, err := strconv.ParseUint(fields[3], 16, 8)
	if err != nil {
		return ctx
	}
	return context.WithValue(ctx, parentKey{}, parent{fields[1], fields[2], flags&1 == 1})
}

// Parent returns the [Header] for the context's span, or "".
func Parent(ctx context.Context) string {
	p, ok := ctx.Value(parentKey{}).(parent)
	switch {
	case !ok:
		return ""
	case p.sampled:
		return "00-" + p.trace + "-" + p.span + "-01"
	default:
		return "00-" + p.trace + "-" + p.span + "-00"
	}
}

// Start begins a span with attributes given as keys and values, and returns the
// function that ends it. Unless the context has an [Exporter], it records nothing.
func Start(ctx context.Context, kind Kind, name string, attributes ...string) (context.Context, func(error)) {
	exporter, _ := ctx.Value(exporterKey{}).(*Exporter)
	p, within := ctx.Value(parentKey{}).(parent)
	if exporter == nil || within && !p.sampled {
		return ctx, func(error) {}
	}
	if !within {
		p.trace = newID(16)
	}
	s := span{
		TraceID: p.trace, SpanID: newID(8), ParentSpanID: p.span, Name: name, Kind: kind,
		Start: time.Now().UnixNano(), Attributes: attributesOf(attributes...),
	}
	return context.WithValue(ctx, parentKey{}, parent{s.TraceID, s.SpanID, true}), func(err error) {
		if s.End = time.Now().UnixNano(); err != nil {
			s.Status = status{Code: statusError, Message: err.Error()}
		}
		exporter.add(s)
	}
}

func newID(size int) string {
	id := make([]byte, size)
	rand.Read(id)
	return hex.EncodeToString(id)
}

func isID(text string, size int) bool {
	return len(text) == 2*size && strings.Trim(text, "0123456789abcdef") == "" && strings.Trim(text, "0") != ""
}
