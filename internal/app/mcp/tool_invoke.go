package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/lifecycle"
	"github.com/fnpipe/fnpipe/project"
)

// invokeInput has no URL: only a project's own function can be reached.
type invokeInput struct {
	projectInput
	Remote      bool              `json:"remote,omitempty" jsonschema:"call the deployed function, not the one on this machine"`
	Namespace   string            `json:"namespace,omitempty" jsonschema:"the deployed function's; the default is func.yaml's"`
	Data        string            `json:"data,omitempty" jsonschema:"the body of a request or event; resources for a krm function; an XR or RunFunctionRequest for a composition function"`
	Package     string            `json:"package,omitempty" jsonschema:"a folder of resources for a krm function, in place of data; it is only read"`
	Config      string            `json:"config,omitempty" jsonschema:"a krm function's functionConfig or a composition function's input, in YAML"`
	Method      string            `json:"method,omitempty" jsonschema:"the default is POST"`
	URLPath     string            `json:"urlPath,omitempty" jsonschema:"the request's path and query, such as /orders?id=1"`
	Headers     map[string]string `json:"headers,omitempty" jsonschema:"more headers for the request"`
	ContentType string            `json:"contentType,omitempty" jsonschema:"the default is application/json"`
	Event       *eventInput       `json:"event,omitempty" jsonschema:"the attributes of a CloudEvent"`
}

type eventInput struct {
	ID         string            `json:"id,omitempty"`
	Source     string            `json:"source,omitempty"`
	Type       string            `json:"type,omitempty"`
	Extensions map[string]string `json:"extensions,omitempty"`
}

type invokeOutput struct {
	Status  int               `json:"status,omitempty" jsonschema:"that of an HTTP reply"`
	Headers map[string]string `json:"headers,omitempty" jsonschema:"Content-Type, Location and a CloudEvent's attributes"`
	Body    string            `json:"body"`
	Stderr  string            `json:"stderr,omitempty" jsonschema:"that of a krm function"`
}

func invokeFunction(ctx context.Context, c *call, in invokeInput) (*invokeOutput, error) {
	p, err := c.openSource(in.Path)
	if err != nil {
		return nil, err
	}
	message, err := c.message(in, p.Kind())
	if err != nil {
		return nil, err
	}
	var target *project.Target
	if in.Remote {
		place := c.place(in.Namespace).Of(p)
		defer c.learnDeployed(ctx, place, p.Name) // afterwards, since the call may start its first pod
		target, err = lifecycle.Locate(ctx, place, p.Name)
	} else if target, err = c.localTarget(ctx, in.projectInput, p); errors.Is(err, project.ErrNotRunning) {
		err = fmt.Errorf("%w; start it with the tool run, or set remote", err)
	}
	if err != nil {
		return nil, err
	}
	defer target.Close()
	c.log.Busy("invoking " + p.Name)
	waiting, cancel := context.WithTimeoutCause(ctx, function.DefaultTimeout, fmt.Errorf("there was no reply within %s", function.DefaultTimeout))
	defer cancel()
	reply, err := target.Invoke(waiting, message)
	if reply == nil {
		return nil, err
	}
	return &invokeOutput{Status: reply.Status, Headers: shownHeaders(reply.Header), Body: c.secrets.mask(string(reply.Body)), Stderr: reply.Log}, err
}

func (c *call) message(in invokeInput, kind funcyaml.Kind) (m project.Message, err error) {
	m = project.Message{Method: in.Method, ContentType: in.ContentType, Event: (*project.Event)(in.Event), Path: in.URLPath, Header: http.Header{}}
	for name, value := range in.Headers {
		m.Header.Set(name, value)
	}
	if in.Data != "" {
		m.Data = []byte(in.Data)
	}
	if in.Config != "" {
		m.Config = []byte(in.Config)
	}
	if kind == funcyaml.CloudEvent && m.Event == nil {
		m.Event = &project.Event{}
	}
	switch {
	case in.Namespace != "" && !in.Remote:
		err = errors.New("a namespace is for the deployed function, so it needs remote")
	case in.Package != "" && in.Data != "":
		err = errors.New("give data or a package, not both")
	case in.Package != "":
		m.Package, err = c.folder.path(in.Package)
	}
	return m, err
}

// shownHeaders leaves out those that may hold a cookie or a token.
func shownHeaders(header http.Header) map[string]string {
	shown := map[string]string{}
	for name := range header {
		if name == "Content-Type" || name == "Location" || strings.HasPrefix(name, "Ce-") {
			shown[name] = header.Get(name)
		}
	}
	return shown
}
