package mcp

import (
	"context"
	"fmt"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fnpipe/fnpipe/internal/app/xrtree"
)

// call is one use of a tool.
type call struct {
	*server
	granted effect
	secrets *secrets
	log     *callLog
}

// handler adds a tool to a server.
type handler func(s *server, t *sdk.Tool, granted effect) error

// typed takes a tool's schemas from its function's types. A function that fails
// may return an output too, such as the results of the step that failed.
func typed[In, Out any](do func(context.Context, *call, In) (*Out, error)) handler {
	return func(s *server, t *sdk.Tool, granted effect) (err error) {
		if t.OutputSchema, err = outputSchema[Out](); err != nil {
			return err
		}
		sdk.AddTool(s.protocol, t, func(ctx context.Context, req *sdk.CallToolRequest, in In) (*sdk.CallToolResult, any, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(s.life, cancel)()
			c := &call{server: s, granted: granted, secrets: newSecrets()}
			c.log = newCallLog(ctx, req, c.secrets)
			out, failure := guarded(func() (*Out, error) { return do(ctx, c, in) })
			result, err := c.result(out, failure)
			return &sdk.CallToolResult{IsError: failure != nil}, result, err
		})
		return nil
	}
}

// guarded keeps a fault in one call from ending the others, and the functions that are running.
func guarded[Out any](do func() (*Out, error)) (out *Out, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("the tool crashed: %v", fault)
		}
	}()
	return do()
}

// outputSchema describes Out with the fields that [call.result] adds.
func outputSchema[Out any]() (*jsonschema.Schema, error) {
	schema, err := jsonschema.For[Out](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		// A schema cannot be derived from a type that contains itself.
		reflect.TypeFor[[]*xrtree.Node](): {Type: "array", Items: &jsonschema.Schema{Type: "object"}, Description: "nodes like this one"},
	}})
	if err != nil {
		return nil, err
	}
	schema.Required = nil // A failure may have only its error.
	schema.Properties[errorField] = &jsonschema.Schema{Type: "string", Description: "why the call failed"}
	schema.Properties[logField] = &jsonschema.Schema{Type: "string", Description: "the last notes, warnings and output of programs"}
	schema.Properties[cutField] = &jsonschema.Schema{Type: "array", Items: &jsonschema.Schema{Type: "string"}, Description: "what was left out for its length"}
	return schema, nil
}
