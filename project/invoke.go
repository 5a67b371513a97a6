package project

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"
)

const maxReplySize = 64 << 20

// Message is what is sent to a function.
type Message struct {
	// Data is the body of a request or an event, by default {"message":"Hello World"}.
	// For a KRM function it is a ResourceList or resources, and for a composition
	// function a composite resource or a whole RunFunctionRequest, in YAML or JSON.
	Data []byte
	// Package is a folder of resources for a KRM function, in place of Data. It is only read.
	Package string
	// Config is a KRM function's functionConfig or a composition function's input, in YAML or JSON.
	Config []byte

	// Method is by default POST, and ContentType application/json.
	Method, ContentType string
	// Path, with any query, follows the function's URL. Header is added to the request.
	Path   string
	Header http.Header
	// Event, if it is set, makes the request a CloudEvent.
	Event *Event
}

// Event has a CloudEvent's attributes. The defaults are those of func: a random ID, /boson/fn and boson.fn.
type Event struct {
	ID, Source, Type string
	Extensions       map[string]string
}

// Reply is a function's answer.
type Reply struct {
	// Status and Header are those of an HTTP response.
	Status int
	Header http.Header
	// Body is that of the response, or else a ResourceList or RunFunctionResponse in YAML.
	Body []byte
	// Log is what a KRM function wrote to standard error.
	Log string
}

// Invoke sends one message. If the function answers with a failure, there is both a reply and an error.
func (t *Target) Invoke(ctx context.Context, m Message) (reply *Reply, err error) {
	switch {
	case t.KRM == nil && m.Package != "":
		return nil, fmt.Errorf("%s is a folder, which only a krm function takes", m.Package)
	case (t.KRM != nil || t.Composition != nil) && (m.Path != "" || len(m.Header) > 0):
		return nil, errors.New("a krm or composition function takes neither a URL's path nor headers")
	case t.KRM != nil:
		reply, err = invokeKRM(ctx, t.KRM, m)
	case t.Composition != nil:
		reply, err = invokeComposition(ctx, t.Composition, m)
	case m.Config != nil:
		return nil, errors.New("only a krm or composition function takes a config")
	default:
		reply, err = t.invokeHTTP(ctx, m)
	}
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return reply, err
}

func (t *Target) invokeHTTP(ctx context.Context, m Message) (*Reply, error) {
	method := strings.ToUpper(cmp.Or(m.Method, http.MethodPost))
	if m.Data == nil && method != http.MethodGet && method != http.MethodHead {
		m.Data = []byte(`{"message":"Hello World"}`)
	}
	address := t.URL
	if m.Path != "" {
		// After the slash, no text can change the host.
		address = strings.TrimSuffix(address, "/") + "/" + strings.TrimPrefix(m.Path, "/")
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(m.Data))
	if err != nil {
		return nil, err
	}
	if m.Data != nil {
		request.Header.Set("Content-Type", cmp.Or(m.ContentType, "application/json"))
	}
	for name, values := range m.Header {
		if name = http.CanonicalHeaderKey(name); name == "Host" {
			return nil, errors.New("the header Host cannot be set, since it could lead to another function")
		}
		request.Header[name] = values
	}
	if m.Event != nil {
		if err := m.Event.addTo(request.Header); err != nil {
			return nil, err
		}
	}
	client := http.Client{Transport: t.Transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplySize+1))
	reply := &Reply{Status: response.StatusCode, Header: response.Header, Body: body}
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot read the reply: %w", err)
	case len(body) > maxReplySize:
		return nil, fmt.Errorf("the reply is over %d MiB", maxReplySize>>20)
	case reply.Status >= http.StatusBadRequest:
		return reply, fmt.Errorf("the function answered %s", response.Status)
	}
	return reply, nil
}

// addTo writes the attributes as the binary mode of CloudEvents over HTTP has them.
func (e *Event) addTo(header http.Header) error {
	attributes := map[string]string{
		"specversion": "1.0", "id": cmp.Or(e.ID, uuid.NewString()), "time": time.Now().UTC().Format(time.RFC3339Nano),
		"source": cmp.Or(e.Source, "/boson/fn"), "type": cmp.Or(e.Type, "boson.fn"),
	}
	for name, value := range e.Extensions {
		if name = strings.ToLower(name); name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
			return fmt.Errorf("the name of an event's extension has only letters and digits, unlike %q", name)
		}
		attributes[name] = value
	}
	for name, value := range attributes {
		var encoded strings.Builder
		for _, b := range []byte(value) {
			if b <= ' ' || b > '~' || b == '"' || b == '%' {
				fmt.Fprintf(&encoded, "%%%02X", b)
			} else {
				encoded.WriteByte(b)
			}
		}
		header.Set("Ce-"+name, encoded.String())
	}
	return nil
}
