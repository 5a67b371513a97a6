// Package function answers CloudEvents.
package function

import (
	"context"

	"github.com/cloudevents/sdk-go/v2/event"
)

// Function serves every event, several at a time. It may also have the methods Start,
// Stop, Ready and Alive.
type Function struct{}

// New is called once, when the function starts.
func New() *Function {
	return &Function{}
}

// Handle answers an event with a new one that has the same data. Return nil for no reply.
func (f *Function) Handle(_ context.Context, received event.Event) (*event.Event, error) {
	reply := event.New()
	reply.SetSource("/function")
	reply.SetType("function.echo")
	if err := reply.SetData(received.DataContentType(), received.Data()); err != nil {
		return nil, err
	}
	return &reply, nil
}
