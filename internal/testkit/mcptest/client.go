// Package mcptest drives "fnpipe mcp" through the official Python SDK. It needs
// $FNPIPE_TEST_PYTHON: an interpreter that has hack/requirements-test.txt.
package mcptest

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fnpipe/fnpipe/internal/run/process"
)

//go:embed client.py
var relay string

// Server says how to start one.
type Server struct {
	// Program is fnpipe.
	Program, Dir string
	Flags, Env   []string
	// Legacy makes the client open with the handshake of the protocol's earlier versions.
	Legacy bool
}

// Command returns fnpipe with these arguments, and the server's folder and environment.
func (s Server) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.Program, args...)
	cmd.Dir, cmd.Env = s.Dir, slices.Concat(os.Environ(), s.Env)
	return cmd
}

// Client is a session. Its methods end the test if they fail.
type Client struct {
	t        *testing.T
	requests io.Writer
	replies  *json.Decoder
	stderr   process.Log
	// Close ends the session and the server. It is called when the test ends too.
	Close func()
	// Called has each tool that has been called.
	Called map[string]bool
}

// Connect starts a server.
func Connect(t *testing.T, s Server) *Client {
	t.Helper()
	python := os.Getenv("FNPIPE_TEST_PYTHON")
	if python == "" && os.Getenv("CI") == "" {
		t.Skip("FNPIPE_TEST_PYTHON is not set")
	}
	mode := "auto"
	if s.Legacy {
		mode = "legacy"
	}
	args := append([]string{"-I", "-c", relay, mode, s.Program, "mcp"}, s.Flags...)
	s.Program = python
	cmd, c := s.Command(args...), &Client{t: t, Called: map[string]bool{}}
	cmd.Stderr = &c.stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		t.Fatalf("$FNPIPE_TEST_PYTHON: %v", err)
	}
	c.requests, c.replies = in, json.NewDecoder(out)
	c.Close = sync.OnceFunc(func() {
		if err := errors.Join(in.Close(), cmd.Wait()); err != nil || strings.Contains(c.stderr.String(), "DATA RACE") {
			t.Errorf("the session ended badly: %v\n%s", err, &c.stderr)
		}
	})
	t.Cleanup(c.Close)
	return c
}

// Args are a tool's arguments.
type Args = map[string]any

// Ask calls a method of the SDK's client, such as list_tools, and decodes its result.
func (c *Client) Ask(method string, args Args, into any) {
	c.t.Helper()
	request := Args{"method": method}
	maps.Copy(request, args)
	if err := cmp.Or(json.NewEncoder(c.requests).Encode(request), c.replies.Decode(into)); err != nil {
		c.t.Fatalf("%s: %v\n%s", method, err, &c.stderr)
	}
}

// Tool is an entry of the server's list.
type Tool struct {
	Name        string
	Annotations struct{ ReadOnlyHint, DestructiveHint bool }
	InputSchema struct{ Properties map[string]any }
}

// Tools lists the server's tools.
func (c *Client) Tools() []Tool {
	c.t.Helper()
	var listed struct{ Tools []Tool }
	if c.Ask("list_tools", nil, &listed); len(listed.Tools) == 0 {
		c.t.Fatal("the server lists no tools")
	}
	return listed.Tools
}

// Result is what came of a call.
type Result struct {
	IsError, Cancelled bool
	StructuredContent  map[string]any
	Content            []struct{ Text string }
	Progress           []string
	// Refusal is the SDK's exception, as for a tool that does not exist.
	Refusal string
}

// Field returns the text of the output's value at a path of keys and indexes.
func (r Result) Field(path ...any) string {
	var value any = r.StructuredContent
	for _, step := range path {
		if index, ok := step.(int); !ok {
			fields, _ := value.(map[string]any)
			value = fields[step.(string)]
		} else if items, _ := value.([]any); index < len(items) {
			value = items[index]
		} else {
			value = nil
		}
	}
	return fmt.Sprint(value)
}

// Try calls a tool, and cancels that at a number of progress notices, unless it is 0.
func (c *Client) Try(tool string, args Args, cancelAt int) (r Result) {
	c.t.Helper()
	c.Called[tool] = true
	c.Ask("call_tool", Args{"name": tool, "arguments": args, "cancelAt": cancelAt}, &r)
	return r
}

// Call calls a tool that must succeed.
func (c *Client) Call(tool string, args Args) Result {
	c.t.Helper()
	r := c.Try(tool, args, 0)
	if r.IsError || r.Refusal != "" {
		c.t.Fatalf("%s %v failed: %s%v", tool, args, r.Refusal, r.Content)
	}
	return r
}

// Fails calls a tool that must fail, and say this.
func (c *Client) Fails(tool string, args Args, says string) Result {
	c.t.Helper()
	r := c.Try(tool, args, 0)
	if !r.IsError && r.Refusal == "" || !strings.Contains(fmt.Sprint(r), says) {
		c.t.Errorf("%s %v: want a failure with %q, got %+v", tool, args, says, r)
	}
	return r
}
