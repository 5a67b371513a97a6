package function

import (
	"context"
	"testing"

	"github.com/cloudevents/sdk-go/v2/event"
)

func TestHandle(t *testing.T) {
	sent := event.New()
	if err := sent.SetData(event.TextPlain, "ping"); err != nil {
		t.Fatal(err)
	}
	reply, err := New().Handle(context.Background(), sent)
	if err != nil {
		t.Fatal(err)
	}
	if reply.Type() != "function.echo" || string(reply.Data()) != "ping" {
		t.Errorf("unexpected reply: %s", reply)
	}
}
