//go:build go1.21

package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"mime"
	"net/http"
	"reflect"
	"strings"
	"time"
)

const maxEvent = 32 << 20

// event is the SDK's *event.Event. To import the SDK would need lines in go.mod and
// go.sum that the function may not have.
type event interface {
	json.Marshaler
	json.Unmarshaler
	Data() []byte
	ID() string
	SetID(string)
	Validate() error
}

// adapt accepts func([context.Context], [event.Event]) ([*event.Event], [error]).
func adapt(handle any) (http.HandlerFunc, error) {
	function := reflect.ValueOf(handle)
	shape, eventType := function.Type(), reflect.TypeOf((*event)(nil)).Elem()
	var in, out int
	var takesContext bool
	var takes reflect.Type
	if in < shape.NumIn() && shape.In(in) == reflect.TypeOf((*context.Context)(nil)).Elem() {
		takesContext, in = true, in+1
	}
	if in < shape.NumIn() && reflect.PointerTo(shape.In(in)).Implements(eventType) {
		takes, in = shape.In(in), in+1
	}
	if out < shape.NumOut() && shape.Out(out).Implements(eventType) {
		out++
	}
	if out < shape.NumOut() && shape.Out(out).Kind() == reflect.Interface && shape.Out(out).Implements(reflect.TypeOf((*error)(nil)).Elem()) {
		out++
	}
	if in != shape.NumIn() || out != shape.NumOut() {
		return nil, fmt.Errorf("the function's Handle is a %s, but must be a func(context.Context, event.Event) (*event.Event, error), or that with parts left out", shape)
	}

	return func(w http.ResponseWriter, r *http.Request) {
		var args []reflect.Value
		if takesContext {
			args = append(args, reflect.ValueOf(r.Context()))
		}
		if takes != nil {
			received := reflect.New(takes)
			if err := read(w, r, received); err != nil {
				http.Error(w, "this is no CloudEvent: "+err.Error(), http.StatusBadRequest)
				return
			}
			args = append(args, received.Elem())
		}
		var reply event
		status := http.StatusOK
		for _, result := range function.Call(args) {
			if result.IsNil() {
				continue
			}
			switch result := result.Interface().(type) {
			case event:
				reply = result
			case error:
				if status = statusOf(result); status >= http.StatusBadRequest {
					log.Print(result)
					http.Error(w, result.Error(), status)
					return
				}
			}
		}
		if reply == nil {
			w.WriteHeader(status)
		} else if err := write(w, status, reply); err != nil {
			log.Print("the function's reply is no CloudEvent: ", err)
			http.Error(w, "the function's reply is no CloudEvent: "+err.Error(), http.StatusInternalServerError)
		}
	}, nil
}

// statusOf knows the SDK's results, which are errors even where they report success.
func statusOf(err error) int {
	for ; err != nil; err = errors.Unwrap(err) {
		value := reflect.Indirect(reflect.ValueOf(err))
		if value.Kind() != reflect.Struct || !strings.HasPrefix(value.Type().PkgPath(), "github.com/cloudevents/sdk-go/") {
			continue
		}
		if code := value.FieldByName("StatusCode"); code.CanInt() && code.Int() >= 200 && code.Int() < 600 {
			return int(code.Int())
		}
		if ack := value.FieldByName("ACK"); ack.Kind() == reflect.Bool && ack.Bool() {
			return http.StatusOK
		}
	}
	return http.StatusInternalServerError
}

// read takes an event in the structured or the binary mode of the HTTP binding.
func read(w http.ResponseWriter, r *http.Request, into reflect.Value) error {
	received := into.Interface().(event)
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxEvent))
	if err != nil {
		return err
	}
	contentType := r.Header.Get("Content-Type")
	if media, _, _ := mime.ParseMediaType(contentType); media == "application/cloudevents+json" {
		if err := json.Unmarshal(body, received); err != nil {
			return err
		}
		return received.Validate()
	}
	attributes := map[string]string{}
	for header, values := range r.Header {
		if name, ok := strings.CutPrefix(strings.ToLower(header), "ce-"); ok {
			attributes[name] = values[0]
		}
	}
	if contentType != "" {
		attributes["datacontenttype"] = contentType
	}
	encoded, _ := json.Marshal(attributes)
	if err := received.UnmarshalJSON(encoded); err != nil {
		return err
	}
	if len(body) > 0 {
		into.Elem().FieldByName("DataEncoded").SetBytes(body)
	}
	return received.Validate()
}

// write sends an event in the binary mode. It gets an ID and a time if it has none.
func write(w http.ResponseWriter, status int, reply event) error {
	if reflect.ValueOf(reply).Elem().FieldByName("Context").IsNil() {
		return reply.Validate()
	}
	// The function may return one event to many requests, so a copy is changed.
	clone := reflect.New(reflect.TypeOf(reply).Elem())
	clone.Elem().Set(reflect.ValueOf(reply).MethodByName("Clone").Call(nil)[0])
	clone.Elem().FieldByName("DataEncoded").SetBytes(nil)
	envelope := clone.Interface().(event)
	if envelope.ID() == "" {
		envelope.SetID(newID())
	}
	if err := envelope.Validate(); err != nil {
		return err
	}
	encoded, err := envelope.MarshalJSON()
	if err != nil {
		return err
	}
	var attributes map[string]json.RawMessage
	if err := json.Unmarshal(encoded, &attributes); err != nil {
		return err
	}
	w.Header().Set("Ce-Time", time.Now().UTC().Format(time.RFC3339Nano))
	for name, raw := range attributes {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			text = string(raw)
		}
		if name == "datacontenttype" {
			w.Header().Set("Content-Type", text)
		} else {
			w.Header().Set("Ce-"+name, text)
		}
	}
	w.WriteHeader(status)
	_, _ = w.Write(reply.Data())
	return nil
}

func newID() string {
	var id [16]byte
	_, _ = rand.Read(id[:])
	return fmt.Sprintf("%x", id)
}
